//! The servers that the user has switched on or off in the panel, against what the file says.

use std::{collections::BTreeMap, fs, io};

use serde::{Deserialize, Serialize};

use super::Entry;
use crate::folder::Folder;

const FILE: &str = "switches.json";

#[derive(Serialize, Deserialize)]
pub struct Switches {
    version: u32,
    on: BTreeMap<String, bool>,
}

impl Switches {
    pub fn load(folder: &Folder) -> Self {
        let text = fs::read_to_string(folder.private(FILE)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or(Self { version: 1, on: BTreeMap::new() })
    }

    pub fn is_on(&self, entry: &Entry) -> bool {
        self.on.get(&entry.key).copied().unwrap_or(entry.enabled)
    }

    pub fn set(&mut self, entry: &Entry, on: bool, folder: &Folder) -> io::Result<()> {
        if on == entry.enabled {
            self.on.remove(&entry.key);
        } else {
            self.on.insert(entry.key.clone(), on);
        }
        folder.save(FILE, &serde_json::to_string(self)?)
    }
}
