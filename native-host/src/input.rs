//! The files that people give a command.

use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::de::DeserializeOwned;

const JSON_BYTES: usize = 64 << 20;

/// As the context of an error, it names the file and makes the exit code that of wrong usage.
#[derive(Debug)]
pub struct Unusable(pub PathBuf);

impl fmt::Display for Unusable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}

pub fn text(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= limit, "it is too large: the limit is {} MB", limit >> 20);
    String::from_utf8(bytes).ok().context("it is not in UTF-8: save it so")
}

/// Takes comments and trailing commas.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(parse_to_serde_value(text.trim_start_matches('\u{feff}'), &ParseOptions::default())?)
}

/// Gives `understand` the text of a JSON file.
pub fn json<T>(path: &Path, understand: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    text(path, JSON_BYTES).and_then(|text| understand(&text)).context(Unusable(path.into()))
}
