//! What goes into the hub, and what comes out.

use serde::{Deserialize, Serialize};
use tabmux_protocol::{
    Json, Timestamp,
    call::{Call, Reply, RequestId, Update},
    catalog::CatalogChange,
    log::{LogEntry, NetworkRequest},
    panel::{QuestionId, SiteEdit, TabId, ViewChange},
    provider::{CallId, Order, Report},
    site::{Backup, Rule, Settings, SiteRecord},
    tool::Definition,
};

/// From [`crate::Hub::ticket`].
pub type Ticket = u32;
pub type ProviderId = Ticket;

/// A link on which calls come in. A link that reconnects is a new client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    Host(Ticket),
    Panel(Ticket),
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
    /// Not shared until [`Event::ServerShared`] says so.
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
pub struct Sleeper {
    pub tab: TabInfo,
    pub origin: String,
    pub top: bool,
    pub tools: Vec<Definition>,
}

#[derive(Clone, Debug)]
pub enum Event {
    ProviderOpened {
        id: ProviderId,
        origin: String,
        place: Place,
    },
    Report(ProviderId, Report),
    ProviderClosed(ProviderId),
    /// Whether clients outside the browser get this local server's tools.
    ServerShared {
        origin: String,
        shared: bool,
    },
    SleeperRecalled(Sleeper),
    TabUpdated(TabInfo),
    /// The outcome of [`Effect::Inspect`], with its `revision`.
    TabInspected {
        info: TabInfo,
        revision: u64,
    },
    TabFocused(TabId),
    TabClosed(TabId),
    TabReplaced {
        old: TabId,
        new: TabId,
    },
    /// The outcome of [`Effect::CheckArrival`].
    ArrivalChecked {
        call: CallId,
        has_page: bool,
    },
    /// The outcome of [`Effect::OpenTab`].
    TabOpened(Ticket, Result<TabInfo, String>),
    /// A request of the tab began or ended; `key` is the same for both.
    Network {
        tab: TabId,
        key: String,
        request: NetworkRequest,
    },
    ClientJoined(Client),
    ClientLeft(Client),
    Call(Client, Call),
    Request(Asker, Request),
    Cancel(Asker),
}

/// Origins and URLs here are as the browser writes them.
#[derive(Clone, Debug)]
pub enum Request {
    Sites,
    /// A rule from an untrusted CLI: loosening needs the user's click.
    ProposeRule {
        origin: String,
        rule: Rule,
    },
    EditSite {
        origin: String,
        edit: SiteEdit,
    },
    OpenPage {
        url: String,
    },
    Lint {
        origin: Option<String>,
    },
    ProbePages,
    Decide {
        question: QuestionId,
        yes: bool,
    },
    SetSettings(Settings),
    Export,
    Import(Backup),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Order(ProviderId, Order),
    Reply(Client, Reply),
    Update(Asker, Update),
    Answer(Asker, Result<Json, String>),
    /// For the host on this link.
    Catalog(Ticket, CatalogChange),
    /// For the panel on this link.
    View(Ticket, Box<ViewChange>),
    Log(Box<LogEntry>),
    /// Store this, and only then answer the asker.
    Save(Changes, Option<Asker>),
    /// Keep these for the next worker, in place of the last list.
    Remember(Vec<Sleeper>),
    /// Whether any question now waits for the user.
    Asking(bool),
    Badge {
        tab: TabId,
        tools: usize,
        awaits_approval: bool,
    },
    /// Answer with [`Event::TabInspected`] or [`Event::TabClosed`].
    Inspect {
        tab: TabId,
        revision: u64,
    },
    /// Activate a frozen tab, then give the focus back.
    Thaw(TabId),
    Reload(TabId),
    /// Find out whether the tab shows a page, or the browser's message that it could load none.
    CheckArrival {
        call: CallId,
        tab: TabId,
    },
    /// Open a tab in the background.
    OpenTab {
        ticket: Ticket,
        url: String,
        container: Option<String>,
    },
    CloseTab(TabId),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub settings: Option<Settings>,
    pub sites: Vec<SiteRecord>,
    pub forgotten: Vec<String>,
}
