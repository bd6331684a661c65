//! Between the service worker and a frame. The frame's relay passes batches through unread.

use serde::{Deserialize, Serialize};

use crate::{
    Json,
    provider::{Order, Report},
};

pub const PORT_NAME: &str = "page";

/// For the relay itself. Each travels alone in its batch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Signal {
    /// The worker listens. Until this, the relay sends nothing.
    Hello,
    /// This document can never offer tools, so it should not connect again.
    Refused,
    /// The relay sends this now and then, and the worker sends it back. The relay holds a page's
    /// messages while it waits for too many, so a flood queues in the page's own process.
    Sync,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum ToFrame {
    Order(Order),
    /// An MCP request for the page's own server, on the Tab Transport.
    Ask {
        id: u32,
        method: String,
        params: Json,
    },
    /// An MCP notification for that server, by its method.
    Notify(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum FromFrame {
    Report(Report),
    Server(ServerEvent),
}

/// From an MCP server in the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum ServerEvent {
    Ready,
    Stopped,
    /// A notification, by its method.
    Notified(String),
    /// To an [`ToFrame::Ask`]. There is no result if the server refused, or took too long.
    Answer {
        id: u32,
        result: Option<Json>,
    },
}
