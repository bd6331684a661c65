//! Between a native host and the `tabmux` commands attached to its socket. Each frame is a 32-bit
//! length in native byte order, then one whole batch (see [`crate::batch`]).

use serde::{Deserialize, Serialize};

use crate::{
    Json, RequestId,
    batch::Refusal,
    call::{Call, Reply, Update},
    catalog::CatalogChange,
    host::{BrowserHello, HostHello, HostRequest},
};

/// Closing the socket cancels whatever the command still has in flight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromCommand {
    /// Sent first. The host says nothing before it.
    Hello,
    /// The names of the MCP clients that this command now serves.
    Clients(Vec<String>),
    Call(Call),
    Cancel(RequestId),
    Request {
        id: RequestId,
        request: HostRequest,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToCommand {
    /// Sent first, once the browser has greeted the host.
    Hello(Greeting),
    /// None comes if the browser's and the host's protocols differ.
    Catalog(CatalogChange),
    Update {
        id: RequestId,
        update: Update,
    },
    Reply(Reply),
    Answer {
        id: RequestId,
        answer: Result<Json, String>,
    },
}

/// Keeps its form for good, so that any two releases can tell which of them is out of date.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Greeting {
    pub browser: BrowserHello,
    pub host: HostHello,
    /// The process that started the host, where the system tells.
    pub browser_process: Option<u32>,
}

impl From<Refusal> for ToCommand {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Reply(reply) => Self::Reply(reply),
            Refusal::Answer { id, answer } => Self::Answer { id, answer },
        }
    }
}
