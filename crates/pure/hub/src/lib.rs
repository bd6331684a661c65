//! Registry, naming, policy, routing and deadlines for one browser.
//!
//! The hub is a state machine: [`Event`]s go in, [`Effect`]s come out. It has no I/O, no clock and
//! no browser API, so every order of events can be tested natively.

mod calls;
mod event;
mod library;
mod lifecycle;
pub mod naming;
mod policy;
mod provider;
mod publish;
mod registry;
mod requests;
mod tabs;
mod views;
mod visits;

use std::{collections::BTreeMap, mem};

use tabmux_protocol::{
    Timestamp,
    panel::TabId,
    site::{Settings, SiteRecord},
};

pub use event::*;

/// Which browser profile this is.
pub struct Profile {
    pub id: String,
    pub browser_name: String,
}

pub struct Hub {
    profile: Profile,
    settings: Settings,
    policy: policy::Policy,
    registry: registry::Registry,
    tabs: BTreeMap<TabId, tabs::Tab>,
    calls: calls::Calls,
    visits: BTreeMap<Ticket, visits::Visit>,
    pending: requests::Pending,
    publisher: publish::Publisher,
    last_ticket: Ticket,
    now: Timestamp,
    next_wake: Option<Timestamp>,
    effects: Vec<Effect>,
}

impl Hub {
    /// There are no `records` if their store cannot be read.
    pub fn new(profile: Profile, settings: Settings, records: Option<Vec<SiteRecord>>) -> Self {
        let origins: Vec<String> =
            records.iter().flatten().map(|record| record.origin.clone()).collect();
        let mut hub = Self {
            profile,
            settings,
            policy: policy::Policy::new(records),
            registry: Default::default(),
            tabs: Default::default(),
            calls: Default::default(),
            visits: Default::default(),
            pending: Default::default(),
            publisher: Default::default(),
            last_ticket: 0,
            now: 0.0,
            next_wake: None,
            effects: Vec::new(),
        };
        origins.iter().for_each(|origin| hub.list_pin(origin));
        hub
    }

    /// Applies the events, then moves on whatever they or the passing of time have unblocked.
    pub fn handle(
        &mut self,
        now: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> Vec<Effect> {
        self.now = now;
        self.next_wake = None;
        events.into_iter().for_each(|event| self.apply(event));
        self.drop_departed();
        self.advance_visits();
        self.advance_calls();
        self.expire_requests();
        self.publish_when_due();
        self.forget_idle_tabs();
        mem::take(&mut self.effects)
    }

    /// When [`Self::handle`] must run again, if no event comes first.
    pub fn next_wake(&self) -> Option<Timestamp> {
        self.next_wake
    }

    /// The tabs whose events matter. While there are none, no tab need wake the worker.
    pub fn watched_tabs(&self) -> impl Iterator<Item = TabId> {
        self.tabs.keys().copied()
    }

    /// An id that no provider, call or question has had.
    pub fn ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::ProviderOpened { id, origin, place } => self.open_provider(id, origin, place),
            Event::Report(id, report) => self.take_report(id, report),
            Event::ProviderClosed(id) => self.close_provider(id),
            Event::ServerShared { origin, shared } => self.registry.share(&origin, shared),
            Event::SleeperRecalled(sleeper) => self.recall(sleeper),
            Event::TabUpdated(info) => self.take_tab_update(info),
            Event::TabInspected { info, revision } => self.take_inspection(info, revision),
            Event::TabFocused(tab) => self.focus_tab(tab),
            Event::TabClosed(tab) => self.close_tab(tab),
            Event::TabReplaced { old, new } => self.replace_tab(old, new),
            Event::ArrivalChecked { call, has_page } => self.calls.note_arrival(call, has_page),
            Event::TabOpened(visit, opened) => self.visit_opened(visit, opened),
            Event::Network { tab, key, request } => self.calls.note_request(tab, key, request),
            Event::ClientJoined(client) => self.welcome(client),
            Event::ClientLeft(client) => {
                self.publisher.forget(client);
                self.withdraw(|asker| asker.client == client);
            }
            Event::Call(client, call) => self.start_call(client, call),
            Event::Request(asker, request) => self.take_request(asker, request),
            Event::Cancel(cancelled) => self.withdraw(|asker| asker == cancelled),
        }
    }

    fn withdraw(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        self.cancel_calls(&withdrawn);
        self.cancel_requests(&withdrawn);
    }

    /// Whether `moment` has come. If it has not, the hub asks to be woken for it.
    fn is_due(&mut self, moment: Timestamp) -> bool {
        if moment > self.now {
            self.next_wake = Some(self.next_wake.map_or(moment, |wake| wake.min(moment)));
        }
        moment <= self.now
    }
}
