//! Which site a URL, or what a user typed, belongs to.

use serde::{Deserialize, Serialize};

use crate::{ServerKey, ids::reads_as_text};

const SERVER_SCHEME: &str = "server:";
const FILE_SCHEME: &str = "file://";

/// Writes a URL as the browser does. It is `None` for what is no URL.
pub type Normalise = fn(&str) -> Option<String>;

/// Whatever has a rule: an http(s) origin, one `file://` page, or a local server.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin(String);

reads_as_text!(Origin);

impl Origin {
    /// The URL must be as the browser writes it, which leaves nothing to normalise.
    pub fn of_url(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        match scheme {
            "http" | "https" => {
                let authority = rest.split(['/', '?', '#']).next()?;
                Some(Self(format!("{scheme}://{}", authority.rsplit('@').next()?)))
            }
            "file" => Some(Self(url.split(['?', '#']).next()?.to_owned())),
            _ => None,
        }
    }

    /// The site of a frame, from the browser's record of it. An opaque origin has none.
    pub fn of_frame(origin: &str, url: &str) -> Option<Self> {
        match origin {
            FILE_SCHEME => Self::of_url(url).filter(Self::is_file),
            origin => Self::of_url(origin),
        }
    }

    pub fn of_server(key: &ServerKey) -> Self {
        Self(format!("{SERVER_SCHEME}{key}"))
    }

    /// For text that Tabmux wrote from an origin, such as a store's key.
    pub fn from_key(key: impl Into<String>) -> Self {
        Self(key.into())
    }

    /// What a user means by `Example.com`, `localhost:5173/app`, a full URL or `server:KEY`.
    pub fn typed(typed: &str, normalise: Normalise) -> Result<Self, String> {
        let typed = typed.trim();
        if typed.strip_prefix(SERVER_SCHEME).is_some_and(|key| key.parse::<u16>().is_err()) {
            return Ok(Self(typed.to_owned()));
        }
        let site = |url: &str| Self::of_url(&normalise(url)?);
        let found = match typed.contains("://") {
            true => site(typed),
            false => site(&format!("http://{typed}"))
                .filter(Self::is_loopback)
                .or_else(|| site(&format!("https://{typed}"))),
        };
        // The browser's parser escapes what cannot be in a host, where a user needs an error.
        found.filter(|site| site.is_file() || !site.contains(['*', '%'])).ok_or_else(|| {
            format!("\"{typed}\" is not a site. Give one origin, such as https://example.com.")
        })
    }

    pub fn server_key(&self) -> Option<ServerKey> {
        self.strip_prefix(SERVER_SCHEME).map(ServerKey::from)
    }

    pub fn is_server(&self) -> bool {
        self.starts_with(SERVER_SCHEME)
    }

    pub fn is_file(&self) -> bool {
        self.starts_with(FILE_SCHEME)
    }

    pub fn is_web(&self) -> bool {
        self.starts_with("http")
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(self)
    }

    /// What may be said of a site that waits for approval. A file's site is a path, so not that.
    pub fn without_path(&self) -> Self {
        if self.is_file() { Self(FILE_SCHEME.into()) } else { self.clone() }
    }
}

/// Whether an origin, as the browser writes it, names this machine.
pub fn is_loopback(origin: &str) -> bool {
    let Some(("http" | "https", authority)) = origin.split_once("://") else {
        return false;
    };
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    matches!(host, "localhost" | "127.0.0.1" | "[::1]")
        || (host.ends_with(".localhost") && !host.contains(['/', '@', '?', '#']))
}

#[cfg(test)]
mod tests {
    use super::Origin;

    #[test]
    fn a_site_is_an_origin_or_a_file() {
        for (url, site) in [
            ("https://a.example/x?y#z", Some("https://a.example")),
            ("http://[::1]:8080/", Some("http://[::1]:8080")),
            ("https://allowed.example@other.example/@x", Some("https://other.example")),
            ("file:///tmp/a.html?x#y", Some("file:///tmp/a.html")),
            ("blob:https://a.example/1", None),
            ("chrome://settings/", None),
            ("null", None),
        ] {
            assert_eq!(Origin::of_url(url).as_deref(), site, "{url}");
        }
    }
}
