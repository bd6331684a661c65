//! Facts about the extension and the browser that it runs in.

use serde::Deserialize;
use serde_json::json;

use crate::api::{field, from_js, invoke};

/// The URL of one of the extension's files.
pub fn url(path: &str) -> String {
    let url = invoke("runtime.getURL", &[json!(path)]).ok();
    url.and_then(|url| url.as_string()).unwrap_or_default()
}

/// Restarts the extension.
pub fn reload() {
    drop(invoke("runtime.reload", &[]));
}

pub fn is_on_a_mac() -> bool {
    let platform = field(&field(&js_sys::global(), "navigator"), "platform");
    platform.as_string().is_some_and(|platform| platform.starts_with("Mac"))
}

pub fn is_firefox() -> bool {
    browser_name() == "Firefox"
}

/// Such as `Google Chrome`, `Brave` or `Firefox`.
pub fn browser_name() -> String {
    #[derive(Deserialize)]
    struct Brand {
        brand: String,
    }
    if url("").starts_with("moz-extension:") {
        return "Firefox".into();
    }
    let agent = field(&field(&js_sys::global(), "navigator"), "userAgentData");
    let brands: Vec<Brand> = from_js(&field(&agent, "brands")).unwrap_or_default();
    // Each list also has Chromium, and a made-up "Not A Brand" with varying punctuation.
    let mut names = brands.into_iter().map(|entry| entry.brand);
    names.find(|name| name != "Chromium" && !name.contains("Brand")).unwrap_or("Chromium".into())
}
