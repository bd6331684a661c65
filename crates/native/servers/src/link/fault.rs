//! Why a request got no result, in words for the user and the agent.

use std::fmt;

use rmcp::{ErrorData, ServiceError, model::ErrorCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabmux_protocol::{limits::PAYLOAD_BYTES, text::shortened};

/// Outside the codes that JSON-RPC and MCP reserve, and too odd for a server to choose.
const CARRIER: ErrorCode = ErrorCode(-749_317);
const SAID_CHARS: usize = 3_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// A JSON-RPC error with this code.
    Error(i32),
    /// An HTTP status that turns the request away.
    Refused,
    NeedsSignIn,
    Throttled,
    /// An HTTP status from 500 up.
    Failing,
    /// The request was never sent.
    Unreachable,
    /// The link broke once it was sent.
    Broken,
    Unreadable,
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub cause: Cause,
    /// A clause about the server, such as "it answered HTTP 403".
    pub text: String,
    /// The code of the JSON-RPC error that came with an HTTP status.
    pub code: Option<i32>,
}

impl Fault {
    pub fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self { cause, text: text.into(), code: None }
    }

    pub fn closed() -> Self {
        Self::new(Cause::Broken, "it closed the connection before it answered")
    }

    pub fn too_large() -> Self {
        let text = format!("its answer passed the limit of {} MB", PAYLOAD_BYTES >> 20);
        Self::new(Cause::TooLarge, text)
    }

    pub fn unreadable(why: &str) -> Self {
        Self::new(Cause::Unreadable, format!("its answer {why}"))
    }

    /// Whether the request says less of itself than of the session, which may be over.
    pub fn casts_doubt(&self) -> bool {
        let text = self.text.to_lowercase();
        match self.cause {
            _ if self.code == Some(ErrorCode::METHOD_NOT_FOUND.0) => false,
            Cause::Refused | Cause::NeedsSignIn | Cause::Unreachable | Cause::Broken => true,
            Cause::Error(_) | Cause::Failing => {
                text.contains("session") || text.contains("initiali")
            }
            Cause::Throttled | Cause::Unreadable | Cause::TooLarge => false,
        }
    }

    /// The same, worded to follow "it failed:".
    pub fn clause(&self) -> String {
        match self.cause {
            Cause::Error(_) => format!("it answered: {}", self.text.trim_end_matches('.')),
            _ => self.text.clone(),
        }
    }

    pub fn into_error(self) -> ErrorData {
        ErrorData::new(CARRIER, "", Some(json!(self)))
    }

    pub fn is_carried_by(error: &ErrorData) -> bool {
        error.code == CARRIER
    }
}

impl From<ErrorData> for Fault {
    fn from(error: ErrorData) -> Self {
        let carried = error.data.clone().filter(|_| Self::is_carried_by(&error));
        if let Some(fault) = carried.and_then(|data| serde_json::from_value(data).ok()) {
            return fault;
        }
        let message = match error.message.trim() {
            "" => format!("error {}", error.code.0),
            message => shortened(message, SAID_CHARS / 2),
        };
        let text = match error.data {
            None | Some(Value::Null) => message,
            Some(Value::String(data)) => format!("{message} ({data})"),
            Some(data) => format!("{message} {data}"),
        };
        let code = error.code.0;
        Self { cause: Cause::Error(code), text: shortened(&text, SAID_CHARS), code: Some(code) }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => error.into(),
            _ => Self::closed(),
        }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let was_sent = !error.is_connect() && !error.is_builder();
        // The layers above the root quote the URL, which may hold a secret.
        let root = anyhow::Error::new(error.without_url()).root_cause().to_string();
        match was_sent {
            true => Self::new(Cause::Broken, format!("the connection to it broke: {root}")),
            false => Self::new(Cause::Unreachable, format!("it cannot be reached: {root}")),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.clause())
    }
}

impl std::error::Error for Fault {}
