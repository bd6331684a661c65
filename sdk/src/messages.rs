//! What a page may send: an object whose `type` names the variant. `client/messages.ts` is the
//! other half.

use serde::Deserialize;
use serde_json::{Map, Value};
use tabmux_events::{Entry, Retention};
use tabmux_protocol::{Timestamp, limits::PAYLOAD_BYTES, sdk::Framing};

use crate::turn::{CallId, Owner};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum FromPage {
    Join(Box<Join>),
    /// Also the tab's sign of life.
    Describe {
        tab: Description,
    },
    Leave {},
    Auth {
        credential: Credential,
        /// The tab's.
        owner: Option<Owner>,
    },
    Register {
        /// Without one, the tool is for whoever owns the tab.
        owner: Option<Owner>,
        tool: Map<String, Value>,
    },
    Unregister {
        name: String,
    },
    Returned {
        call_id: CallId,
        value: Value,
    },
    Threw {
        call_id: CallId,
        message: String,
    },
    /// For the far end of the WebSocket.
    Request {
        method: String,
        params: Option<Value>,
        deadline: Timestamp,
        owner: Option<Owner>,
    },
    StoreEvents {
        entries: Vec<Entry>,
        owner: Option<Owner>,
        /// The page stored them before, when it did not yet know its user.
        #[serde(default)]
        were_ownerless: bool,
    },
    GetEvents {
        filter: Value,
        owner: Option<Owner>,
    },
    ClearEvents {
        owner: Option<Owner>,
    },
    #[serde(rename = "/#/mcp/connect")]
    McpConnect {
        target_url: String,
        headers: Option<Map<String, Value>>,
    },
    /// Without a `connectionId`, for the server that this tab connected to last.
    #[serde(rename = "/#/mcp/request")]
    McpRequest {
        connection_id: Option<String>,
        request_id: Value,
        payload: Value,
    },
    #[serde(rename = "/#/mcp/cancel")]
    McpCancel {
        request_id: Value,
    },
    #[serde(rename = "/#/mcp/disconnect")]
    McpDisconnect {
        connection_id: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Join {
    pub tab: Description,
    /// A Web Lock that the tab holds while it lives. Insecure sites have none.
    pub lock: Option<String>,
    pub call_timeout_ms: f64,
    pub backend_ws_url: Option<String>,
    #[serde(default)]
    pub framing: Framing,
    pub credential: Option<Credential>,
    pub owner: Option<Owner>,
    pub retention: Option<Retention>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    pub id: String,
    pub url: String,
    pub title: String,
    pub focused_at: Timestamp,
}

/// Who is signed in. Every tab offers the one that it knows, and the newest counts.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Credential {
    /// None after a sign-out.
    pub owner: Option<Owner>,
    /// Only the owner's own tabs hold it.
    pub token: Option<String>,
    pub since: Timestamp,
    pub expires: Option<Timestamp>,
}

impl Credential {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }

    pub fn is_newer_than(&self, other: &Self) -> bool {
        (self.since, self.token.is_some()) > (other.since, other.token.is_some())
    }
}

impl FromPage {
    /// `text` is the whole message as JSON, and `kind` its `type`.
    pub fn parse(kind: &str, text: &str) -> Result<Self, String> {
        if text.len() > PAYLOAD_BYTES {
            return Err(format!("The message is larger than the limit of {PAYLOAD_BYTES} bytes."));
        }
        // Serde's internal tagging would cost kilobytes of WASM, and could not carry raw JSON.
        serde_json::from_str(&format!("{{{}:{text}}}", Value::from(kind)))
            .map_err(|error| format!("The worker cannot read this `{kind}` message: {error}."))
    }
}
