//! `chrome.windows`.

use serde::Deserialize;
use serde_json::json;
use tabmux_protocol::WindowId;

use crate::api::{Listener, Result, call, call_and_forget, from_js};

/// Opens a small window of its own for one of the extension's pages, and gives its id.
pub async fn open_popup(url: &str, width: u32, height: u32) -> Result<WindowId> {
    #[derive(Deserialize)]
    struct Window {
        id: WindowId,
    }
    let options = json!({ "url": url, "type": "popup", "width": width, "height": height });
    Ok(call::<Window>("windows.create", &[options]).await?.id)
}

pub fn watch_closing(on_close: impl Fn(WindowId) + 'static) -> Result<Listener> {
    Listener::at("windows.onRemoved", move |window, _, _| {
        from_js(&window).into_iter().for_each(&on_close)
    })
}

/// `None` while the user is in another program.
pub async fn focused() -> Option<WindowId> {
    #[derive(Deserialize)]
    struct Window {
        id: WindowId,
        focused: bool,
    }
    call::<Window>("windows.getLastFocused", &[]).await.ok().filter(|it| it.focused).map(|it| it.id)
}

pub fn focus(window: WindowId) {
    call_and_forget("windows.update", &[json!(window), json!({ "focused": true })]);
}

pub fn close(window: WindowId) {
    call_and_forget("windows.remove", &[json!(window)]);
}
