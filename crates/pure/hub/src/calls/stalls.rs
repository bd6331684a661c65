//! Pages that fall silent during a call. A dialog, a debugger or a busy script blocks a page's one
//! thread, so it cannot even hear that the call was cancelled.

use std::collections::BTreeMap;

use tabmux_protocol::{
    CallId, Json, Timestamp,
    call::{Failure, FailureKind, UNKNOWN, Update},
    catalog::TabState,
    provider::Order,
};

use super::{Call, Stage};
use crate::{Client, Effect, Hub, ProviderId, Touch, provider::Provider};

const PING_AT_SECOND: u32 = 1;
const BLOCKED_AT_SECOND: u32 = 3;
const GIVE_UP_AT_SECOND: u32 = 10;
const BLOCKED: &str = "The page is blocked, perhaps by a dialog or a debugger";

#[derive(Default)]
pub struct Stalls(BTreeMap<ProviderId, Silence>);

/// Counted in ticks, so that a suspended machine does not look like a blocked page.
#[derive(Clone, Copy)]
struct Silence {
    seconds: u32,
    ticked_at: Timestamp,
}

impl Stalls {
    fn seconds(&self, page: ProviderId) -> u32 {
        self.0.get(&page).map_or(0, |silence| silence.seconds)
    }

    pub fn is_blocked(&self, page: ProviderId) -> bool {
        self.seconds(page) >= BLOCKED_AT_SECOND
    }

    /// Whether a new call may be sent. Once sent, it could run after its caller has given up.
    pub(super) fn admits(&self, page: ProviderId) -> Result<bool, Failure> {
        if self.seconds(page) < GIVE_UP_AT_SECOND {
            return Ok(!self.is_blocked(page));
        }
        let message = format!("{BLOCKED}. The call did not run. Ask the user to look at its tab.");
        Err(Failure::new(FailureKind::Unavailable, message))
    }
}

impl Call {
    /// The user may be stepping through the tool in a debugger.
    fn outwaits_a_block(&self) -> bool {
        matches!(self.asker.client, Client::Panel(_))
    }
}

impl Hub {
    /// Gives the moment after which the page must not start the call.
    pub(super) fn watch_for_stall(&mut self, id: CallId, page: ProviderId) -> Timestamp {
        let call = &self.calls.open[&id];
        let (deadline, outwaits) = (call.deadline, call.outwaits_a_block());
        if self.registry.get(page).and_then(Provider::frame).is_none() {
            return deadline;
        }
        let fresh = Silence { seconds: 0, ticked_at: self.now };
        let ticked_at = self.stalls.0.entry(page).or_insert(fresh).ticked_at;
        self.is_due(ticked_at + 1_000.0);
        let gives_up = self.now + f64::from(GIVE_UP_AT_SECOND) * 1_000.0;
        if outwaits { deadline } else { deadline.min(gives_up) }
    }

    pub(crate) fn note_heard(&mut self, page: ProviderId) {
        if self.stalls.is_blocked(page) {
            self.show_state_of(page);
        }
        self.stalls
            .0
            .entry(page)
            .and_modify(|it| *it = Silence { seconds: 0, ticked_at: self.now });
    }

    fn show_state_of(&mut self, page: ProviderId) {
        let tab = self.registry.get(page).and_then(Provider::tab);
        self.registry.stale.tabs.extend(tab);
    }

    pub(crate) fn count_silences(&mut self) {
        for (page, Silence { seconds, ticked_at }) in self.stalls.0.clone() {
            if !self.registry.get(page).is_some_and(Provider::is_connected) {
                self.stalls.0.remove(&page);
            } else if seconds < GIVE_UP_AT_SECOND && self.is_due(ticked_at + 1_000.0) {
                self.tick(page, seconds + 1);
            }
        }
    }

    fn tick(&mut self, page: ProviderId, seconds: u32) {
        let calls = self.calls.matching(|call| call.runner() == Some(page));
        if seconds == PING_AT_SECOND && calls.is_empty() {
            self.stalls.0.remove(&page);
            return;
        }
        let tab = self.registry.get(page).and_then(Provider::tab).and_then(|it| self.tabs.get(&it));
        let is_frozen = tab.is_some_and(|tab| self.tab_state(tab) == TabState::Frozen);
        let seconds = if is_frozen { 0 } else { seconds };
        self.stalls.0.insert(page, Silence { seconds, ticked_at: self.now });
        self.is_due(self.now + 1_000.0);
        match seconds {
            PING_AT_SECOND => {
                if let Stage::Running(running) = &self.calls.open[&calls[0]].stage {
                    let permit = running.permit.clone();
                    let ping = Touch::Order(page, Order::Ping(self.calls.fresh_id()));
                    self.effects.push(Effect::Touch(permit, ping));
                }
            }
            BLOCKED_AT_SECOND => {
                self.show_state_of(page);
                for id in calls {
                    let data = Json::of(&format!("{BLOCKED}."));
                    self.relay_update(page, id, Update::Log { level: "warning".into(), data });
                }
            }
            GIVE_UP_AT_SECOND => {
                for id in calls {
                    if !self.calls.open[&id].outwaits_a_block() {
                        self.end_blocked(id);
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn end_blocked(&mut self, id: CallId) {
        let message = format!(
            "{BLOCKED}. The tool cannot be stopped, and may yet act when the page goes on: ask the \
             user to look at its tab. {UNKNOWN}"
        );
        self.fail(id, FailureKind::OutcomeUnknown, &message);
    }
}
