//! Calls in flight. Each enters through [`admission`] and leaves, exactly once, through [`ending`].

mod admission;
mod arrival;
mod asking;
mod ending;
mod open_page;
mod placing;
mod propose_script;
mod refusals;
mod request_access;
mod save_tool;
mod stalls;
mod steps;
mod tab_choice;
mod trace;

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use tabmux_protocol::{
    CallId, Json, Origin, QuestionId, Scope, TabHandle, TabId, Timestamp,
    call::{self, Caller, Failure, FailureKind, Label, Operation, Update, Wait},
    control::Upload,
    log::{Excerpt, LogEntry, OperationKind},
    provider::Navigation,
    text::{self, shortened},
};
use tabmux_schema::Tool;
use tabmux_toolset::control::{PAGE_ACT, SAVE_TOOL};

pub use self::stalls::Stalls;
use self::{admission::Checked, arrival::AwaitedArrival, trace::Trace};
use crate::{
    Asker, Client, Effect, Hub, Permit, ProviderId,
    access::{Action, Party},
    questions::Consent,
};

const KEPT_LINE_BYTES: usize = 4_000;
const CLIENT_NAME_CHARS: usize = 80;

#[derive(Default)]
pub struct Calls {
    open: BTreeMap<CallId, Call>,
    last_id: CallId,
    last_serial: u64,
}

struct Call {
    asker: Asker,
    /// As the caller named it.
    operation: Operation,
    scope: Scope,
    files: Vec<Upload>,
    room: Option<usize>,
    named_tab: Option<TabHandle>,
    previous_tab: Option<TabHandle>,
    deadline: Timestamp,
    stage: Stage,
    /// As its caller was last told.
    wait: Option<Wait>,
    /// How often its local server had failed when this call had it tried again.
    retried_after: Option<u32>,
    /// What it was last judged on, to judge it again when a rule changes.
    target: Option<Target>,
    checked: Option<Checked>,
    /// The tab that it was sent to.
    tab: Option<TabId>,
    /// What the caller is told beside the outcome.
    notices: Vec<String>,
    /// Logged in place of the caller's failure.
    cause_for_user: Option<Failure>,
    sources: BTreeSet<Origin>,
    entry: LogEntry,
    trace: Trace,
}

#[derive(Clone)]
struct Target {
    origin: Origin,
    kind: TargetKind,
}

#[derive(Clone)]
enum TargetKind {
    Tool(Rc<Tool>),
    Recipe(Rc<Tool>),
    Library,
    Page,
}

impl Target {
    fn tool(&self) -> Option<&Rc<Tool>> {
        match &self.kind {
            TargetKind::Tool(tool) | TargetKind::Recipe(tool) => Some(tool),
            TargetKind::Library | TargetKind::Page => None,
        }
    }

    fn action(&self) -> Action<'_> {
        match &self.kind {
            TargetKind::Tool(tool) => Action::CallTool(tool),
            TargetKind::Recipe(tool) => Action::RunRecipe(tool),
            TargetKind::Library => Action::UseLibrary,
            TargetKind::Page => Action::OpenPage,
        }
    }
}

enum Stage {
    /// For a page that is loading, thawing or being reopened.
    Waiting,
    /// There is no provider for a page that is yet to be opened.
    Asking {
        provider: Option<ProviderId>,
        question: QuestionId,
    },
    Approved {
        provider: Option<ProviderId>,
        consent: Consent,
    },
    /// It opens a page, whose tab is on the way.
    Opening,
    Running(Running),
    /// Its page went away. A moment's wait lets the browser say why.
    Lost {
        since: Timestamp,
        url: String,
    },
    /// It has moved its page, and is held until the caller can be told where to.
    Navigating(AwaitedArrival),
    Proposing(propose_script::Proposing),
    Placing(Box<placing::Placing>),
    /// It is one of page control, or a recipe's.
    Working(Box<steps::Work>),
    Saving(save_tool::Saving),
    Requesting(Box<request_access::Requesting>),
}

