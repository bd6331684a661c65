//! A secret that is made up at first use, and kept in a file that only its owner can read.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result};
use uuid::Uuid;

pub fn stored_secret(file: &Path) -> Result<String> {
    let made = if file.exists() { Ok(()) } else { create(file) };
    let text = made.and_then(|()| fs::read_to_string(file));
    let text = text.with_context(|| format!("cannot use {}", file.display()))?;
    Ok(text.trim_start_matches('\u{feff}').trim().into())
}

/// Of two commands that do this at once, both get the winner's.
fn create(file: &Path) -> io::Result<()> {
    let folder = file.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut private = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(private, "{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())?;
    match private.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
