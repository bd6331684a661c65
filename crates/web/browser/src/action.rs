//! The toolbar button.

use serde_json::json;
use tabmux_protocol::TabId;

use crate::api::{call_and_forget, lookup};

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
