//! Records user events on the sites where the user turned that on, and offers tools to read them.

use tabmux_browser::Port;
use tabmux_protocol::{Json, recording::RecordingRequest};

/// Runs in a task of its own at each start of the worker.
pub async fn start() {}

/// A port named [`tabmux_protocol::recording::PORT_NAME`].
pub fn accept(_port: Port) {}

pub async fn from_panel(_request: RecordingRequest) -> Result<Json, String> {
    Ok(Json::of(&()))
}
