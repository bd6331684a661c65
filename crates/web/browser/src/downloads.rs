//! `chrome.downloads`.

use serde::Deserialize;
use serde_json::json;

use crate::api::{Listener, Result, call, field, from_js};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Item {
    pub id: u32,
    pub url: String,
    /// Firefox does not say.
    pub final_url: Option<String>,
    pub filename: String,
    pub state: String,
    pub error: Option<String>,
    pub bytes_received: f64,
}

pub async fn get(id: u32) -> Option<Item> {
    call::<Vec<Item>>("downloads.search", &[json!({ "id": id })]).await.ok()?.pop()
}

pub fn watch(on_start: fn(Item), on_end: fn(u32)) -> Result<[Listener; 2]> {
    let starts = Listener::at("downloads.onCreated", move |item, _, _| {
        from_js(&item).into_iter().for_each(on_start);
    })?;
    let ends = Listener::at("downloads.onChanged", move |change, _, _| {
        if !field(&change, "state").is_undefined() {
            from_js(&field(&change, "id")).into_iter().for_each(on_end);
        }
    })?;
    Ok([starts, ends])
}