struct Running {
    permit: Permit,
    provider: ProviderId,
    tool: Option<Rc<Tool>>,
    /// The provider's, when the call was sent.
    revision: u32,
    moved: Option<Move>,
    /// Its document began to go, which cuts off requests that a server may still carry out.
    interrupted: bool,
}

/// What a call has done to its page.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Move {
    SameDocument,
    /// It may be what began the navigation to a new document.
    Suspected,
    NewDocument,
}

struct Finished {
    result: Json,
    is_error: bool,
}

impl Calls {
    pub fn tabs(&self) -> impl Iterator<Item = TabId> {
        self.open.values().filter_map(|call| call.tab)
    }

    pub fn party_of(&self, id: CallId) -> Option<Party<'_>> {
        self.open.get(&id).map(Call::party)
    }

    pub fn fresh_id(&mut self) -> CallId {
        self.last_id.advance()
    }

    /// Only the provider that runs a call may speak of it.
    fn run_by(&mut self, provider: ProviderId, id: CallId) -> Option<&mut Call> {
        self.open.get_mut(&id).filter(|call| call.runner() == Some(provider))
    }

    fn matching(&self, matches: impl Fn(&Call) -> bool) -> Vec<CallId> {
        self.open.iter().filter(|(_, call)| matches(call)).map(|(id, _)| *id).collect()
    }

    pub fn note_navigation(&mut self, provider: ProviderId, navigation: Navigation) {
        let Navigation { call: owner, guessed, ended, same_document } = navigation;
        let moved = Some(match (same_document, guessed) {
            (true, _) => Move::SameDocument,
            (_, true) => Move::Suspected,
            _ => Move::NewDocument,
        });
        for (id, call) in self.open.iter_mut().filter(|(_, call)| call.tab.is_some()) {
            let is_owner = owner == Some(*id);
            match &mut call.stage {
                Stage::Running(running) if running.provider == provider => {
                    running.interrupted |= !(same_document || is_owner && ended);
                    if is_owner && moved > running.moved {
                        running.moved = moved;
                    } else if !is_owner
                        && !same_document
                        && running.moved == Some(Move::NewDocument)
                    {
                        // Its own navigation is abandoned, perhaps before the server heard of it.
                        running.moved = Some(Move::Suspected);
                    }
                }
                Stage::Navigating(awaited) if !is_owner && !same_document => {
                    awaited.note_overtaking(provider)
                }
                _ => {}
            }
        }
    }

    pub fn note_arrival(&mut self, id: CallId, has_page: bool) {
        if let Some(Call { stage: Stage::Navigating(awaited), .. }) = self.open.get_mut(&id) {
            awaited.note_arrival(has_page);
        }
    }
}

impl Call {
    fn party(&self) -> Party<'_> {
        Party { client: self.asker.client, scope: &self.scope }
    }

    /// The call has touched a page or server of the permit's site.
    fn note_source(&mut self, permit: &Permit) {
        if matches!(self.asker.client, Client::Chat(_)) {
            self.sources.insert(permit.origin().clone());
        }
    }

    fn question(&self) -> Option<QuestionId> {
        match &self.stage {
            Stage::Asking { question, .. } => Some(*question),
            Stage::Proposing(proposing) => proposing.question(),
            Stage::Working(work) => work.question(),
            Stage::Saving(saving) => saving.question,
            Stage::Requesting(requesting) => requesting.question,
            _ => None,
        }
    }

    fn runner(&self) -> Option<ProviderId> {
        match &self.stage {
            Stage::Running(running) => Some(running.provider),
            _ => None,
        }
    }
}

