//! The servers that the user has switched on or off in the panel, against what the file says.

use std::{collections::BTreeMap, fs, io};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Entry;
use crate::folder::Folder;

const FILE: &str = "switches.json";
const VERSION: u32 = 1;

/// A switch that cannot be read counts as off.
pub struct Switches {
    /// `None` if the whole file cannot be read.
    on: Option<BTreeMap<String, Value>>,
}

impl Switches {
    pub fn load(folder: &Folder) -> Self {
        #[derive(Deserialize)]
        struct Stored {
            version: u32,
            on: BTreeMap<String, Value>,
        }
        let on = match fs::read(folder.private(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Some(BTreeMap::new()),
            read => read
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok())
                .and_then(|stored| (stored.version == VERSION).then_some(stored.on)),
        };
        Self { on }
    }

    pub fn is_on(&self, entry: &Entry) -> bool {
        self.read(entry) == Some(true)
    }

    pub fn is_damaged(&self, entry: &Entry) -> bool {
        self.read(entry).is_none()
    }

    fn read(&self, entry: &Entry) -> Option<bool> {
        self.on.as_ref()?.get(&*entry.key).map_or(Some(entry.enabled), Value::as_bool)
    }

    pub fn set(
        &mut self,
        entry: &Entry,
        on: bool,
        all: &[Entry],
        folder: &Folder,
    ) -> io::Result<()> {
        let all_off = || all.iter().map(|other| (other.key.to_string(), false.into())).collect();
        let switches = self.on.get_or_insert_with(all_off);
        if on == entry.enabled {
            switches.remove(&*entry.key);
        } else {
            switches.insert(entry.key.to_string(), on.into());
        }
        folder.save(FILE, &json!({ "version": VERSION, "on": switches }).to_string())
    }
}
