//! The call log.

use serde::{Deserialize, Serialize};

use crate::{
    Origin, TabHandle, Timestamp,
    call::{Caller, Failure},
    provider::ConsoleLine,
};

pub const WORKER_STOPPED: &str = "The extension's service worker stopped, so the outcome is unknown. \
                                  Check whether it took effect before you try again.";

/// Sent to panels when the call starts, and again, under the same `serial`, when it ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    /// Rises with each call, across restarts.
    pub serial: u64,
    pub started: Timestamp,
    pub caller: Caller,
    pub kind: OperationKind,
    /// The stable name or URI, as called.
    pub name: String,
    /// Empty, like `own_name`, if the name is unknown.
    pub origin: Origin,
    pub own_name: String,
    pub arguments: Excerpt,
    /// `None` while it runs.
    pub end: Option<LogEnd>,
}

impl LogEntry {
    /// Ends a call of which no more news will come.
    pub fn abandon(&mut self, now: Timestamp, failure: &Failure) {
        self.end.get_or_insert(LogEnd {
            duration_ms: now - self.started,
            tab: None,
            outcome: Err(failure.clone()),
            is_error: true,
            notice: None,
            stack: None,
            console: Vec::new(),
            requests: Vec::new(),
        });
    }

    /// Of the parts that may be long.
    pub fn byte_size(&self) -> usize {
        let outcome = self.end.as_ref().map_or(0, |end| match &end.outcome {
            Ok(result) => result.text.len(),
            Err(failure) => failure.message.len(),
        });
        let console = self.end.iter().flat_map(|end| &end.console).map(|line| line.text.len());
        self.arguments.text.len() + outcome + console.sum::<usize>()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OperationKind {
    Tool,
    Prompt,
    Resource,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEnd {
    pub duration_ms: f64,
    pub tab: Option<TabHandle>,
    pub outcome: Result<Excerpt, Failure>,
    /// True for a failure, and for a result with `isError`.
    pub is_error: bool,
    pub notice: Option<String>,
    pub stack: Option<String>,
    pub console: Vec<ConsoleLine>,
    pub requests: Vec<NetworkRequest>,
}

/// JSON text, cut at [`crate::limits::LOGGED_PAYLOAD_BYTES`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub text: String,
    pub whole_bytes: usize,
}

impl Excerpt {
    pub fn of(json: &crate::Json) -> Self {
        let whole = json.text();
        let kept = whole.floor_char_boundary(crate::limits::LOGGED_PAYLOAD_BYTES);
        Self { text: whole[..kept].to_owned(), whole_bytes: whole.len() }
    }

    pub fn is_cut(&self) -> bool {
        self.text.len() < self.whole_bytes
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkRequest {
    pub method: String,
    pub url: String,
    /// The HTTP status or the browser's error; `None` if the call ended first.
    pub status: Option<String>,
}
