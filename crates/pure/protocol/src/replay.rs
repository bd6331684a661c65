//! The replay file: calls with their expected results, as the panel saves them and as
//! `tabmux replay` runs them. People read and edit it, so it holds plain values, not MCP blocks.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    call::FailureKind,
    log::{LogEntry, OperationKind},
};

/// In an expected string it stands for any text, and as the whole string for any value.
pub const ANY: &str = "<any>";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    pub version: u32,
    /// Fields that vary, in any call's result.
    #[serde(default)]
    pub ignore: Vec<String>,
    pub calls: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub site: String,
    /// The page's own name for it.
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Whether the call should fail; `expect` is then its message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails: bool,
    /// As [`plain_result`] gives it. Without it, any result will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
}

impl Replay {
    pub const VERSION: u32 = 1;

    /// The entries that can be run again (see [`Step::from_log`]), oldest first.
    pub fn from_log<'a>(entries: impl IntoIterator<Item = &'a LogEntry>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|entry| entry.serial);
        let calls = entries.into_iter().filter_map(Step::from_log).collect();
        Self { version: Self::VERSION, ignore: Vec::new(), calls }
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a replay is plain data") + "\n"
    }
}

impl Step {
    /// `None` unless the entry is a call that a site's tool or its schema answered, and the log has
    /// its whole arguments. Of a result that the log cut, the start of its JSON is compared.
    pub fn from_log(entry: &LogEntry) -> Option<Self> {
        // A built-in tool has one name, and is logged under the site that it worked on.
        let is_a_sites = entry.kind == OperationKind::Tool && entry.name != entry.own_name;
        let end = entry.end.as_ref().filter(|_| is_a_sites)?;
        let expect = match &end.outcome {
            Ok(result) if result.is_cut() => Some(format!("{}{ANY}", result.text).into()),
            Ok(result) => serde_json::from_str(&result.text).ok().map(plain_result),
            Err(failure) => match failure.kind {
                FailureKind::Threw | FailureKind::InvalidArguments => {
                    Some(failure.message.as_str().into())
                }
                _ => return None,
            },
        };
        Some(Self {
            site: Some(entry.origin.to_string()).filter(|origin| !origin.is_empty())?,
            tool: entry.own_name.clone(),
            arguments: serde_json::from_str(&entry.arguments.text).ok()?,
            fails: end.is_error,
            expect,
            ignore: Vec::new(),
        })
    }
}

/// What an MCP tool result says: its structured content, else its one block, else the list of its
/// blocks. A text block stands as its text, or as the object or array that the text spells.
pub fn plain_result(result: Value) -> Value {
    let plain_block = |block: &Value| match block["text"].as_str() {
        Some(text) => serde_json::from_str(text)
            .ok()
            .filter(|value: &Value| value.is_object() || value.is_array())
            .unwrap_or_else(|| text.into()),
        None => block.clone(),
    };
    match (result.get("structuredContent"), result["content"].as_array().map(Vec::as_slice)) {
        (Some(structured), _) => structured.clone(),
        (None, Some([only])) => plain_block(only),
        (None, blocks) => blocks.into_iter().flatten().map(plain_block).collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        Json, Origin,
        call::{Caller, Failure},
        log::{Excerpt, LogEnd},
    };

    fn entry(serial: u64, outcome: Result<Value, FailureKind>) -> LogEntry {
        let end = LogEnd {
            duration_ms: 1.0,
            tab: None,
            is_error: outcome.is_err(),
            outcome: outcome
                .map(|result| Excerpt::of(&Json::of(&result)))
                .map_err(|kind| Failure::new(kind, "Out of stock.")),
            notice: None,
            stack: None,
            console: Vec::new(),
            requests: Vec::new(),
        };
        LogEntry {
            serial,
            started: 0.0,
            caller: Caller::Panel,
            kind: OperationKind::Tool,
            name: "shop_example__buy".into(),
            origin: Origin::from_key("https://shop.example"),
            own_name: "buy".into(),
            arguments: Excerpt::of(&Json::of(&json!({ "n": serial }))),
            end: Some(end),
        }
    }

    #[test]
    fn the_log_becomes_a_file_of_the_calls_that_can_run_again() {
        let text = |text: &str| json!({ "content": [{ "type": "text", "text": text }] });
        let long = text(&"\n".repeat(100_000));
        let start = long.to_string()[..crate::limits::LOGGED_PAYLOAD_BYTES].to_owned();
        let entries = [
            entry(4, Ok(long)),
            LogEntry {
                name: "page_act".into(),
                own_name: "page_act".into(),
                ..entry(5, Ok(text("Done")))
            },
            entry(3, Err(FailureKind::TimedOut)),
            entry(2, Err(FailureKind::Threw)),
            entry(1, Ok(text(r#"{"total": 3}"#))),
        ];
        let file: Value = serde_json::from_str(&Replay::from_log(&entries).to_text()).unwrap();
        let site = "https://shop.example";
        let calls = json!([
            { "site": site, "tool": "buy", "arguments": { "n": 1 }, "expect": { "total": 3 } },
            { "site": site, "tool": "buy", "arguments": { "n": 2 }, "fails": true, "expect": "Out of stock." },
            { "site": site, "tool": "buy", "arguments": { "n": 4 }, "expect": start + ANY },
        ]);
        assert_eq!(file, json!({ "version": 1, "ignore": [], "calls": calls }));
    }
}
