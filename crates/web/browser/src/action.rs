//! The toolbar button.

use gloo_timers::future::TimeoutFuture;
use serde::Deserialize;
use serde_json::json;
use tabmux_protocol::{TabId, WindowId};

use crate::{
    api::{Result, call, call_and_forget, lookup},
    runtime, windows,
};

/// The browser makes a panel's document long before its WASM runs.
const PANEL_WAIT_MS: u32 = 1_000;
const PANEL_SIZE: (u32, u32) = (440, 760);

/// With no `tab`, for each tab that has no `text` of its own.
pub fn set_badge(tab: Option<TabId>, text: Option<&str>, colour: &str) {
    let details = |key: &str, value| {
        let mut details = json!({ key: value });
        tab.into_iter().for_each(|tab| details["tabId"] = json!(tab));
        [details]
    };
    call_and_forget("action.setBadgeText", &details("text", text));
    call_and_forget("action.setBadgeBackgroundColor", &details("color", Some(colour)));
}

pub fn set_title(title: &str) {
    call_and_forget("action.setTitle", &[json!({ "title": title })]);
}

/// In a browser with no side panel, makes the button show this page as a popup.
pub fn fall_back_to_popup(page: &str) {
    if lookup("sidePanel").is_undefined() && lookup("sidebarAction").is_undefined() {
        call_and_forget("action.setPopup", &[json!({ "popup": page })]);
    }
}

/// After a click. Some browsers have `sidePanel`, and say that it has opened, but show none.
pub async fn fall_back_to_window(page: &str) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Context {
        context_type: String,
        document_url: Option<String>,
        window_id: WindowId,
    }
    if lookup("sidePanel").is_undefined() {
        return Ok(());
    }
    TimeoutFuture::new(PANEL_WAIT_MS).await;
    let url = runtime::url(page);
    let all: Vec<Context> = call("runtime.getContexts", &[json!({})]).await?;
    let is_own = |it: &&Context| it.document_url.as_ref().is_some_and(|it| it.starts_with(&url));
    if all.iter().all(|it| it.context_type != "SIDE_PANEL") {
        match all.iter().find(is_own) {
            Some(earlier) => windows::focus(earlier.window_id),
            None => _ = windows::open_popup(&url, PANEL_SIZE.0, PANEL_SIZE.1).await?,
        }
    }
    Ok(())
}
