//! Where Tabmux keeps its files.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

/// Config, tokens and logs: `TABMUX_HOME`, or `.config/tabmux` in the user's home.
///
/// It follows from the home folder alone, since an MCP client starts its servers with little more
/// than `HOME` and `PATH`, and both ends must agree.
pub fn config_dir() -> Result<PathBuf> {
    match env::var_os("TABMUX_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(std::path::absolute(home)?),
        None => {
            Ok(env::home_dir().context("no home folder: set TABMUX_HOME")?.join(".config/tabmux"))
        }
    }
}

pub fn host_log() -> Result<PathBuf> {
    Ok(config_dir()?.join("logs/host.log"))
}

/// Where each running host has its socket.
pub fn socket_dir() -> Result<PathBuf> {
    Ok(socket_dir_of(&config_dir()?))
}

pub fn socket_dir_of(config_dir: &Path) -> PathBuf {
    config_dir.join("sockets")
}
