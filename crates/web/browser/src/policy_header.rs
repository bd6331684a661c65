//! Shows a page's `Permissions-Policy` for `tools` to its content script.
//!
//! A browser without WebMCP drops that part of the header, and no script can read headers. But a
//! script can read `Server-Timing`, so these rules add a mark there (`content/link/frame-policy.ts`).
//! They match with wildcards, so they tell only whether the list is empty, or has `self`.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::api::{Result, call, lookup};

/// Firefox has no such rules, and ignores the header altogether.
pub async fn mark_responses() -> Result<()> {
    if lookup("declarativeNetRequest").is_undefined() {
        return Ok(());
    }
    let rules = [
        rule(1, "none", &["()", "( )"], &[]),
        rule(2, "none", &["\"*", "(\"*"], &["(\"*\" self*", "(\"*\" \\**"]),
        rule(3, "self", &["self", "(self)"], &[]),
    ];
    let update = json!({ "removeRuleIds": [1, 2, 3], "addRules": rules });
    call::<IgnoredAny>("declarativeNetRequest.updateDynamicRules", &[update]).await.map(drop)
}

fn rule(id: u32, mark: &str, allowlists: &[&str], except: &[&str]) -> Value {
    let values = |allowlists: &[&str]| -> Vec<String> {
        let anywhere = |list| ["", "*,", "* "].map(|before| format!("{before}tools={list}*"));
        allowlists.iter().flat_map(anywhere).collect()
    };
    let mut header = json!({ "header": "permissions-policy", "values": values(allowlists) });
    if !except.is_empty() {
        header["excludedValues"] = json!(values(except));
    }
    let timing = json!({ "header": "server-timing", "operation": "append", "value": format!("tools-policy;desc={mark}") });
    json!({
        "id": id,
        "condition": { "resourceTypes": ["main_frame", "sub_frame", "object"], "responseHeaders": [header] },
        "action": { "type": "modifyHeaders", "responseHeaders": [timing] },
    })
}
