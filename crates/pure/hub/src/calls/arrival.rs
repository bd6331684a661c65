//! A call that has moved its page is held until its caller can be told where to.

use tabmux_protocol::{CallId, Timestamp, call::Failure};

use super::{Call, Finished, Move, Stage, ending::unknown};
use crate::{Effect, Hub, Permit, ProviderId, Touch, provider::Provider};

/// How long a page that a tool navigated to may take, once loaded, to show that it has tools.
const ARRIVAL_GRACE_MS: f64 = 300.0;
const ARRIVAL_LIMIT_MS: f64 = 4_000.0;
const ROUTE_CHANGE_LIMIT_MS: f64 = 1_000.0;

pub struct AwaitedArrival {
    permit: Permit,
    /// The document that has yet to go, for a navigation to a new one.
    leaving: Option<ProviderId>,
    since: Timestamp,
    limit: Timestamp,
    outcome: Result<Finished, Failure>,
    /// The tool gave no result, so all that speaks for its success is that its navigation arrives.
    rests_on_arrival: bool,
    arrival: Arrival,
}

#[derive(PartialEq)]
enum Arrival {
    Unchecked,
    Checking,
    Arrived,
    /// With the reason.
    Doubtful(&'static str),
}

impl AwaitedArrival {
    pub(super) fn new(
        permit: Permit,
        moved: Move,
        leaving: ProviderId,
        outcome: Result<Finished, Failure>,
        has_result: bool,
        now: Timestamp,
    ) -> Self {
        let (leaving, limit) = match moved {
            Move::SameDocument => (None, ROUTE_CHANGE_LIMIT_MS),
            Move::Suspected | Move::NewDocument => (Some(leaving), ARRIVAL_LIMIT_MS),
        };
        let rests_on_arrival = !has_result && leaving.is_some() && outcome.is_ok();
        Self {
            permit,
            leaving,
            since: now,
            limit: now + limit,
            outcome,
            rests_on_arrival,
            arrival: Arrival::Unchecked,
        }
    }

    /// This provider has begun a navigation that is not this call's.
    pub(super) fn note_overtaking(&mut self, provider: ProviderId) {
        if self.leaving == Some(provider) {
            self.arrival =
                Arrival::Doubtful("Another navigation replaced the one that the tool began.");
        }
    }

    pub(super) fn note_arrival(&mut self, has_page: bool) {
        let failed = "The tool began a navigation, but the browser got no page for it.";
        self.arrival = if has_page { Arrival::Arrived } else { Arrival::Doubtful(failed) };
    }
}

impl Hub {
    pub(super) fn await_arrival(&mut self, id: CallId) {
        let Some(Call { stage: Stage::Navigating(awaited), tab: Some(tab), .. }) =
            self.calls.open.get_mut(&id)
        else {
            return;
        };
        let tab = *tab;
        let is_gone =
            |old: &mut ProviderId| !self.registry.get(*old).is_some_and(Provider::is_connected);
        if awaited.leaving.take_if(is_gone).is_some() {
            awaited.since = self.now;
        }
        let (has_left, since, limit) = (awaited.leaving.is_none(), awaited.since, awaited.limit);
        let settles_at = self.settles_at(tab, since, ARRIVAL_GRACE_MS).filter(|_| has_left);
        let is_settled = settles_at.is_some_and(|moment| self.is_due(moment));
        if self.is_due(limit) || (is_settled && self.knows_arrival(id)) {
            self.end_navigated(id);
        }
    }

    /// If it does not, and that matters, it asks the browser.
    fn knows_arrival(&mut self, id: CallId) -> bool {
        let tab = self.calls.open[&id].tab;
        let open_tab = tab.filter(|tab| self.tabs.contains_key(tab) && !self.has_live_tools(*tab));
        let (Some(tab), Some(Call { stage: Stage::Navigating(awaited), .. })) =
            (open_tab, self.calls.open.get_mut(&id))
        else {
            return true;
        };
        if awaited.rests_on_arrival && awaited.arrival == Arrival::Unchecked {
            awaited.arrival = Arrival::Checking;
            self.effects
                .push(Effect::Touch(awaited.permit.clone(), Touch::CheckArrival { call: id, tab }));
        }
        awaited.arrival != Arrival::Checking
    }

    pub(super) fn end_navigated(&mut self, id: CallId) {
        let Some(tab) = self.calls.open[&id].tab else { return };
        let Some(Stage::Navigating(awaited)) = self.take_stage(id) else { return };
        self.drop_left_behind(tab);
        let doubt = match awaited.arrival {
            Arrival::Doubtful(why) => Some(why),
            _ if self.tabs.contains_key(&tab) => None,
            _ => Some("The tab was closed during the navigation that the tool began."),
        };
        let (outcome, doubt) = match doubt {
            Some(why) if awaited.rests_on_arrival => (Err(unknown(why)), None),
            _ => (awaited.outcome, doubt.filter(|_| self.tabs.contains_key(&tab))),
        };
        let pending = awaited.leaving.map(|_| "A navigation has begun but not arrived yet.");
        let whereabouts = self.whereabouts(self.calls.open[&id].party(), tab);
        let notice: Vec<_> = doubt.into_iter().chain(pending).chain([&*whereabouts]).collect();
        self.end(id, outcome, Some(notice.join(" ")));
    }
}
