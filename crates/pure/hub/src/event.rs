//! What goes into the hub, and what comes out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tabmux_control::{Fault, Primitive, journal::Download};
use tabmux_protocol::{
    CallId, DocumentId, Json, Origin, QuestionId, RequestId, ServerKey, TabId, Timestamp,
    call::{Call, Reply, Update},
    catalog::CatalogChange,
    chat::Confirmation,
    control::Happening,
    log::{LogEntry, NetworkRequest},
    panel::{Rules, SiteEdit, ViewChange},
    provider::{Order, Report},
    question::Decision,
    recipe::{RecipeRequest, StoredRecipe},
    script::{Listing, Review, ScriptReach},
    server::ServersStatus,
    site::{Backup, Rule, Settings, SiteRecord},
    tool::Definition,
};

use crate::{Installer, Permit, ScriptEvent};

/// One connection to the worker. What connects again gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProviderId {
    /// The hub lists its tools from memory: it is a pin, or a frame that sleeps.
    Remembered(u32),
    Connected(LinkId),
}

/// A tab that the hub is opening.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VisitId(pub u32);

/// The link that a call or request came by. It alone says who the caller is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    /// Any program on this machine: MCP clients and commands.
    Host(LinkId),
    /// The user.
    Panel(LinkId),
    /// The chat's model.
    Chat(LinkId),
}

impl Client {
    pub fn link(self) -> LinkId {
        let (Self::Host(link) | Self::Panel(link) | Self::Chat(link)) = self;
        link
    }
}

/// Who waits for a reply or an answer, and under which id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Asker {
    pub client: Client,
    pub id: RequestId,
}

#[derive(Clone, Debug)]
pub enum Place {
    Frame {
        tab: TabInfo,
        top: bool,
        document: Option<String>,
    },
    /// Tools that the extension itself offers for a site.
    Extension,
    /// Not shared until [`Event::Servers`] says so.
    Server,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TabInfo {
    pub id: TabId,
    /// Empty where the extension has no access.
    pub url: String,
    pub title: String,
    pub loading: bool,
    pub discarded: bool,
    pub frozen: bool,
    pub active: bool,
    pub last_accessed: Timestamp,
    /// Its Firefox container, which has cookies of its own. `None` for the default one.
    pub container: Option<String>,
}

/// The tools of a frozen or discarded frame, which cannot announce them to a new worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SleepingFrame {
    pub tab: TabInfo,
    pub origin: Origin,
    pub top: bool,
    pub tools: Vec<Definition>,
}

/// The first uncaught error of a page that has no tool.
#[derive(Clone, Debug)]
pub struct PageError {
    pub url: String,
    pub text: String,
}

/// Ties an answer to the one thing that a call of page control waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    pub call: CallId,
    pub serial: u32,
}

/// A tab by the browser's own records, with no page touched.
#[derive(Clone, Debug)]
pub struct Survey {
    pub tab: TabInfo,
    pub frames: Vec<SurveyedFrame>,
    pub is_navigating: bool,
}

#[derive(Clone, Debug)]
pub struct SurveyedFrame {
    pub document: DocumentId,
    pub parent: Option<DocumentId>,
    pub url: String,
    pub has_failed: bool,
}

/// What page control must not forget when the worker stops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ControlMemory {
    pub stays: BTreeMap<TabId, Origin>,
    pub refusals: BTreeMap<Origin, Timestamp>,
    pub next_refs: BTreeMap<TabId, u32>,
    pub own_tabs: BTreeMap<Origin, OwnTab>,
}

/// The background tab in which a site's recipes run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnTab {
    pub tab: TabId,
    pub used_at: Timestamp,
    pub last_run: LastRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LastRun {
    Succeeded,
    Failed,
    /// Its page may hang or show a dialog, so the tab is replaced.
    Unfinished,
}

