//! The outline of a tab's page, which `content/outline.ts` writes.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use tabmux_protocol::TabId;

use crate::api::{Result, call};

#[derive(Deserialize)]
pub struct Outline {
    /// Of the document that was read, which the tab may have left or reached in the meantime.
    pub url: String,
    pub text: String,
}

pub async fn read(tab: TabId) -> Result<Outline> {
    let injection = json!({ "target": { "tabId": tab }, "files": ["outline.js"] });
    call::<IgnoredAny>("scripting.executeScript", &[injection]).await?;
    call("tabs.sendMessage", &[json!(tab), json!("outline"), json!({ "frameId": 0 })]).await
}
