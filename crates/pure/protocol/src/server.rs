//! Local MCP servers. The host runs them; the hub treats each running one as a provider, so their
//! calls pass the same gate and log as any other.

use serde::{Deserialize, Serialize};

use crate::{
    ServerKey,
    limits::{HASH_LENGTH, SHORTEST_SITE},
    provider::{Order, Report},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToServers {
    Order {
        key: ServerKey,
        order: Order,
    },
    Restart {
        key: ServerKey,
    },
    /// A call wants a server that has failed, so its next attempt is now.
    Retry {
        key: ServerKey,
    },
    Switch {
        key: ServerKey,
        on: bool,
    },
    /// Or out.
    SignIn {
        key: ServerKey,
        on: bool,
    },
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
    /// For the browser whose user pressed Sign in.
    OpenSignIn {
        url: String,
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
    /// `None` for a server that has never asked for one.
    pub sign_in: Option<Standing>,
    pub sign_in_error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    Needed,
    SignedIn,
}

impl ServerKey {
    /// What the names of its tools start with.
    pub fn tool_prefix(&self) -> String {
        self.replace('_', "-")
    }

    /// Whether a tool of this server could have this stable name, plain or hashed.
    pub fn may_own(&self, name: &str) -> bool {
        if let Some((prefix, _)) = name.split_once("__") {
            return prefix == self.tool_prefix();
        }
        let words = self.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
        let start = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_") + "_";
        let has_hash = name.rsplit_once('_').is_some_and(|(_, hash)| hash.len() == HASH_LENGTH);
        let name = name.strip_prefix("at_").filter(|_| !start.starts_with("at_")).unwrap_or(name);
        has_hash && name.starts_with(&start[..start.len().min(SHORTEST_SITE)])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ServerState {
    Starting,
    Running,
    /// It will be tried again, at the latest when a call wants it.
    Failed,
    Off,
}
