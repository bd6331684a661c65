//! The bearer token of `tabmux serve`.

use std::{
    env, fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};

use crate::paths;

const VARIABLE: &str = "TABMUX_TOKEN";

pub struct Token {
    pub secret: String,
    /// Where the user finds it.
    pub source: String,
}

impl Token {
    /// `TABMUX_TOKEN` if set, else the stored token, which is made on first use.
    pub fn load() -> Result<Self> {
        let (text, source) = match env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
            Some(text) => (text, VARIABLE.to_owned()),
            None => {
                let folder = paths::config_dir()?;
                let path = folder.join("token");
                let source = path.display().to_string();
                (stored(&folder, &path).with_context(|| format!("cannot use {source}"))?, source)
            }
        };
        let secret = text.trim_start_matches('\u{feff}').trim().to_owned();
        ensure!(
            !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token in {source} must be one word of ASCII characters"
        );
        Ok(Self { secret, source })
    }

    /// Whether an `Authorization` header has the token. Its time does not tell how much matched.
    pub fn admits(&self, authorization: &str) -> bool {
        let Some((scheme, given)) = authorization.split_once(' ') else { return false };
        let given = given.trim();
        let difference =
            given.bytes().zip(self.secret.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        scheme.eq_ignore_ascii_case("bearer") && given.len() == self.secret.len() && difference == 0
    }
}

fn stored(folder: &Path, path: &Path) -> Result<String> {
    if !path.exists() {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| anyhow!("no random numbers: {error}"))?;
        fs::create_dir_all(folder)?;
        // Only its owner can read a temporary file, and it keeps that mode.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", random.map(|byte| format!("{byte:02x}")).concat())?;
        // If another server got there first, its token holds.
        if let Err(refusal) = file.persist_noclobber(path)
            && refusal.error.kind() != ErrorKind::AlreadyExists
        {
            return Err(refusal.error.into());
        }
    }
    Ok(fs::read_to_string(path)?)
}
