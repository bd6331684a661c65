//! Where this user's applications keep their files.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

/// Plain data, so that every system's layout can be tested on any of them.
pub struct Places {
    pub system: System,
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub settings: PathBuf,
    /// `%LOCALAPPDATA%` on Windows, and the same as `settings` elsewhere.
    pub local: PathBuf,
}

impl Places {
    pub fn of_this_user() -> Result<Self> {
        let system = match env::consts::OS {
            "macos" => System::MacOs,
            "windows" => System::Windows,
            _ => System::Linux,
        };
        let home = env::home_dir().context("cannot tell where your home folder is: set HOME")?;
        Ok(Self::new(system, home, folder_from_env))
    }

    pub fn new(system: System, home: PathBuf, variable: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let folder = |name, default| variable(name).unwrap_or_else(|| home.join(default));
        let settings = match system {
            System::Linux => folder("XDG_CONFIG_HOME", ".config"),
            System::MacOs => home.join("Library/Application Support"),
            System::Windows => folder("APPDATA", "AppData/Roaming"),
        };
        let local = match system {
            System::Windows => folder("LOCALAPPDATA", "AppData/Local"),
            _ => settings.clone(),
        };
        Self { system, home, settings, local }
    }
}

pub fn folder_from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// The path that browsers and clients are told to start.
pub fn this_binary() -> Result<PathBuf> {
    env::current_exe().and_then(dunce::canonicalize).context("cannot tell where this program is")
}
