//! `chrome.debugger`, which Firefox lacks, and so does one build for Chrome.

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tabmux_protocol::TabId;

use crate::api::{Listener, Result, call, field, from_js, lookup};

pub fn is_available() -> bool {
    !lookup("debugger").is_undefined()
}

pub async fn attach(tab: TabId) -> Result<()> {
    call::<IgnoredAny>("debugger.attach", &[json!({ "tabId": tab }), json!("1.3")]).await.map(drop)
}

/// It fails only if it is not attached.
pub async fn detach(tab: TabId) {
    drop(call::<IgnoredAny>("debugger.detach", &[json!({ "tabId": tab })]).await);
}

pub async fn send(tab: TabId, method: &str, parameters: Value) -> Result<Value> {
    call("debugger.sendCommand", &[json!({ "tabId": tab }), json!(method), parameters]).await
}

/// `on_event` gets only these `methods`. `on_detach` learns whether the user has cancelled.
pub fn watch(
    methods: &'static [&'static str],
    on_event: fn(TabId, &str, Value),
    on_detach: fn(TabId, bool),
) -> Result<[Listener; 2]> {
    let events = Listener::at("debugger.onEvent", move |source, method, parameters| {
        if let Some(method) = method.as_string().filter(|method| methods.contains(&method.as_str()))
            && let Ok(tab) = from_js(&field(&source, "tabId"))
        {
            on_event(tab, &method, from_js(&parameters).unwrap_or_default());
        }
    })?;
    let detachings = Listener::at("debugger.onDetach", move |source, reason, _| {
        let is_by_user = reason.as_string().is_some_and(|reason| reason == "canceled_by_user");
        from_js(&field(&source, "tabId")).into_iter().for_each(|tab| on_detach(tab, is_by_user));
    })?;
    Ok([events, detachings])
}
