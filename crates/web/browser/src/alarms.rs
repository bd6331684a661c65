//! `chrome.alarms`: timers that wake a stopped service worker.

use serde_json::json;

use crate::api::call_and_forget;

pub fn repeat(name: &str, minutes: f64) {
    call_and_forget("alarms.create", &[json!(name), json!({ "periodInMinutes": minutes })]);
}
