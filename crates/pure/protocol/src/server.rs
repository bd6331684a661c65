//! Local MCP servers. The host runs them; the hub treats each running one as a provider, so their
//! calls pass the same gate and log as any other.

use serde::{Deserialize, Serialize};

use crate::{
    ServerKey,
    provider::{Order, Report},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToServers {
    Order { key: ServerKey, order: Order },
    Restart { key: ServerKey },
    Switch { key: ServerKey, on: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromServers {
    /// A server becomes a provider, with no tools yet, when a status first shows it running. It
    /// stops being one, and its calls end, when a status shows it otherwise.
    Status(ServersStatus),
    Report {
        key: ServerKey,
        report: Report,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ServersStatus {
    pub config_path: String,
    /// A mistake in the file, with its line. The last good config keeps running.
    pub config_error: Option<String>,
    pub servers: Vec<ServerStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    pub key: ServerKey,
    /// The command or URL, with no secret in it.
    pub target: String,
    /// Whether outside MCP clients get its tools too.
    pub shared: bool,
    pub state: ServerState,
    /// Why it failed or is off, and what to do.
    pub detail: Option<String>,
    /// The last lines of its stderr.
    pub log: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ServerState {
    Starting,
    Running,
    /// It will be tried again.
    Failed,
    Off,
}
