//! The extension's recording of user events, which the user turns on site by site.

use serde::{Deserialize, Serialize};

use crate::Origin;

pub const PORT_NAME: &str = "recorder";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RecordingRequest {
    /// Answers the origins that are being recorded.
    List,
    /// Answers the name of the one that has the site's events.
    Database(Origin),
    /// Switching off also deletes the site's events.
    Switch { origin: Origin, on: bool },
}

/// To a page's tracker, which sends batches of `tabmux_events::Entry`, one at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToTracker {
    /// The last batch, if there was one, is dealt with.
    Next,
    /// This site is not being recorded.
    Stop,
}
