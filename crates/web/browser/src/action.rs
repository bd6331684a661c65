//! The toolbar button.

use serde_json::json;
use tabmux_protocol::TabId;

use crate::api::{call_and_forget, lookup};

pub fn set_badge(tab: TabId, text: &str, colour: &str) {
    call_and_forget("action.setBadgeText", &[json!({ "tabId": tab, "text": text })]);
    call_and_forget("action.setBadgeBackgroundColor", &[json!({ "tabId": tab, "color": colour })]);
}

/// In a browser with no side panel, makes the button show this page as a popup.
pub fn fall_back_to_popup(page: &str) {
    if lookup("sidePanel").is_undefined() && lookup("sidebarAction").is_undefined() {
        call_and_forget("action.setPopup", &[json!({ "popup": page })]);
    }
}
