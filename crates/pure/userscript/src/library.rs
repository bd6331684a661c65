//! `@require`: a library that runs before the script.

use data_encoding::{BASE64, HEXLOWER_PERMISSIVE};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Library {
    /// As written, with any hash. It may be relative to the script's own URL.
    pub url: String,
    /// In the form of Subresource Integrity, for the browser to check.
    pub integrity: Option<String>,
}

impl Library {
    /// Reads `URL` or `URL#sha256=HASH`, the hash in hex or base64.
    pub(crate) fn parse(url: &str) -> Self {
        let hashes = url.split_once('#').map_or("", |(_, hashes)| hashes);
        Self { url: url.into(), integrity: hashes.split([',', ';']).find_map(integrity) }
    }

    pub(crate) fn has_unchecked_hash(&self) -> bool {
        self.integrity.is_none() && self.url.contains('#')
    }
}

fn integrity(hash: &str) -> Option<String> {
    let (algorithm, digest) = hash.split_once(['=', '-'])?;
    let algorithm = algorithm.to_ascii_lowercase();
    let digest = match HEXLOWER_PERMISSIVE.decode(digest.as_bytes()) {
        Ok(bytes) => BASE64.encode(&bytes),
        Err(_) => digest.into(),
    };
    matches!(&*algorithm, "sha256" | "sha384" | "sha512").then(|| format!("{algorithm}-{digest}"))
}
