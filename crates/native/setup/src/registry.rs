//! The registry value through which a browser on Windows finds a host's manifest.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tabmux_protocol::host::HOST_NAME;
use windows_registry::CURRENT_USER;

use crate::browser::Browser;

fn key(browser: Browser) -> String {
    format!(r"Software\{}\NativeMessagingHosts\{HOST_NAME}", browser.registry_key())
}

pub fn manifest(browser: Browser) -> Option<PathBuf> {
    CURRENT_USER.open(key(browser)).and_then(|key| key.get_string("")).ok().map(PathBuf::from)
}

pub fn set(browser: Browser, manifest: &Path) -> Result<()> {
    let key = key(browser);
    let written =
        CURRENT_USER.create(&key).and_then(|key| key.set_string("", manifest.to_string_lossy()));
    written.with_context(|| format!(r"cannot write HKCU\{key}"))
}

pub fn remove(browser: Browser) -> Result<()> {
    let key = key(browser);
    if manifest(browser).is_some() {
        CURRENT_USER.remove_tree(&key).with_context(|| format!(r"cannot remove HKCU\{key}"))?;
    }
    Ok(())
}
