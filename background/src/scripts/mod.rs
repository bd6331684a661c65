//! Userscripts.

use tabmux_browser::Port;
use tabmux_protocol::{
    Json,
    script::{PanelScriptRequest, ScriptRequest, ScriptsView},
};

/// Runs in a task of its own at each start of the worker.
pub async fn start() {}

/// Runs every 30 s.
pub async fn tick() {}

/// A port from `onUserScriptConnect`.
pub fn accept(_port: Port) {}

/// Sent to each panel as it connects.
pub fn view() -> ScriptsView {
    ScriptsView::default()
}

/// The future is dropped if the command withdraws its request.
pub async fn from_cli(_request: ScriptRequest, _trust_cli: bool) -> Result<Json, String> {
    Ok(Json::of(&()))
}

pub async fn from_panel(_request: PanelScriptRequest) -> Result<Json, String> {
    Ok(Json::of(&()))
}
