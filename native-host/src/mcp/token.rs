//! The bearer token of `tabmux serve`.

use std::env;

use anyhow::{Result, ensure};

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
        let (secret, source) = match env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
            Some(text) => (text.trim().to_owned(), VARIABLE.to_owned()),
            None => {
                let path = paths::config_dir()?.join("token");
                (tabmux_proxy::stored_secret(&path)?, path.display().to_string())
            }
        };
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
