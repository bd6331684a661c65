//! Registry, naming, access, routing and deadlines for one browser.
//!
//! The hub is a state machine: [`Event`]s go in, [`Effect`]s come out. It has no I/O, no clock and
//! no browser API, so every order of events can be tested natively.

mod access;
mod agent_view;
mod calls;
mod closed_sites;
mod control;
mod event;
pub mod host_link;
mod library;
mod lifecycle;
mod lints;
pub mod log_chunks;
pub mod naming;
mod panel_view;
mod provider;
mod publish;
mod questions;
mod recipes;
mod registry;
mod requests;
mod scripts;
mod servers;
mod tabs;
mod visits;

use std::{collections::BTreeMap, mem};

use tabmux_protocol::{
    Origin, TabId, Timestamp,
    origin::Normalise,
    site::{Settings, SiteRecord},
};

pub use access::Permit;
pub use event::*;
pub use scripts::{Installation, Installer, Proposal, ScriptEvent};

/// Which browser profile this is.
pub struct Profile {
    pub id: String,
    pub browser_name: String,
    /// The browser's own URL parser, so that a URL is judged as it will be opened.
    pub normalise: Normalise,
}

pub struct Hub {
    profile: Profile,
    settings: Settings,
    access: access::Access,
    questions: questions::Questions,
    registry: registry::Registry,
    tabs: BTreeMap<TabId, tabs::Tab>,
    calls: calls::Calls,
    control: control::Control,
    recipes: recipes::Recipes,
    visits: visits::Visits,
    stalls: calls::Stalls,
    probes: requests::Probes,
    lintings: requests::Lintings,
    scripts: scripts::Scripts,
    servers: servers::Servers,
    publisher: publish::Publisher,
    now: Timestamp,
    next_wake: Option<Timestamp>,
    effects: Vec<Effect>,
}

impl Hub {
    /// There are no `records` if their store cannot be read.
    pub fn new(profile: Profile, settings: Settings, records: Option<Vec<SiteRecord>>) -> Self {
        let origins: Vec<Origin> =
            records.iter().flatten().map(|record| record.origin.clone()).collect();
        let mut hub = Self {
            profile,
            settings,
            access: access::Access::new(records),
            questions: Default::default(),
            registry: Default::default(),
            tabs: Default::default(),
            calls: Default::default(),
            control: Default::default(),
            recipes: Default::default(),
            visits: Default::default(),
            stalls: Default::default(),
            probes: Default::default(),
            lintings: Default::default(),
            scripts: Default::default(),
            servers: Default::default(),
            publisher: Default::default(),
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
        // Visits judge by the frames that are left, and both may end calls that would otherwise wait.
        self.drop_departed();
        self.advance_visits();
        self.finish_starts();
        self.count_silences();
        self.advance_calls();
        // Calls put questions, whose time limits must be among the moments to wake for.
        self.expire_questions();
        self.advance_probes();
        self.finish_lints();
        self.tend_control();
        // Last, so that clients hear of a turn's changes once, and no tab is dropped while in use.
        self.publish_when_due();
        self.keep_questions_in_sight();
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

    /// Whether any tab may come under control by going to a site.
    pub fn watches_all_tabs(&self) -> bool {
        self.access.has_any_grant()
    }

    /// A browser compiles all of a function at its first call, so the large arms are never inlined.
    fn apply(&mut self, event: Event) {
        match event {
            Event::Control(event) => self.apply_to_control(event),
            Event::Recipes(event) => self.apply_to_recipes(event),
            Event::Script(event) => self.apply_to_scripts(event),
            Event::ProviderOpened { id, origin, place } => self.open_provider(id, origin, place),
            Event::Report(id, report) => self.take_report(id, report),
            Event::ProviderClosed(id) => self.close_provider(id),
            Event::Servers(status) => self.follow_servers(status),
            Event::SleepingFrameRecalled(sleeping) => self.recall(sleeping),
            Event::TabUpdated(info) => self.take_tab_update(info),
            Event::TabInspected { info, revision } => self.take_inspection(info, revision),
            Event::ScriptsAsked(tab) => self.await_scripts(tab, 1),
            Event::ScriptsGiven(tab) => self.await_scripts(tab, -1),
            Event::TabFocused(tab) => self.focus_tab(tab),
            Event::TabClosed(tab) => self.close_tab(tab),
            Event::TabReplaced { old, new } => self.replace_tab(old, new),
            Event::ArrivalChecked { call, has_page } => self.calls.note_arrival(call, has_page),
            Event::PageErrorRead(id, tab, error) => self.lintings.take_answer(id, tab, error),
            Event::TabOpened(visit, opened) => self.visit_opened(visit, opened),
            Event::Network { tab, key, request } => self.calls.note_request(tab, key, request),
            Event::HostJoined { link, trust_cli } => {
                self.access.trust_host(link, trust_cli);
                self.welcome_agent(Client::Host(link));
            }
            Event::ChatJoined(link) => self.welcome_agent(Client::Chat(link)),
            Event::PanelJoined { link, is_tab } => self.welcome_panel(link, is_tab),
            Event::PanelHidden(link, is_hidden) => self.publisher.hide_panel(link, is_hidden),
            Event::ClientLeft(client) => {
                if let Client::Host(link) = client {
                    self.access.trust_host(link, false);
                }
                self.publisher.forget(client);
                self.recipes.forget(client);
                self.withdraw(|asker| asker.client == client);
            }
            Event::QuestionWindowClosed => self.note_window_closed(),
            Event::Call(client, call) => self.start_call(client, call),
            Event::CommandRequest(link, id, request) => {
                self.serve_command(Asker { client: Client::Host(link), id }, request);
            }
            Event::UserRequest(link, id, request) => {
                self.serve_user(Asker { client: Client::Panel(link), id }, request);
            }
            Event::Cancel(cancelled) => self.withdraw(|asker| asker == cancelled),
        }
    }

    fn withdraw(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        self.cancel_calls(&withdrawn);
        self.withdraw_questions(&withdrawn);
    }

    /// Whether `moment` has come. If it has not, the hub asks to be woken for it.
    fn is_due(&mut self, moment: Timestamp) -> bool {
        if moment > self.now {
            self.next_wake = Some(self.next_wake.map_or(moment, |wake| wake.min(moment)));
        }
        moment <= self.now
    }
}
