//! What a page says and does while a call runs, within limits.

use tabmux_protocol::{
    CallId, Json, TabId,
    call::{self, Update},
    limits::{CONSOLE_LINES, UPDATE_BYTES, UPDATES},
    log::NetworkRequest,
    mask,
    provider::ConsoleLine,
    stack,
};

use super::{Calls, clip};
use crate::{Effect, Hub, ProviderId};

const KEPT_REQUESTS: usize = 200;

#[derive(Default)]
pub struct Trace {
    /// By the caller, with a failure. The log has it in any case.
    is_wanted: bool,
    pub stack: Option<String>,
    pub console: Vec<ConsoleLine>,
    pub requests: Vec<(String, NetworkRequest)>,
    progress: Spent,
    logs: Spent,
}

impl Trace {
    pub fn new(is_wanted: bool) -> Self {
        Self { is_wanted, ..Self::default() }
    }

    /// The page's words are no longer the caller's to hear.
    pub fn withhold(&mut self) {
        self.is_wanted = false;
    }

    pub fn for_caller(&self) -> Option<Box<call::Trace>> {
        let says_anything = self.stack.is_some() || !self.console.is_empty();
        (self.is_wanted && says_anything).then(|| {
            Box::new(call::Trace { stack: self.stack.clone(), console: self.console.clone() })
        })
    }
}

#[derive(Default)]
struct Spent {
    count: usize,
    bytes: usize,
}

impl Spent {
    fn is_over(&self) -> bool {
        self.count > UPDATES || self.bytes > UPDATE_BYTES
    }
}

impl Calls {
    pub fn note_console(&mut self, provider: ProviderId, id: CallId, line: ConsoleLine) {
        let Some(call) = self.run_by(provider, id) else { return };
        if call.trace.console.len() < CONSOLE_LINES {
            let text = stack::of_page(&clip(&line.text));
            call.trace.console.push(ConsoleLine { level: clip(&line.level), text });
        }
    }

    pub fn note_request(&mut self, tab: TabId, key: String, mut request: NetworkRequest) {
        request.url = clip(&mask::url(&clip(&request.url)));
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

impl Hub {
    pub(crate) fn relay_update(&mut self, provider: ProviderId, id: CallId, update: Update) {
        let Some(call) = self.calls.run_by(provider, id) else { return };
        let is_log = match update {
            Update::Log { .. } => true,
            Update::Progress { .. } => false,
            Update::Waiting(_) => return,
        };
        let spent = if is_log { &mut call.trace.logs } else { &mut call.trace.progress };
        if spent.is_over() {
            return;
        }
        *spent = Spent { count: spent.count + 1, bytes: spent.bytes + update.byte_size() };
        let update = match (spent.is_over(), is_log) {
            (false, _) => update,
            (true, false) => return,
            (true, true) => {
                let text = format!(
                    "Further log messages of this call are left out: the limit is {UPDATES} or {} MB.",
                    UPDATE_BYTES >> 20
                );
                Update::Log { level: "warning".into(), data: Json::of(&text) }
            }
        };
        self.effects.push(Effect::Update(call.asker, update));
    }
}
