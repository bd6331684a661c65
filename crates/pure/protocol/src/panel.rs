//! Between the service worker and the extension's own pages.
//!
//! A page connects a port named [`PORT_NAME`] and sends nothing before the first [`ToPanel::View`],
//! since the worker may still be loading. When the port closes, it connects again.

use serde::{Deserialize, Serialize};

use crate::{
    Json, Timestamp,
    call::{Call, Caller, Reply, RequestId, Update},
    catalog::{Delta, SiteLibrary, TabState},
    log::LogEntry,
    recording::RecordingRequest,
    script::{PanelScriptRequest, ScriptsView},
    server::ServersStatus,
    site::{Backup, Rule, Settings},
    stored::Damage,
    tool::{Definition, Finding, Problem},
};

pub const PORT_NAME: &str = "panel";
/// The window that opens for a question while no panel is open.
pub const ASK_PAGE: &str = "panel.html#ask";

/// The browser's id for a tab.
pub type TabId = i32;
pub type QuestionId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToPanel {
    /// The first on a port holds everything.
    View(Box<ViewChange>),
    Host(HostStatus),
    Servers(ServersStatus),
    Scripts(ScriptsView),
    /// New or ended calls. The stored ones come after [`PanelRequest::LoadLog`].
    Log(Vec<LogEntry>),
    LogCleared,
    /// All that the worker has found unreadable in its stores.
    Damage(Vec<Damage>),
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromPanel {
    Call(Call),
    Cancel(RequestId),
    Request {
        id: RequestId,
        request: PanelRequest,
    },
    /// Whether the page is out of sight, as in a minimised window.
    Hidden(bool),
}

/// Each is answered once: with `null` unless said otherwise, or with a message for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PanelRequest {
    /// `origin` may be typed loosely: `Example.com/path`.
    EditSite {
        origin: String,
        edit: SiteEdit,
    },
    Decide {
        question: QuestionId,
        yes: bool,
    },
    SetSettings(Settings),
    /// Answers a [`Backup`].
    Export,
    /// Replaces the settings, and the records of the sites that it names.
    Import(Backup),
    /// Sends the stored entries as [`ToPanel::Log`], oldest first, before it answers.
    LoadLog,
    ClearLog,
    DeleteDamaged(Damage),
    /// Looks for the native host now.
    RetryHost,
    RestartServer {
        key: String,
    },
    SwitchServer {
        key: String,
        on: bool,
    },
    /// Answers a [`TabAccess`], after trying to bring the tab in.
    CheckTab(TabId),
    Script(PanelScriptRequest),
    Recording(RecordingRequest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SiteEdit {
    Rule(Rule),
    /// `None` to follow the site's rule.
    ToolRule {
        tool: String,
        rule: Option<Rule>,
    },
    Pin(bool),
    ChatTrusted(bool),
    /// Takes the tool's present definition as approved.
    Acknowledge {
        tool: String,
    },
    /// Drops all that is stored about the site.
    Forget,
}

/// `None` and an empty delta mean no change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewChange {
    /// Keyed by stable name. Those of sites that are not allowed are here too.
    pub tools: Delta<ToolView>,
    /// Keyed by origin: sites with tools, with rejections or with a record, and local servers.
    pub sites: Delta<SiteView>,
    /// Most recently focused first.
    pub tabs: Option<Vec<TabView>>,
    pub questions: Option<Vec<Question>>,
    pub settings: Option<Settings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolView {
    pub name: String,
    pub origin: String,
    pub definition: Definition,
    /// The repaired MCP tool object, which is what a model should be given. `None` if withheld.
    pub mcp: Option<Json>,
    /// What applies to this tool; `None` while its site waits for approval.
    pub rule: Option<Rule>,
    /// Empty for a local server's tool, and for one that only a pin keeps listed.
    pub tabs: Vec<TabId>,
    pub problems: Vec<Problem>,
    /// The approved definition, if its description or a schema has changed since.
    pub changed_from: Option<Definition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SiteView {
    pub origin: String,
    /// What applies; `None` while it waits for approval.
    pub rule: Option<Rule>,
    pub tool_rules: std::collections::BTreeMap<String, Rule>,
    pub pinned: bool,
    pub chat_trusted: bool,
    pub rejections: Vec<Finding>,
    pub library: SiteLibrary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TabView {
    pub id: TabId,
    /// For [`Call::tab`].
    pub handle: String,
    pub url: String,
    pub title: String,
    pub state: TabState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: QuestionId,
    pub origin: String,
    /// When silence becomes a no.
    pub expires: Timestamp,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Call {
        caller: Caller,
        /// The page's name for the tool or prompt, or the resource's URI.
        tool: String,
        arguments: Json,
        annotations: Option<Json>,
    },
    /// The CLI wants to loosen the site's rule to this.
    Rule(Rule),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HostStatus {
    Connecting,
    /// The host has answered a greeting.
    Connected {
        version: String,
        clients: Vec<String>,
    },
    /// `fix` is a sentence; `command`, if any, is what it says to run.
    Down {
        reason: String,
        fix: String,
        command: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TabAccess {
    Ready,
    /// The page loaded before Tabmux did, and may have found no `modelContext`.
    NeedsReload,
    /// Site access is narrowed: the toolbar button brings this tab in.
    NeedsClick,
    /// A page of the browser's own, where no extension runs.
    Restricted,
}
