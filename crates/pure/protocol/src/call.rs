//! A call, as every caller makes it and sees it end.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Json, Origin, RequestId, Scope, TabHandle, control::Upload, halves, provider::ConsoleLine,
};

/// Ends the message of each call that may or may not have done its work.
pub const UNKNOWN: &str = "The outcome is unknown: check what it did before calling again.";

/// Logged by a form's tool that has no `toolautosubmit`.
pub const FORM_WAITS: &str = "The form is filled, and waits for the user to submit it.";

/// Gemini CLI adds this argument to every tool for its own scheduler, and passes it on.
pub const CLIENTS_OWN_ARGUMENT: &str = "wait_for_previous";

/// How browsers and common libraries say that a request got no answer.
const NO_ANSWER: [&str; 12] = [
    "Failed to fetch",
    "NetworkError when attempting to fetch resource",
    "Load failed",
    "fetch failed",
    "Network Error",
    "network error",
    "Request aborted",
    "aborted a request",
    "operation was aborted",
    "aborted without reason",
    "signal timed out",
    "operation timed out",
];

/// Whether a tool's error is that of a request which its server may still have carried out.
pub fn is_cut_off(error: &str) -> bool {
    let error = error.trim_end_matches(['.', ' ', '\n', '"', '}']);
    NO_ANSWER.iter().any(|words| error.ends_with(words))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: RequestId,
    /// With the name or URI as listed.
    pub operation: Operation,
    /// Without one, the most recently focused tab that has the tool.
    pub tab: Option<TabHandle>,
    /// The tab that took this caller's last call to the site.
    pub previous_tab: Option<TabHandle>,
    #[serde(default)]
    pub caller: Label,
    #[serde(default, skip_serializing_if = "Scope::is_all")]
    pub scope: Scope,
    /// Those that the steps of `page_act` name, in order. The browser opens no path itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Upload>,
    /// The most bytes of text that the caller takes in a result, so that a read can end its part there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub room: Option<usize>,
    /// A failure is to come with its [`Trace`]. The panel's always does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub traced: bool,
}

impl Call {
    /// Its link gives it an id as it is sent.
    pub fn of(operation: Operation) -> Self {
        let (id, tab, previous_tab, caller, scope, files, room, traced) = Default::default();
        Self { id, operation, tab, previous_tab, caller, scope, files, room, traced }
    }
}

/// What a program calls itself, for the log and for questions. It grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Label {
    Client(String),
    #[default]
    #[serde(other)]
    Unnamed,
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

    pub fn tool(name: impl Into<String>, arguments: Json) -> Self {
        Self::CallTool { name: name.into(), arguments }
    }

    pub fn arguments(&self) -> Option<&Json> {
        match self {
            Self::CallTool { arguments, .. } | Self::GetPrompt { arguments, .. } => Some(arguments),
            Self::ReadResource { .. } => None,
        }
    }
}

/// Who made a call. The hub sets it from the link that the call came by.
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
    /// The tab that ran it, or that the caller is told would run it.
    pub tab: Option<TabHandle>,
    /// What else the caller should know: where the tab went, which tools are there now.
    pub notice: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Box<Trace>>,
    /// For the chat: the sites whose words it may hold.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<Origin>,
}

/// What a page's author needs to find out why a call failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The error, and the page's own frames.
    pub stack: Option<String>,
    pub console: Vec<ConsoleLine>,
}

impl Trace {
    pub fn lines(&self) -> Vec<String> {
        let console = self.console.iter().map(|it| format!("console.{}: {}", it.level, it.text));
        self.stack.clone().into_iter().chain(console).collect()
    }
}

impl Reply {
    pub fn failed(id: RequestId, failure: Failure) -> Self {
        Self::of(id, Err(failure))
    }

    pub fn of(id: RequestId, outcome: Result<Json, Failure>) -> Self {
        Self { id, outcome, tab: None, notice: None, trace: None, sources: BTreeSet::new() }
    }

    /// The whole reply to a tool call as one MCP `CallToolResult`, for a program or a person.
    pub fn tool_result(&self) -> Value {
        let mut result = self.without_notice();
        if let Some(notice) = &self.notice {
            halves::add_text(&mut result, notice);
        }
        result
    }

    pub fn without_notice(&self) -> Value {
        let too_deep = |error| {
            let message = format!("The tool ran, but its result cannot be read: {error}.");
            Failure::new(FailureKind::Limit, message)
        };
        let parsed = self.outcome.clone().and_then(|result| result.parse().map_err(too_deep));
        let mut result: Value = parsed.unwrap_or_else(|failure| {
            json!({
                "content": [{ "type": "text", "text": failure.message }],
                "isError": true,
                "_meta": { "tabmux/error": failure.kind },
            })
        });
        if let Some(tab) = &self.tab {
            result["_meta"]["tabmux/tab"] = json!(tab);
        }
        if let Some(trace) = &self.trace {
            result["_meta"]["tabmux/trace"] = json!(trace);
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
    /// What the call waits for before it can go on, or that it waits no more. Only the hub says so.
    #[cfg_attr(feature = "typescript", ts(skip))]
    Waiting(Option<Wait>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wait {
    ForUser,
    ForPage,
}

impl Update {
    pub fn byte_size(&self) -> usize {
        match self {
            Self::Progress { message, .. } => message.as_ref().map_or(0, String::len),
            Self::Log { level, data } => level.len() + data.text().len(),
            Self::Waiting(_) => 0,
        }
    }
}
