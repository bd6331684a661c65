//! Calls in flight. Each enters through [`gate`] and leaves, exactly once, through [`ending`].

mod ending;
mod gate;
mod landing;
mod tab_choice;

use std::{collections::BTreeMap, rc::Rc};

use tabmux_protocol::{
    Json, Timestamp,
    call::{self, FailureKind, Operation, Update},
    log::{Excerpt, LogEntry, NetworkRequest, OperationKind},
    mask,
    panel::{Question, TabId},
    provider::{CallId, ConsoleLine, Navigation},
};
use tabmux_schema::Tool;

use self::landing::Landing;
use crate::{Asker, Client, Effect, Hub, ProviderId};

const KEPT_CONSOLE_LINES: usize = 200;
const KEPT_REQUESTS: usize = 200;
const KEPT_LINE_BYTES: usize = 4_000;
const RELAYED_UPDATES: u32 = 10_000;

#[derive(Default)]
pub struct Calls {
    open: BTreeMap<CallId, Call>,
    last_serial: u64,
}

struct Call {
    asker: Asker,
    /// As the caller named it.
    operation: Operation,
    named_tab: Option<String>,
    previous_tab: Option<String>,
    deadline: Timestamp,
    stage: Stage,
    /// The tab that it was sent to.
    tab: Option<TabId>,
    /// What the caller is told beside the outcome.
    notices: Vec<String>,
    entry: LogEntry,
    trace: Trace,
}

enum Stage {
    /// For a page that is loading, thawing or being reopened.
    Waiting,
    Asking {
        provider: ProviderId,
        question: Box<Question>,
    },
    Approved {
        provider: ProviderId,
    },
    Running(Running),
    /// Its page went away. A moment's wait lets the browser say why.
    Lost {
        since: Timestamp,
        url: String,
    },
    /// It has moved its page, and is held until the caller can be told where to.
    Landing(Landing),
}

struct Running {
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

/// What happened in the page while the call ran.
#[derive(Default)]
struct Trace {
    stack: Option<String>,
    console: Vec<ConsoleLine>,
    requests: Vec<(String, NetworkRequest)>,
    updates: u32,
}

impl Calls {
    pub fn tabs(&self) -> impl Iterator<Item = TabId> {
        self.open.values().filter_map(|call| call.tab)
    }

    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.open.values().filter_map(|call| match &call.stage {
            Stage::Asking { question, .. } => Some(&**question),
            _ => None,
        })
    }

    /// Only the provider that runs a call may speak of it.
    fn run_by(&mut self, provider: ProviderId, id: CallId) -> Option<&mut Call> {
        self.open.get_mut(&id).filter(|call| call.runner() == Some(provider))
    }

    fn matching(&self, matches: impl Fn(&Call) -> bool) -> Vec<CallId> {
        self.open.iter().filter(|(_, call)| matches(call)).map(|(id, _)| *id).collect()
    }

    pub fn note_console(&mut self, provider: ProviderId, id: CallId, line: ConsoleLine) {
        let Some(call) = self.run_by(provider, id) else { return };
        if call.trace.console.len() < KEPT_CONSOLE_LINES {
            call.trace.console.push(ConsoleLine { level: clip(line.level), text: clip(line.text) });
        }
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
                Stage::Landing(landing) if !is_owner && !same_document => {
                    landing.note_overtaking(provider)
                }
                _ => {}
            }
        }
    }

    pub fn note_arrival(&mut self, id: CallId, has_page: bool) {
        if let Some(Call { stage: Stage::Landing(landing), .. }) = self.open.get_mut(&id) {
            landing.note_arrival(has_page);
        }
    }

    pub fn note_request(&mut self, tab: TabId, key: String, mut request: NetworkRequest) {
        request.url = clip(mask::url(&request.url));
        for call in self.open.values_mut().filter(|call| call.tab == Some(tab)) {
            let requests = &mut call.trace.requests;
            match requests.iter().position(|(known, _)| *known == key) {
                Some(index) => requests[index].1 = request.clone(),
                None if request.status.is_none() && requests.len() < KEPT_REQUESTS => {
                    requests.push((key.clone(), request.clone()));
                }
                None => {}
            }
        }
    }
}

impl Call {
    fn runner(&self) -> Option<ProviderId> {
        match &self.stage {
            Stage::Running(running) => Some(running.provider),
            _ => None,
        }
    }
}

impl Hub {
    pub(crate) fn start_call(&mut self, client: Client, request: call::Call) {
        let call::Call { id, operation, tab, previous_tab, caller } = request;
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
            name: clip(operation.target().to_owned()),
            origin: String::new(),
            own_name: String::new(),
            arguments: operation.arguments().map(Excerpt::of).unwrap_or_default(),
            end: None,
        };
        let call = Call {
            asker: Asker { client, id },
            operation,
            named_tab: tab,
            previous_tab,
            notices: Vec::new(),
            deadline: self.now + self.call_timeout_ms(),
            stage: Stage::Waiting,
            tab: None,
            entry,
            trace: Trace::default(),
        };
        let id = self.ticket();
        self.calls.open.insert(id, call);
    }

    pub(crate) fn call_timeout_ms(&self) -> f64 {
        f64::from(self.settings.call_timeout_seconds) * 1_000.0
    }

    pub(crate) fn advance_calls(&mut self) {
        let landing = self.calls.matching(|call| matches!(call.stage, Stage::Landing(_)));
        self.advance_each_call();
        // Ending a landing may drop a frame that calls already visited run in or wait for.
        if landing.iter().any(|id| !self.calls.open.contains_key(id)) {
            self.advance_calls();
        }
    }

    fn advance_each_call(&mut self) {
        for id in self.calls.matching(|_| true) {
            let call = &self.calls.open[&id];
            if self.is_due(call.deadline) {
                self.time_out(id);
                continue;
            }
            match self.calls.open[&id].stage {
                Stage::Waiting | Stage::Approved { .. } => self.admit(id),
                Stage::Asking { provider, .. } => self.void_if_gone(id, provider),
                Stage::Running(_) => {}
                Stage::Lost { .. } => self.explain_loss(id),
                Stage::Landing(_) => self.land(id),
            }
        }
    }

    pub(crate) fn relay_update(&mut self, provider: ProviderId, id: CallId, update: Update) {
        let Some(call) = self.calls.run_by(provider, id) else { return };
        if call.trace.updates < RELAYED_UPDATES {
            call.trace.updates += 1;
            self.effects.push(Effect::Update(call.asker, update));
        }
    }

    pub(crate) fn cancel_calls(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        for id in self.calls.matching(|call| withdrawn(call.asker)) {
            self.cut_short(id, FailureKind::Cancelled, "The caller cancelled the call.");
        }
    }
}

fn clip(mut text: String) -> String {
    if text.len() > KEPT_LINE_BYTES {
        text = format!("{}…", &text[..text.floor_char_boundary(KEPT_LINE_BYTES)]);
    }
    text
}
