//! Between the service worker and the native host. Each native message is a JSON string: one piece
//! of a batch (see [`crate::batch`]).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Json, Origin, RequestId,
    batch::Refusal,
    call::{Call, Reply, Update},
    catalog::CatalogChange,
    lanes::Thread,
    recipe::RecipeRequest,
    script::ScriptRequest,
    server::{FromServers, ToServers},
    site::Rule,
};

pub const HOST_NAME: &str = "dev.tabmux.host";

/// Rises only with a change that an older peer cannot skip. Both `Hello`s keep their form for good.
pub const PROTOCOL: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToHost {
    /// Sent first.
    Hello(BrowserHello),
    /// Follows the host's `Hello`, if the protocols match.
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
    Servers(ToServers),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromHost {
    /// Sent once the host's socket is listening, whatever the browser's protocol.
    Hello(HostHello),
    Call(Call),
    /// Ends a call, or withdraws a request that waits for the user.
    Cancel(RequestId),
    Request {
        id: RequestId,
        request: HostRequest,
    },
    /// The names of the MCP clients now attached.
    Clients(Vec<String>),
    Servers(FromServers),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserHello {
    pub protocol: u32,
    pub version: String,
    /// Letters and digits, the same for the life of the browser profile.
    pub profile_id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostHello {
    pub protocol: u32,
    pub version: String,
    /// The browser was started with `TABMUX_TRUST_CLI=1`.
    pub trust_cli: bool,
}

/// Each is answered once, with the JSON named here or a message for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HostRequest {
    /// Answers `null`.
    Ping,
    /// Answers a list of [`SiteRule`].
    Sites,
    /// Answers `null`; after the user's click, if it loosens the rule of a non-loopback site.
    SetRule {
        origin: Origin,
        rule: Rule,
    },
    /// The same for one tool, by the page's name for it or the stable one. It is apart from
    /// `SetRule` so that an extension which lacks it cannot set the whole site's rule instead.
    SetToolRule {
        origin: Origin,
        tool: String,
        rule: Rule,
    },
    /// Answers `null`; after the user's click, if it gives control.
    SetControl {
        origin: Origin,
        on: bool,
    },
    /// Answers a number that is highest in the browser that the user has used last.
    LastUsed,
    /// Answers the [`crate::tool::Finding`]s of the allowed sites, or of this one.
    Lint {
        origin: Option<Origin>,
    },
    /// Makes a round trip to each live page of an allowed site. Answers a list of [`PageProbe`].
    ProbePages,
    /// Answers a list of [`crate::stored::Damage`].
    Damage,
    /// Answers the [`crate::server::ServersStatus`].
    Servers,
    Recipe(RecipeRequest),
    Script(ScriptRequest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteRule {
    pub origin: Origin,
    /// `None` while it waits for approval.
    pub rule: Option<Rule>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    /// By the page's names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageProbe {
    pub origin: Origin,
    pub answered: bool,
}

impl ToHost {
    pub fn thread(&self) -> Option<Thread> {
        match self {
            // A reply may name tools that the catalog must have by then.
            Self::Hello(_) | Self::Catalog(_) => None,
            Self::Update { id, .. } | Self::Reply(Reply { id, .. }) | Self::Answer { id, .. } => {
                Some(Thread::Request(*id))
            }
            Self::Servers(_) => Some(Thread::Rest),
        }
    }
}

impl FromHost {
    pub fn thread(&self) -> Option<Thread> {
        match self {
            Self::Hello(_) | Self::Clients(_) => None,
            Self::Call(Call { id, .. }) | Self::Cancel(id) | Self::Request { id, .. } => {
                Some(Thread::Request(*id))
            }
            Self::Servers(_) => Some(Thread::Rest),
        }
    }
}

impl From<Refusal> for ToHost {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Reply(reply) => Self::Reply(reply),
            Refusal::Answer { id, answer } => Self::Answer { id, answer },
        }
    }
}
