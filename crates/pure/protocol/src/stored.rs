//! The extension's stores: what each holds, and how a record of any release is read.
//!
//! A record is JSON text. From version 2 on, its version and a space come first. It is upgraded as it
//! is read, so no step can leave a store half changed, and one that fails costs one record.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// Turns a record of one version into the next.
pub type Upgrade = fn(Value) -> Result<Value, String>;

pub struct Format {
    pub name: &'static str,
    /// From version 1 to 2, from 2 to 3, and so on. Only a new field with a default needs none.
    upgrades: &'static [Upgrade],
    /// What one record is, with `{}` for its key.
    record: &'static str,
    /// What follows if one cannot be read.
    consequence: &'static str,
}

const fn first(name: &'static str, record: &'static str, consequence: &'static str) -> Format {
    Format { name, upgrades: &[], record, consequence }
}

pub const SETTINGS: Format = first("settings", "The setting \"{}\"", "The default is in use.");
pub const SITES: Format =
    first("sites", "The record of {}", "It is blocked until you choose its rule under Sites.");
pub const CALL_LOG: Format = first("call-log", "A part of the call log", "Its calls are left out.");
pub const RECORDING: Format =
    first("recording", "The recording switch of {}", "The site is not being recorded.");
pub const USERSCRIPTS: Format = first("userscripts", "The userscript {}", "It does not run.");
pub const RECIPES: Format = first("recipes", "The recipe {}", "It is not offered.");
/// One for each script, with its id after the name.
pub const SCRIPT_VALUES: Format =
    first("userscript-values-", "A userscript's value \"{}\"", "The script runs without it.");
pub const DRAFTS: Format = first("drafts", "The unsaved text of {}", "The panel cannot offer it.");
pub const SAVED_INPUTS: Format =
    first("saved-inputs", "The saved input of {}", "Saving another replaces it.");
pub const CHAT_SETTINGS: Format =
    first("chat-settings", "The chat's choice of model", "Choose one again.");
pub const CHAT_KEYS: Format = first("chat-keys", "The chat's list of keys", "Enter them again.");
pub const CHAT_SUMMARIES: Format =
    first("chat-summaries", "A conversation's title", "The conversation is listed last.");
pub const CHAT_CONVERSATIONS: Format =
    first("chat-conversations", "A conversation", "It cannot be opened.");

/// Something stored that cannot be read. It stays as it is until the user replaces or deletes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Damage {
    pub database: String,
    pub key: String,
    pub message: String,
    pub can_delete: bool,
}

impl Format {
    fn version(&self) -> usize {
        self.upgrades.len() + 1
    }

    pub fn encode(&self, record: &(impl Serialize + ?Sized)) -> String {
        let json = serde_json::to_string(record).expect("a record is plain data");
        match self.version() {
            1 => json,
            version => format!("{version} {json}"),
        }
    }

    pub fn decode<T: DeserializeOwned>(&self, text: &str) -> Result<T, String> {
        let marked = text.split_once(' ').and_then(|(mark, json)| Some((mark.parse().ok()?, json)));
        let (version, json): (usize, _) = marked.unwrap_or((1, text));
        match self.upgrades.get(version.wrapping_sub(1)..).ok_or("a newer Tabmux wrote it")? {
            [] => read_exactly(json),
            upgrades => {
                let old: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
                read_exactly(&upgrades.iter().try_fold(old, |old, step| step(old))?.to_string())
            }
        }
    }

    pub fn damage(&self, database: &str, key: &str, cause: &str) -> Damage {
        let record = self.record.replace("{}", key);
        Damage {
            database: database.into(),
            key: key.into(),
            message: format!("{record} cannot be read: {cause}. {}", self.consequence),
            // Without its record, a loopback site would be allowed again.
            can_delete: self.name != SITES.name,
        }
    }
}

/// Refuses a field that `T` does not have, since a misspelt one would read as its default.
pub fn read_exactly<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let mut unknown = None;
    let read = serde_ignored::deserialize(&mut reader, |path| {
        unknown.get_or_insert_with(|| path.to_string().replace(".?", ""));
    });
    match unknown {
        Some(path) => Err(format!("there is no such field as `{path}`")),
        None => read.and_then(|value| reader.end().map(|()| value)).map_err(|why| why.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Timer {
        milliseconds: u64,
    }

    const THIRD: Format = Format {
        upgrades: &[
            |minutes| Ok(json!({ "seconds": minutes.as_u64().ok_or("no minutes")? * 60 })),
            |old| {
                Ok(json!({ "milliseconds": old["seconds"].as_u64().ok_or("no seconds")? * 1000 }))
            },
        ],
        ..first("timers", "", "")
    };

    #[test]
    fn a_record_of_each_earlier_version_is_upgraded() {
        let timer = || Timer { milliseconds: 120_000 };
        for text in ["2", r#"2 {"seconds":120}"#, &THIRD.encode(&timer())] {
            assert_eq!(THIRD.decode(text), Ok(timer()), "{text}");
        }
    }

    #[test]
    fn a_record_that_cannot_be_read_says_why() {
        for (text, cause) in [
            ("{}", "no minutes"),
            (r#"3 {"milliseconds":1,"second":1}"#, "no such field as `second`"),
            (r#"3 {"milliseconds":1} 1"#, "trailing"),
            (r#"4 {"milliseconds":1}"#, "newer Tabmux"),
            ("", "EOF"),
        ] {
            assert!(THIRD.decode::<Timer>(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
