//! The extension's recording of user events, which the user turns on site by site.

use serde::{Deserialize, Serialize};

pub const PORT_NAME: &str = "recorder";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RecordingRequest {
    /// Answers the origins that are being recorded.
    List,
    Switch {
        origin: String,
        on: bool,
    },
}
