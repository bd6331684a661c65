//! A call, as every caller makes it and sees it end.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Json;

/// Chosen by the caller; unique among the calls and requests in flight on its link.
pub type RequestId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: RequestId,
    /// With the name or URI as listed.
    pub operation: Operation,
    /// A tab's handle. Without one, the most recently focused tab that has the tool.
    pub tab: Option<String>,
    pub caller: Caller,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    CallTool { name: String, arguments: Json },
    GetPrompt { name: String, arguments: Json },
    ReadResource { uri: String },
}

impl Operation {
    /// The name or URI.
    pub fn target(&self) -> &str {
        match self {
            Self::CallTool { name, .. } | Self::GetPrompt { name, .. } => name,
            Self::ReadResource { uri } => uri,
        }
    }

    pub fn arguments(&self) -> Option<&Json> {
        match self {
            Self::CallTool { arguments, .. } | Self::GetPrompt { arguments, .. } => Some(arguments),
            Self::ReadResource { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Caller {
    /// The user, by hand.
    Panel,
    Chat,
    /// An MCP client or the CLI, by the name that it gave.
    Client(String),
}

impl Caller {
    pub fn label(&self) -> &str {
        match self {
            Self::Panel => "panel",
            Self::Chat => "chat",
            Self::Client(name) => name,
        }
    }
}

/// Sent exactly once for each call, a cancelled one too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub id: RequestId,
    /// A valid MCP result of the operation's kind. A tool's may have `isError`.
    pub outcome: Result<Json, Failure>,
    /// The handle of the tab that ran it.
    pub tab: Option<String>,
    /// What else the caller should know: where the tab went, which tools are there now.
    pub notice: Option<String>,
}

impl Reply {
    pub fn failed(id: RequestId, failure: Failure) -> Self {
        Self { id, outcome: Err(failure), tab: None, notice: None }
    }

    /// The whole reply to a tool call as one MCP `CallToolResult`.
    pub fn tool_result(&self) -> Value {
        let too_deep =
            |error| Failure::new(FailureKind::Limit, format!("Unreadable result: {error}."));
        let parsed = self.outcome.clone().and_then(|result| result.parse().map_err(too_deep));
        let mut result: Value = parsed.unwrap_or_else(|failure| {
            json!({
                "content": [{ "type": "text", "text": failure.message }],
                "isError": true,
                "_meta": { "tabmux/error": failure.kind },
            })
        });
        if let (Some(notice), Some(content)) = (&self.notice, result["content"].as_array_mut()) {
            content.push(json!({ "type": "text", "text": notice }));
        }
        if let Some(tab) = &self.tab {
            result["_meta"]["tabmux/tab"] = json!(tab);
        }
        result
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Failure {
    pub kind: FailureKind,
    /// What happened and what to do next.
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum FailureKind {
    NotFound,
    InvalidArguments,
    NotAllowed,
    /// The user said no, or did not answer.
    Declined,
    /// The tool threw.
    Threw,
    Cancelled,
    TimedOut,
    /// It did not run: its tab, server or browser could not be reached.
    Unavailable,
    /// It was sent, and then its page or a link went away.
    OutcomeUnknown,
    Limit,
    #[serde(other)]
    Other,
}

/// News of a call that is still running, for its caller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Update {
    Progress {
        progress: f64,
        total: Option<f64>,
        message: Option<String>,
    },
    /// An MCP log message.
    Log {
        level: String,
        data: Json,
    },
}
