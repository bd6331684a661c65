//! What a page may send: an object whose `type` names the variant. `client/messages.ts` is the
//! other half.

use serde::Deserialize;
use serde_json::{Map, Value};
use tabmux_events::{Entry, Retention};
use tabmux_protocol::{Timestamp, limits::PAYLOAD_BYTES, sdk::Framing};

use crate::turn::CallId;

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
    },
    Register {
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
    },
    StoreEvents {
        entries: Vec<Entry>,
    },
    GetEvents {
        filter: Value,
    },
    ClearEvents {},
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

/// Every tab offers the one that it knows to a restarted worker, and the newest counts.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Credential {
    pub token: Option<String>,
    pub since: Timestamp,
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