#[derive(Clone, Debug)]
pub enum RecipeEvent {
    /// Until they are `Loaded`, no agent gets a list, and no name is called unknown.
    Loading,
    Loaded(Vec<StoredRecipe>),
    Request(Asker, RecipeRequest),
    /// The outcome of [`Effect::SaveRecipes`].
    Saved(AfterSaving, Result<(), String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum AfterSaving {
    Answer(Asker, Json),
    EndCall(CallId),
}

#[derive(Clone, Debug)]
pub enum ControlEvent {
    Recalled {
        memory: ControlMemory,
        is_stopped: bool,
    },
    /// The outcome of [`Effect::ListTabs`].
    TabsListed(Vec<TabInfo>),
    /// `None` if there is no such tab.
    Surveyed(Ticket, Option<Survey>),
    Performed(Ticket, Result<Json, Fault>),
    /// In the tab's document at this URL.
    Happened(TabId, String, Happening),
    Popup {
        opener: TabId,
        /// Of the frame that opened it.
        from: String,
        tab: TabId,
        url: String,
    },
    Download(Download),
    /// In the browser's debugging bar.
    Stopped,
}

#[derive(Clone, Debug)]
pub enum Event {
    Control(ControlEvent),
    Recipes(RecipeEvent),
    Script(ScriptEvent),
    ProviderOpened {
        id: ProviderId,
        origin: Origin,
        place: Place,
    },
    Report(ProviderId, Report),
    ProviderClosed(ProviderId),
    Servers(ServersStatus),
    SleepingFrameRecalled(SleepingFrame),
    TabUpdated(TabInfo),
    /// The outcome of [`Effect::Inspect`], with its `revision`.
    TabInspected {
        info: TabInfo,
        revision: u64,
    },
    /// A frame has begun to use WebMCP, and can say no more until it has the page scripts.
    ScriptsAsked(TabId),
    /// Follows each [`Self::ScriptsAsked`].
    ScriptsGiven(TabId),
    TabFocused(TabId),
    TabClosed(TabId),
    TabReplaced {
        old: TabId,
        new: TabId,
    },
    /// The outcome of [`Touch::CheckArrival`].
    ArrivalChecked {
        call: CallId,
        has_page: bool,
    },
    /// The outcome of [`Touch::ReadPageError`].
    PageErrorRead(CallId, TabId, Option<PageError>),
    /// The outcome of [`Touch::OpenTab`].
    TabOpened(VisitId, Result<TabInfo, String>),
    /// A request of the tab began or ended; `key` is the same for both.
    Network {
        tab: TabId,
        key: String,
        request: NetworkRequest,
    },
    HostJoined {
        link: LinkId,
        trust_cli: bool,
    },
    ChatJoined(LinkId),
    PanelJoined {
        link: LinkId,
        /// It is shown as a tab, which tools often push into the background.
        is_tab: bool,
    },
    /// Whether the panel is out of sight, as in a minimised window.
    PanelHidden(LinkId, bool),
    ClientLeft(Client),
    /// By the user.
    QuestionWindowClosed,
    Call(Client, Call),
    /// From the host on this link.
    CommandRequest(LinkId, RequestId, CommandRequest),
    /// From the panel on this link.
    UserRequest(LinkId, RequestId, UserRequest),
    Cancel(Asker),
}

#[derive(Clone, Debug)]
pub enum CommandRequest {
    Sites,
    SetRule { origin: Origin, tool: Option<String>, rule: Rule },
    SetControl { origin: Origin, on: bool },
    Lint { origin: Option<Origin>, tabs: Vec<TabInfo> },
    ProbePages,
    AddScript { review: Box<Review>, reach: ScriptReach },
    ListScripts(Listing),
}

#[derive(Clone, Debug)]
pub enum UserRequest {
    EditSite { origin: Origin, edit: SiteEdit },
    Decide { question: QuestionId, decision: Decision },
    ControlTab { tab: TabId, origin: Origin, on: bool },
    StopControl(bool),
    SetSettings(Settings),
    Export,
    Import(Backup),
    Rules(Vec<Origin>),
    RestoreRules(Rules),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Touch(Permit, Touch),
    /// The call is over for its caller, so its provider may stop.
    Cancel(ProviderId, CallId),
    Reply(Client, Reply),
    Update(Asker, Update),
    Answer(Asker, Result<Json, String>),
    /// For a host or a chat.
    Catalog(Client, CatalogChange),
    /// For the panel on this link.
    View(LinkId, Box<ViewChange>),
    /// The chat that made this call is to ask the user.
    Confirm(Asker, Confirmation),
    OpenQuestionWindow {
        large: bool,
    },
    CloseQuestionWindow,
    Log(Box<LogEntry>),
    /// Store this, and only then answer the asker.
    Save(Changes, Option<Asker>),
    SaveRecipes(Changes, AfterSaving),
    /// Keep these for the next worker, in place of the last list.
    Remember(Vec<SleepingFrame>),
    Badge {
        tab: TabId,
        tools: usize,
        awaits_approval: bool,
        is_agent_at_work: bool,
    },
    /// The titles of the tabs that agents work in.
    ShowWork(Vec<String>),
    /// Answer with [`ScriptEvent::Examined`].
    ExamineScript(CallId, String),
    ListTabs,
    Survey(Ticket, TabId),
    /// Stop following the tab, and detach from it.
    Release(TabId),
    KeepControl(ControlMemory),
    /// Answer with [`Event::TabInspected`] or [`Event::TabClosed`].
    Inspect {
        tab: TabId,
        revision: u64,
    },
}

/// All that reaches into a page, a tab or a local server.
#[derive(Clone, Debug, PartialEq)]
pub enum Touch {
    Order(ProviderId, Order),
    RetryServer(ServerKey),
    /// Activate a frozen tab, then give the focus back.
    Thaw(TabId),
    Reload(TabId),
    /// Find out whether the tab shows a page, or the browser's message that it could load none.
    CheckArrival {
        call: CallId,
        tab: TabId,
    },
    ReadPageError(CallId, TabId),
    /// Open a tab in the background.
    OpenTab {
        visit: VisitId,
        url: String,
        container: Option<String>,
    },
    CloseTab(TabId),
    Control(Box<Errand>),
    /// Answer with [`ScriptEvent::Installed`].
    InstallScript {
        installer: Installer,
        review: Box<Review>,
        trusts_saves: bool,
    },
}

/// One primitive of page control, for one document.
#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    pub ticket: Ticket,
    pub tab: TabId,
    pub document: DocumentId,
    pub next_ref: u32,
    pub deadline: Timestamp,
    pub primitive: Primitive,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub is_control_stopped: Option<bool>,
    pub settings: Option<Settings>,
    pub sites: Vec<SiteRecord>,
    pub forgotten: Vec<Origin>,
    /// By key. `None` deletes.
    pub recipes: BTreeMap<String, Option<StoredRecipe>>,
}
