//! What only the extension's own pages ask of the browser.

use serde_json::json;
use tabmux_protocol::TabId;

use crate::{
    api::{Result, call, invoke},
    tabs::Tab,
};

/// The tab that shows this page; `None` in a side panel or a popup.
pub async fn own_tab() -> Option<TabId> {
    call::<Tab>("tabs.getCurrent", &[]).await.ok().map(|tab| tab.id)
}

/// Whether this page is the toolbar button's popup, which has no size but its content's.
pub fn is_popup() -> bool {
    let popups = invoke("extension.getViews", &[json!({ "type": "popup" })]);
    popups.is_ok_and(|popups| js_sys::Array::from(&popups).includes(&js_sys::global(), 0))
}

pub async fn can_watch_network() -> bool {
    let held = call("permissions.contains", &[json!({ "permissions": ["webRequest"] })]).await;
    held.unwrap_or(false)
}

/// Asks for the optional `webRequest` permission, which needs a recent click, or gives it back.
pub async fn allow_watching_network(wanted: bool) -> Result<()> {
    let function = if wanted { "permissions.request" } else { "permissions.remove" };
    call::<bool>(function, &[json!({ "permissions": ["webRequest"] })]).await.map(drop)
}
