//! Between the page SDK's worker and the proxy: one JSON object in each WebSocket text frame.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Json;

/// The close code for a token that is missing, wrong or expired. Only a new token helps.
pub const CLOSE_UNAUTHORIZED: u16 = 4001;

/// The close code of a proxy that drains. Calls wait this long for the worker to reach another.
pub const CLOSE_RESTART: u16 = 1012;
pub const MOVE_MS: u32 = 5_000;

pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const CANCELLED: &str = "notifications/cancelled";
/// The user last turned to one of this worker's tabs `agoMs` ago, or just now.
pub const FOCUSED: &str = "notifications/tabmux/focused";

/// The proxy's own tool.
pub const STATUS_TOOL: &str = "client_status";
/// The worker's tool that lists its tabs, and the argument by which a call names one of them.
pub const TABS_TOOL: &str = "list_browser_tabs";
pub const TAB_ARGUMENT: &str = "tabId";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// Every message has a `type`.
    #[default]
    Tabmux,
    /// `AUTH`, then bare JSON-RPC.
    McpFe,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Auth { token: String },
    AuthOk { max_message_bytes: Option<usize> },
    AuthError { message: String },
    Ping,
    Pong,
    Request { id: Json, method: String, params: Option<Json> },
    Response { id: Json, outcome: Result<Json, RpcError> },
    Notification { method: String, params: Option<Json> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RpcError {
    #[serde(default)]
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Json>,
}

impl RpcError {
    pub fn unknown_method(method: &str) -> Self {
        Self { code: -32601, message: format!("Unknown method: {method}."), data: None }
    }
}

/// An MCP `CallToolResult` of one text block.
pub fn text_result(text: &str, is_error: bool) -> Json {
    Json::of(&json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
}

/// The fields of every message, in both framings.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    jsonrpc: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_message_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

impl Message {
    pub fn notification(method: &str) -> Self {
        Self::Notification { method: method.into(), params: None }
    }

    pub fn cancellation(request: &Json) -> Self {
        let params = Some(Json::of(&json!({ "requestId": request })));
        Self::Notification { method: CANCELLED.into(), params }
    }

    pub fn encode(self, framing: Framing) -> String {
        let (own_kind, mcp_fe_kind) = match self {
            Self::Auth { .. } => ("auth", Some("AUTH")),
            Self::AuthOk { .. } => ("auth_ok", Some("AUTH_OK")),
            Self::AuthError { .. } => ("auth_error", Some("AUTH_ERROR")),
            Self::Ping => ("ping", Some("ping")),
            Self::Pong => ("pong", Some("pong")),
            Self::Request { .. } => ("mcp_request", None),
            Self::Response { .. } => ("mcp_response", None),
            Self::Notification { .. } => ("mcp_notification", None),
        };
        let kind = if framing == Framing::Tabmux { Some(own_kind) } else { mcp_fe_kind };
        let jsonrpc = kind.is_none().then_some("2.0");
        let mut frame = Frame { kind: kind.map(Into::into), jsonrpc, ..Frame::default() };
        match self {
            Self::Auth { token } => frame.token = Some(token),
            Self::AuthOk { max_message_bytes } => frame.max_message_bytes = max_message_bytes,
            Self::AuthError { message } => frame.message = Some(message),
            Self::Ping | Self::Pong => {}
            Self::Request { id, method, params } => {
                (frame.id, frame.method, frame.params) = (Some(id), Some(method), params);
            }
            Self::Response { id, outcome: Ok(result) } => {
                (frame.id, frame.result) = (Some(id), Some(result));
            }
            Self::Response { id, outcome: Err(error) } => {
                (frame.id, frame.error) = (Some(id), Some(error));
            }
            Self::Notification { method, params } => {
                (frame.method, frame.params) = (Some(method), params);
            }
        }
        serde_json::to_string(&frame).expect("a frame is plain data")
    }

    /// Reads either framing, and tells which it was. `None` for what this release does not know.
    pub fn decode(text: &str) -> Option<(Self, Framing)> {
        let frame: Frame = serde_json::from_str(text).ok()?;
        let framing = match frame.kind.as_deref() {
            None | Some("AUTH" | "AUTH_OK" | "AUTH_ERROR") => Framing::McpFe,
            Some(_) => Framing::Tabmux,
        };
        let Frame { params, max_message_bytes, .. } = frame;
        let message = match frame.kind.as_deref() {
            Some("auth" | "AUTH") => Self::Auth { token: frame.token? },
            Some("auth_ok" | "AUTH_OK") => Self::AuthOk { max_message_bytes },
            Some("auth_error" | "AUTH_ERROR") => {
                Self::AuthError { message: frame.message.unwrap_or_default() }
            }
            Some("ping") => Self::Ping,
            Some("pong") => Self::Pong,
            None | Some("mcp_request" | "mcp_response" | "mcp_notification") => {
                match (frame.id, frame.method) {
                    (Some(id), Some(method)) => Self::Request { id, method, params },
                    (None, method) => Self::Notification { method: method?, params },
                    (Some(id), None) => {
                        let result = frame.result.unwrap_or_else(|| Json::of(&()));
                        Self::Response { id, outcome: frame.error.map_or(Ok(result), Err) }
                    }
                }
            }
            Some(_) => return None,
        };
        Some((message, framing))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_has_its_documented_form_in_both_framings() {
        let id = || Json::of("7");
        let forms = [
            (
                Message::Auth { token: "t".into() },
                r#"{"type":"auth","token":"t"}"#,
                r#"{"type":"AUTH","token":"t"}"#,
            ),
            (
                Message::Request { id: id(), method: "m".into(), params: Some(Json::of(&[1])) },
                r#"{"type":"mcp_request","id":"7","method":"m","params":[1]}"#,
                r#"{"jsonrpc":"2.0","id":"7","method":"m","params":[1]}"#,
            ),
            (
                Message::Response { id: id(), outcome: Ok(Json::of(&())) },
                r#"{"type":"mcp_response","id":"7","result":null}"#,
                r#"{"jsonrpc":"2.0","id":"7","result":null}"#,
            ),
            (
                Message::Response { id: id(), outcome: Err(RpcError::unknown_method("x")) },
                r#"{"type":"mcp_response","id":"7","error":{"code":-32601,"message":"Unknown method: x."}}"#,
                r#"{"jsonrpc":"2.0","id":"7","error":{"code":-32601,"message":"Unknown method: x."}}"#,
            ),
        ];
        for (message, own, mcp_fe) in forms {
            for (text, framing) in [(own, Framing::Tabmux), (mcp_fe, Framing::McpFe)] {
                assert_eq!(message.clone().encode(framing), text);
                assert_eq!(Message::decode(text), Some((message.clone(), framing)));
            }
        }
    }

    #[test]
    fn what_is_unknown_is_not_a_message() {
        for text in ["", "{}", "[]", r#"{"type":"later"}"#, r#"{"type":"auth"}"#] {
            assert_eq!(Message::decode(text), None, "{text}");
        }
    }
}
