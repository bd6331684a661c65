//! Follows the file as it is edited, and keeps the last good version of it.

use std::{fs, io::ErrorKind, time::Duration};

use anyhow::{Result, anyhow};

use super::{Entry, parse::parse};
use crate::folder::Folder;

/// Polling sees every way to save a file, through links and renames, and needs no thread.
pub const POLL: Duration = Duration::from_millis(300);

/// On disk, so that a host which takes over while the file has a mistake runs the same servers.
const LAST_GOOD: &str = "last-good.json";

type Reading = Result<String, ErrorKind>;

pub struct ConfigFile {
    folder: Folder,
    applied: Reading,
    latest: Reading,
    pub entries: Vec<Entry>,
    pub error: Option<String>,
}

impl ConfigFile {
    pub fn open(folder: Folder) -> Self {
        let last_good = fs::read_to_string(folder.private(LAST_GOOD)).unwrap_or_default();
        let entries = parse(&last_good).unwrap_or_default();
        let latest = read(&folder);
        let mut file = Self { folder, applied: latest.clone(), latest, entries, error: None };
        file.apply();
        file
    }

    /// For when there is no file: a broken one made later must not bring old servers back.
    pub fn forget(folder: &Folder) {
        fs::remove_file(folder.private(LAST_GOOD)).ok();
    }

    /// Says whether the file has changed. A change counts once it has been seen twice, since an
    /// editor may empty or remove the file on its way to saving it.
    pub fn poll(&mut self) -> bool {
        let reading = read(&self.folder);
        let changed = reading == self.latest && reading != self.applied;
        self.latest = reading;
        if changed {
            self.applied = self.latest.clone();
            self.apply();
        }
        changed
    }

    fn apply(&mut self) {
        self.error = load(&self.applied)
            .map(|entries| self.entries = entries)
            .err()
            .map(|error| error.to_string());
        if self.error.is_none() {
            self.folder.save(LAST_GOOD, self.applied.as_deref().unwrap_or_default()).ok();
        }
    }
}

/// The file as it is now.
pub fn entries(folder: &Folder) -> Result<Vec<Entry>> {
    load(&read(folder))
}

fn load(reading: &Reading) -> Result<Vec<Entry>> {
    let entries = match reading {
        Ok(text) => parse(text),
        Err(ErrorKind::NotFound) => Ok(Vec::new()),
        Err(ErrorKind::InvalidData) => Err(anyhow!("not in UTF-8: save it with that encoding")),
        Err(kind) => Err(anyhow!("not readable: {kind}")),
    };
    entries.map_err(|error| anyhow!("servers.json, {error}."))
}

fn read(folder: &Folder) -> Reading {
    fs::read_to_string(folder.config()).map_err(|error| error.kind())
}
