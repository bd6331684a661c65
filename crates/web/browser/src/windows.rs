//! `chrome.windows`.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::api::{Result, call, call_and_forget};

/// Opens a small window of its own for one of the extension's pages, and gives its id.
pub async fn open_popup(url: &str, width: u32, height: u32) -> Result<i32> {
    #[derive(Deserialize)]
    struct Window {
        id: i32,
    }
    let options = json!({ "url": url, "type": "popup", "width": width, "height": height });
    Ok(call::<Window>("windows.create", &[options]).await?.id)
}

pub async fn exists(window: i32) -> bool {
    call::<IgnoredAny>("windows.get", &[json!(window)]).await.is_ok()
}

pub fn focus(window: i32) {
    call_and_forget("windows.update", &[json!(window), json!({ "focused": true })]);
}

pub fn close(window: i32) {
    call_and_forget("windows.remove", &[json!(window)]);
}
