//! The debugger is attached for acting, and detached when the hub lets the tab go.

use futures::future::try_join_all;
use serde_json::json;
use tabmux_browser::{
    Result, debugger,
    tabs::{self, Tab},
};
use tabmux_hub::ControlEvent;
use tabmux_protocol::{TabId, control::Happening};
use wasm_bindgen_futures::spawn_local;

use super::{
    devtools,
    following::{self, with_tab},
    post, script,
};

fn follow(tab: TabId) {
    let listen = || {
        debugger::watch(&devtools::EVENTS, devtools::hear, on_detach)
            .into_iter()
            .flatten()
            .collect()
    };
    following::follow(tab, listen);
}

/// Whether the debugger is attached. Another extension's frame in the page can prevent that.
pub async fn engage(tab: TabId) -> bool {
    follow(tab);
    if with_tab(tab, |it| it.is_attached) != Some(false) {
        return with_tab(tab, |it| it.is_attached).is_some();
    }
    // A discarded tab can be attached to, but has no page that would answer.
    let Some(found) = tabs::get(tab).await.ok().filter(|it| !it.discarded) else { return false };
    let is_attached = debugger::is_available()
        && attach(&found).await.inspect_err(|error| log::debug!("cannot attach: {error}")).is_ok();
    // The user may have stopped control in the meantime.
    let is_followed = with_tab(tab, |it| it.is_attached = is_attached).is_some();
    if debugger::is_available() && !(is_followed && is_attached) {
        debugger::detach(tab).await;
    }
    if is_followed && !is_attached && (found.frozen || found.width == 0) {
        crate::tabs::thaw(tab).await;
    }
    is_followed && is_attached
}

async fn attach(&Tab { id: tab, window_id, width, .. }: &Tab) -> Result<()> {
    debugger::attach(tab).await?;
    let commands = [
        // It thaws a frozen page, which would answer none of the others.
        ("Page.setWebLifecycleState", json!({ "state": "active" })),
        // Or a hidden tab draws no frames, and takes seconds over each move of the mouse.
        ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        ("Page.enable", json!({})),
        // Frames that nobody looks at slow down to one a second. The one dot that this sends is dropped.
        (
            "Page.startScreencast",
            json!({ "maxWidth": 1, "maxHeight": 1, "everyNthFrame": i32::MAX }),
        ),
        ("Runtime.enable", json!({})),
        (
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 }),
        ),
    ];
    try_join_all(commands.map(|(method, parameters)| debugger::send(tab, method, parameters)))
        .await?;
    if width == 0
        && let Some(Tab { width, height, .. }) = tabs::active(Some(window_id)).await?
    {
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        debugger::send(tab, "Emulation.setDeviceMetricsOverride", size).await?;
    }
    Ok(())
}

fn on_detach(tab: TabId, is_by_user: bool) {
    with_tab(tab, |it| it.is_attached = false);
    post(ControlEvent::Happened(tab, String::new(), Happening::DialogClosed));
    if is_by_user {
        post(ControlEvent::Stopped);
    }
}

pub fn release(tab: TabId) {
    following::forget(tab);
    script::forget(tab);
    if debugger::is_available() {
        spawn_local(debugger::detach(tab));
    }
}

pub async fn wake(tab: TabId) -> Result<()> {
    if tabs::get(tab).await?.discarded {
        follow(tab);
        following::expecting_navigation(tab, tabs::reload(tab)).await?;
    }
    engage(tab).await;
    Ok(())
}
