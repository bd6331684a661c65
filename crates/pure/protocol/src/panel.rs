//! Between the service worker and the extension's own pages.
//!
//! A page connects a port named [`PORT_NAME`] and sends nothing before the first [`ToPanel::View`],
//! since the worker may still be loading. When the port closes, it connects again.

use serde::{Deserialize, Serialize};

use crate::{
    Delta, Json, Origin, QuestionId, RequestId, ServerKey, TabHandle, TabId,
    call::{Call, Caller, Reply, Update},
    catalog::{SiteLibrary, TabState},
    lesson::{Lesson, LessonRequest},
    log::LogEntry,
    question::{Decision, Question},
    recipe::{RecipeRequest, RecipeSummary},
    recording::RecordingRequest,
    script::{PanelScriptRequest, ScriptsView},
    server::ServersStatus,
    site::{Backup, Rule, Settings, SiteRecord},
    stored::Damage,
    tool::{Definition, Finding, Problem},
};

pub const PORT_NAME: &str = "panel";
/// The window that opens for a question while no panel is open.
pub const ASK_PAGE: &str = "panel.html#ask";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToPanel {
    /// The first on a port replaces what an earlier port brought.
    View(Box<ViewChange>),
    Host(HostStatus),
    Servers(ServersStatus),
    Scripts(ScriptsView),
    Lesson(Option<Lesson>),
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
    EditSite {
        origin: Origin,
        edit: SiteEdit,
    },
    Decide {
        question: QuestionId,
        decision: Decision,
    },
    /// For this tab's stay on the site that the user saw there.
    ControlTab {
        tab: TabId,
        origin: Origin,
        on: bool,
    },
    /// Stops all page control, or resumes it.
    StopControl(bool),
    SetSettings(Settings),
    /// Answers a [`Backup`].
    Export,
    /// Replaces the settings, and the records of the sites that it names.
    Import(Backup),
    /// Answers the [`Rules`] of these sites as they are, so that a change can be undone.
    Rules(Vec<Origin>),
    RestoreRules(Rules),
    /// Sends a part of the stored log as [`ToPanel::Log`]: the newest, or the one `before` an earlier
    /// answer. Answers what to pass for the next part, or `null` after the oldest.
    LoadLog {
        before: Option<String>,
    },
    ClearLog,
    DeleteDamaged(Damage),
    /// Looks for the native host now.
    RetryHost,
    RestartServer {
        key: ServerKey,
    },
    /// Or out.
    SignInToServer {
        key: ServerKey,
        on: bool,
    },
    SwitchServer {
        key: ServerKey,
        on: bool,
    },
    /// Answers a [`TabAccess`], after trying to bring the tab in.
    CheckTab(TabId),
    Script(PanelScriptRequest),
    Recording(RecordingRequest),
    Recipe(RecipeRequest),
    Lesson(LessonRequest),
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
    Control(bool),
    /// Takes the tool's present definition as approved.
    Acknowledge {
        tool: String,
    },
    /// Drops all that is stored about the site.
    Forget,
}

/// Each site with its record, if it has one.
pub type Rules = Vec<(Origin, Option<SiteRecord>)>;

/// `None` and an empty delta mean no change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewChange {
    /// Keyed by stable name. Those of sites that are not allowed are here too.
    pub tools: Delta<String, ToolView>,
    /// Sites with tools, with rejections or with a record, and local servers.
    pub sites: Delta<Origin, SiteView>,
    /// Most recently focused first.
    pub tabs: Option<Vec<TabView>>,
    /// The oldest has the lowest id.
    pub questions: Delta<QuestionId, Question>,
    pub settings: Option<Settings>,
    pub control: Option<ControlView>,
}

impl ViewChange {
    /// The same change as messages of a bounded size.
    pub fn into_parts(mut self) -> Vec<Self> {
        let tools = self.tools.split_off_parts(|tool| 2 * tool.definition.byte_size());
        let sites = self.sites.split_off_parts(|site| site.library.byte_size());
        let questions = self.questions.split_off_parts(|question| question.subject.byte_size());
        let tools = tools.into_iter().map(|tools| Self { tools, ..Self::default() });
        let sites = sites.into_iter().map(|sites| Self { sites, ..Self::default() });
        let questions =
            questions.into_iter().map(|questions| Self { questions, ..Self::default() });
        tools.chain(sites).chain(questions).chain([self]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolView {
    pub name: String,
    pub origin: Origin,
    pub definition: Definition,
    /// The repaired MCP tool object, which is what a model should be given. `None` if withheld.
    pub mcp: Option<Json>,
    /// What applies to this tool; `None` while its site waits for approval.
    pub rule: Option<Rule>,
    /// Empty for a local server's tool, and for one that only a pin keeps listed.
    pub tabs: Vec<TabId>,
    pub problems: Vec<Problem>,
    /// The approved definition, if its description, a schema or a hint has changed since.
    pub changed_from: Option<Definition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SiteView {
    pub origin: Origin,
    /// What applies; `None` while it waits for approval.
    pub rule: Option<Rule>,
    pub tool_rules: std::collections::BTreeMap<String, Rule>,
    pub pinned: bool,
    pub chat_trusted: bool,
    pub control: bool,
    pub rejections: Vec<Finding>,
    pub library: SiteLibrary,
    pub recipes: Vec<RecipeSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TabView {
    pub id: TabId,
    pub handle: TabHandle,
    pub url: String,
    pub title: String,
    pub state: TabState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ControlView {
    pub is_stopped: bool,
    /// Those that have a grant, or an agent at work.
    pub tabs: Vec<ControlledTab>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ControlledTab {
    pub id: TabId,
    pub handle: TabHandle,
    pub title: String,
    /// The grant is this tab's alone.
    pub is_for_this_stay: bool,
    /// Who works in it, or has just done so.
    pub agent: Option<Caller>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HostStatus {
    #[default]
    Connecting,
    /// The host has answered a greeting.
    Connected { version: String, clients: Vec<String> },
    /// `fix` is a sentence; `command`, if any, is what it says to run.
    Down { reason: String, fix: String, command: Option<String> },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TabAccess {
    #[default]
    Ready,
    /// The page has no tool, and has had this uncaught error.
    Failed(String),
    /// The page loaded before Tabmux did, and may have found no `modelContext`.
    NeedsReload,
    /// Site access is narrowed: the toolbar button brings this tab in.
    NeedsClick,
    /// A page of the browser's own, where no extension runs.
    Restricted,
}
