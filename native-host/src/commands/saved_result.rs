//! `tabmux call --output`

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{input::Unusable, output};

/// A file that can be written. It is left as it was unless something is saved.
pub struct Destination {
    path: PathBuf,
}

impl Destination {
    /// Before the call, whose result would else be lost.
    pub fn check(path: &Path) -> Result<Self> {
        let is_writable = || match File::create_new(path) {
            Ok(_) => fs::remove_file(path),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            Err(_) => File::options().write(true).open(path).map(drop),
        };
        is_writable().context(Unusable(path.into()))?;
        Ok(Self { path: path.into() })
    }

    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        fs::write(&self.path, bytes)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        output::warn(&format!("Saved {} bytes in {}.", bytes.len(), self.path.display()));
        Ok(())
    }
}

/// Takes the first image, sound or other binary block out of the content.
pub fn take_binary(blocks: &mut Vec<Value>) -> Option<Vec<u8>> {
    let decode = |(index, block): (usize, &Value)| {
        let base64 = block["data"].as_str().or(block["resource"]["blob"].as_str())?;
        Some((
            index,
            data_encoding::BASE64_NOPAD.decode(base64.trim_end_matches('=').as_bytes()).ok()?,
        ))
    };
    let (index, bytes) = blocks.iter().enumerate().find_map(decode)?;
    blocks.remove(index);
    Some(bytes)
}
