//! `chrome.webRequest`, which exists only while the user grants that optional permission.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tabmux_protocol::TabId;
use wasm_bindgen::JsCast;

use crate::api::{Listener, Result, from_js, lookup};

/// A request as it starts, and again with a status or an error as it ends.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub request_id: String,
    pub tab_id: TabId,
    pub method: String,
    pub url: String,
    pub status_code: Option<u16>,
    pub error: Option<String>,
}

pub fn watch(tab: TabId, handler: impl Fn(Request) + 'static) -> Result<Vec<Listener>> {
    let handler = Rc::new(handler);
    let listen = |event| {
        let handler = handler.clone();
        let filter = json!({ "urls": ["<all_urls>"], "tabId": tab });
        let event = lookup(&format!("webRequest.{event}")).unchecked_into();
        Listener::on(event, Some(filter), move |details, _, _| {
            if let Ok(request) = from_js(&details) {
                handler(request);
            }
        })
    };
    ["onBeforeRequest", "onResponseStarted", "onErrorOccurred"].into_iter().map(listen).collect()
}
