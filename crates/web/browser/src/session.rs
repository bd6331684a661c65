//! `chrome.storage.session`: outlives the service worker, but not the browser.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::api::{call, call_and_forget};

pub async fn get<T: DeserializeOwned>(key: &str) -> Option<T> {
    let found: BTreeMap<String, String> = call("storage.session.get", &[json!(key)]).await.ok()?;
    serde_json::from_str(found.get(key)?).ok()
}

/// Best effort: the browser keeps 10 MB in all.
pub fn set(key: &str, value: &impl Serialize) {
    let text = tabmux_protocol::Json::of(value);
    call_and_forget("storage.session.set", &[json!({ key: text.text() })]);
}