impl Hub {
    #[inline(never)]
    pub(crate) fn start_call(&mut self, client: Client, request: call::Call) {
        let call::Call { id, operation, tab, previous_tab, caller, scope, files, room, traced } =
            request;
        let caller = match (client, caller) {
            (Client::Panel(_), _) => Caller::Panel,
            (Client::Chat(_), _) => Caller::Chat,
            (Client::Host(_), Label::Client(name)) => {
                Caller::Client(shortened(&name, CLIENT_NAME_CHARS))
            }
            (Client::Host(_), Label::Unnamed) => Caller::Client("unnamed program".into()),
        };
        // Taken from the clock, so that it rises across workers with nothing stored.
        self.calls.last_serial = (self.calls.last_serial + 1).max(self.now as u64 * 1_000);
        let entry = LogEntry {
            serial: self.calls.last_serial,
            started: self.now,
            caller,
            kind: match operation {
                Operation::CallTool { .. } => OperationKind::Tool,
                Operation::GetPrompt { .. } => OperationKind::Prompt,
                Operation::ReadResource { .. } => OperationKind::Resource,
            },
            name: clip(operation.target()),
            origin: Origin::default(),
            own_name: String::new(),
            // Steps may type a password, so they are logged in words alone.
            arguments: (operation
                .arguments()
                .filter(|_| ![PAGE_ACT, SAVE_TOOL].contains(&operation.target())))
            .map(Excerpt::of)
            .unwrap_or_default(),
            end: None,
        };
        let call = Call {
            asker: Asker { client, id },
            operation,
            scope,
            files,
            room,
            target: None,
            checked: None,
            named_tab: tab,
            previous_tab,
            notices: Vec::new(),
            deadline: self.now + self.call_timeout_ms(),
            stage: Stage::Waiting,
            wait: None,
            retried_after: None,
            tab: None,
            cause_for_user: None,
            sources: BTreeSet::new(),
            entry,
            trace: Trace::new(traced || matches!(client, Client::Panel(_))),
        };
        let id = self.calls.fresh_id();
        self.calls.open.insert(id, call);
    }

    pub(crate) fn call_timeout_ms(&self) -> f64 {
        f64::from(self.settings.call_timeout_seconds) * 1_000.0
    }

    pub(crate) fn advance_calls(&mut self) {
        let awaited = self.calls.matching(|call| matches!(call.stage, Stage::Navigating(_)));
        self.advance_each_call();
        // Ending a call that navigated may drop a frame that calls already visited run in or wait for.
        if awaited.iter().any(|id| !self.calls.open.contains_key(id)) {
            self.advance_calls();
        }
    }

    fn advance_each_call(&mut self) {
        for id in self.calls.matching(|_| true) {
            let Some(call) = self.calls.open.get(&id) else { continue };
            // The time that the user takes is the question's to limit.
            if call.question().is_none() && self.is_due(call.deadline) {
                self.time_out(id);
                continue;
            }
            match self.calls.open[&id].stage {
                Stage::Waiting | Stage::Approved { .. } => self.admit(id),
                Stage::Asking { provider, .. } => self.void_if_gone(id, provider),
                Stage::Placing(_) => self.advance_placing(id),
                Stage::Working(_) => self.advance_work(id),
                Stage::Saving(_) => {}
                Stage::Opening | Stage::Running(_) | Stage::Requesting(_) => {}
                Stage::Proposing(_) => self.void_if_forbidden(id),
                Stage::Lost { .. } => self.explain_loss(id),
                Stage::Navigating(_) => self.await_arrival(id),
            }
            self.tell_of_wait(id);
        }
    }

    /// An MCP client gives up on a call that stays silent.
    fn tell_of_wait(&mut self, id: CallId) {
        let Some(call) = self.calls.open.get_mut(&id) else { return };
        let wait = match call.stage {
            _ if call.question().is_some() => Some(Wait::ForUser),
            Stage::Waiting | Stage::Approved { .. } | Stage::Opening | Stage::Placing(_) => {
                Some(Wait::ForPage)
            }
            _ => None,
        };
        if wait != call.wait && matches!(call.asker.client, Client::Host(_)) {
            call.wait = wait;
            self.effects.push(Effect::Update(call.asker, Update::Waiting(wait)));
        }
    }

    pub(crate) fn cancel_calls(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        for id in self.calls.matching(|call| withdrawn(call.asker)) {
            self.cut_short(id, FailureKind::Cancelled, "The caller cancelled the call.");
        }
    }
}

fn clip(text: &str) -> String {
    text::clip(text, KEPT_LINE_BYTES)
}
