//! Registers the event tracker on the sites that are being recorded.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tabmux_protocol::Origin;

use crate::{
    api::{Result, call, call_and_forget},
    scripting, tabs,
};

const ID: &str = "recorder";
const UNSENT: &str = "unsent-events:1:";
const SCRIPT: &str = "recorder.js";

/// Runs the tracker in each new page of these origins, and of no others.
pub async fn register(origins: &[Origin]) -> Result<()> {
    scripting::register(SCRIPT, origins, json!({ "id": ID })).await
}

/// Runs the tracker in the origin's tabs that are open already.
pub async fn inject(origin: &Origin) -> Result<()> {
    let root = format!("{origin}/");
    for tab in tabs::all().await? {
        if tab.url.is_some_and(|url| url.starts_with(&root)) {
            let injection = json!({ "target": { "tabId": tab.id }, "files": [SCRIPT] });
            call_and_forget("scripting.executeScript", &[injection]);
        }
    }
    Ok(())
}

/// What a page had not handed over when it went away.
pub struct Unsent {
    key: String,
    pub origin: Origin,
    pub batch: String,
}

impl Unsent {
    pub async fn all() -> Result<Vec<Self>> {
        let stored: BTreeMap<String, Value> = call("storage.local.get", &[Value::Null]).await?;
        let read = |(key, batch): (String, Value)| {
            let origin = Origin::from_key(key.strip_prefix(UNSENT)?.split_once(' ')?.1);
            Some(Self { key, origin, batch: batch.as_str()?.into() })
        };
        Ok(stored.into_iter().filter_map(read).collect())
    }

    pub async fn forget(self) -> Result<()> {
        call::<IgnoredAny>("storage.local.remove", &[json!(self.key)]).await.map(drop)
    }
}
