//! An event, and the id that orders it.

use serde::{Deserialize, Serialize};
use tabmux_protocol::{Json, mask};

const MAX_EVENT_BYTES: usize = 64 * 1024;
/// In 1973. Any time in seconds is below it.
const FIRST_TIMESTAMP: u64 = 100_000_000_000;
/// An id has 48 bits for the time.
pub(crate) const LAST_TIMESTAMP: u64 = (1 << 48) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Navigation,
    Click,
    Input,
    Custom,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Navigation, Self::Click, Self::Input, Self::Custom];

    pub fn name(self) -> &'static str {
        match self {
            Self::Navigation => "navigation",
            Self::Click => "click",
            Self::Input => "input",
            Self::Custom => "custom",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Event {
    /// A version 7 UUID of `timestamp`, so every index lists equal keys in order of time.
    #[serde(default)]
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub timestamp: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
}

/// An event as a page sends it. Its id follows from the entry alone, so a page that is unsure
/// whether one arrived can send it again.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Entry {
    /// 48 random bits, chosen by each document.
    writer: u64,
    /// Counts that document's events.
    serial: u64,
    event: Json,
}

impl Entry {
    pub fn to_event(&self) -> Result<Event, String> {
        if self.event.text().len() > MAX_EVENT_BYTES {
            return Err(format!("The event is larger than the limit of {MAX_EVENT_BYTES} bytes."));
        }
        let mut event: Event =
            self.event.parse().map_err(|error| format!("Invalid event: {error}."))?;
        if !(FIRST_TIMESTAMP..=LAST_TIMESTAMP).contains(&event.timestamp) {
            return Err("Invalid event: the timestamp must be in milliseconds since 1970.".into());
        }
        for address in [&mut event.path, &mut event.from, &mut event.to].into_iter().flatten() {
            *address = mask::url(address);
        }
        Ok(Event { id: uuid(event.timestamp, self.serial, self.writer), ..event })
    }
}

fn uuid(timestamp: u64, serial: u64, writer: u64) -> String {
    format!(
        "{:08x}-{:04x}-{:04x}-{:04x}-{:012x}",
        timestamp >> 16,
        timestamp & 0xffff,
        0x7000 | (serial >> 14) & 0xfff,
        0x8000 | serial & 0x3fff,
        writer & 0xffff_ffff_ffff,
    )
}

/// No event of this millisecond has a lower id.
pub fn first_id(timestamp: u64) -> String {
    uuid(timestamp, 0, 0)
}

/// No event of this millisecond has a higher id.
pub fn last_id(timestamp: u64) -> String {
    uuid(timestamp, u64::MAX, u64::MAX)
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::{Value, json};

    use super::*;

    pub const NOW: u64 = 1_800_000_000_000;

    pub fn event(fields: Value) -> Result<Event, String> {
        Entry { writer: 0xabc, serial: 1, event: Json::of(&fields) }.to_event()
    }

    #[test]
    fn ids_are_uuids_that_sort_by_time_and_then_by_serial() {
        let ids = [first_id(9), uuid(9, 0x3fff, 7), uuid(9, 0x4000, 1), last_id(9), first_id(16)];
        assert!(ids.is_sorted());
        let click = event(json!({ "type": "click", "timestamp": 0x0123_4567_89ab_u64 })).unwrap();
        assert_eq!(click.id, "01234567-89ab-7000-8001-000000000abc");
    }

    #[test]
    fn a_credential_in_a_path_is_not_stored() {
        let path = "/reset/9f8Kq2Zx7Lm4Vb1Tn6Ws";
        let stored =
            event(json!({ "type": "navigation", "timestamp": NOW, "from": path })).unwrap();
        assert_eq!(stored.from.unwrap(), "/reset/REDACTED");
    }

    #[test]
    fn a_bad_event_is_refused_with_its_cause() {
        let refusals = [
            (json!({ "type": "hover", "timestamp": 1 }), "expected one of `navigation`"),
            (json!({ "type": "click", "timestamp": 1, "colour": 1 }), "unknown field `colour`"),
            (json!({ "type": "click", "timestamp": NOW * 1000 }), "milliseconds"),
            (json!({ "type": "click", "timestamp": NOW / 1000 }), "milliseconds"),
            (json!({ "metadata": "x".repeat(MAX_EVENT_BYTES) }), "65536 bytes"),
        ];
        for (fields, cause) in refusals {
            assert!(event(fields).unwrap_err().contains(cause), "{cause}");
        }
    }
}
