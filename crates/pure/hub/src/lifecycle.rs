//! How providers come and go: reloads, sleeping tabs and pins.

use std::collections::BTreeMap;

use tabmux_protocol::{Origin, TabId, Timestamp, provider::Report, site::Pin};

use crate::{
    Hub, Place, ProviderId, SleepingFrame,
    provider::{Frame, Kind, Provider},
    tabs::Tab,
};

/// The longest that a departed frame's tools stay listed while its tab loads.
const LINGER_LIMIT_MS: f64 = 10_000.0;
/// How long after loading the same page again its tools may take to come back.
const RELOAD_GRACE_MS: f64 = 1_000.0;
/// The same for another page of the site, where they are less likely to.
const NAVIGATION_GRACE_MS: f64 = 300.0;

impl Hub {
    #[inline(never)]
    pub(crate) fn open_provider(&mut self, id: ProviderId, origin: Origin, place: Place) {
        let kind = match place {
            Place::Extension => Kind::Extension,
            Place::Server => Kind::Server,
            Place::Frame { tab, top, document } => {
                let frame = Frame {
                    tab: tab.id,
                    top,
                    document,
                    tab_url: tab.url.clone(),
                    ..Frame::default()
                };
                self.track_tab(tab);
                self.close_predecessors(&frame);
                Kind::Frame(frame)
            }
        };
        self.registry.insert(id, Provider::new(origin, kind));
    }

    /// A new document may connect before the old one's port closes. No call must go to the old one.
    fn close_predecessors(&mut self, new: &Frame) {
        let is_replaced = |old: &Frame| new.top && old.top && old.document != new.document;
        let replaced =
            self.registry.in_tab(new.tab).filter(|(_, old)| old.frame().is_some_and(is_replaced));
        for id in replaced.map(|(id, _)| id).collect::<Vec<_>>() {
            self.depart(id);
        }
    }

    #[inline(never)]
    pub(crate) fn take_report(&mut self, id: ProviderId, report: Report) {
        self.note_heard(id);
        let Some(provider) = self.registry.get_mut(id) else { return };
        let tab = provider.tab().and_then(|tab| self.tabs.get_mut(&tab));
        match report {
            Report::Tools { put, remove } => {
                if let Some(tab) = tab {
                    tab.changed_at = self.now;
                }
                self.registry.change_tools(id, put, &remove);
            }
            Report::Rejected { name, reason: Some(why) } => self.registry.reject(id, &name, &why),
            Report::Rejected { name, reason: None } => self.registry.retract_rejection(id, &name),
            Report::Library(library) => self.registry.set_library(id, library),
            Report::Registering(registering) => {
                if let Some(frame) = provider.frame_mut() {
                    frame.registering = registering;
                    self.registry.stale.tabs.extend(tab.map(|tab| tab.info.id));
                }
            }
            Report::Frozen(frozen) => {
                if let (Some(frame), Some(tab)) = (provider.frame_mut(), tab) {
                    frame.frozen = frozen;
                    tab.woken_at.take_if(|_| !tab.info.frozen);
                    self.registry.stale.tabs.insert(tab.info.id);
                }
            }
            Report::Update { call, update } => self.relay_update(id, call, update),
            Report::Console { call, line } => self.calls.note_console(id, call, line),
            Report::Navigating(navigation) => self.calls.note_navigation(id, navigation),
            Report::Done { call, outcome } => {
                self.probes.note_pong(id, call);
                self.take_outcome(id, call, outcome);
            }
        }
    }

    pub(crate) fn close_provider(&mut self, id: ProviderId) {
        self.depart(id);
        self.lose_calls_of(id);
    }

    /// Stops routing to a provider. A result that it has already sent may still arrive.
    fn depart(&mut self, id: ProviderId) {
        match self.registry.get_mut(id).and_then(Provider::frame_mut) {
            Some(frame) if frame.departed_at.is_none() => {
                frame.departed_at = Some(self.now);
                let tab = frame.tab;
                self.registry.stale.tabs.insert(tab);
                self.inspect(tab);
            }
            Some(_) => {}
            None => self.registry.remove(id),
        }
    }

    /// A tab has woken, so the wait for its frames to connect again starts now.
    pub(crate) fn await_return_of(&mut self, tab: TabId) {
        for id in self.providers_in(tab) {
            let frame = self.registry.get_mut(id).and_then(Provider::frame_mut);
            if let Some(departed_at) = frame.and_then(|frame| frame.departed_at.as_mut()) {
                *departed_at = self.now;
            }
        }
    }

    pub(crate) fn drop_departed(&mut self) {
        let limit =
            |(id, provider): (ProviderId, &Provider)| Some((id, self.listed_until(provider)?));
        for (id, until) in self.registry.all().filter_map(limit).collect::<Vec<_>>() {
            if self.is_due(until) {
                self.drop_provider(id);
            }
        }
    }

    /// A caller is about to be told which tools the tab has now, and its list must agree.
    pub(crate) fn drop_left_behind(&mut self, tab: TabId) {
        let Some(url) = self.tabs.get(&tab).map(|tab| &tab.info.url) else { return };
        let is_left = |frame: &Frame| frame.departed_at.is_some() && frame.tab_url != *url;
        let left = self.registry.in_tab(tab).filter(|(_, old)| old.frame().is_some_and(is_left));
        for id in left.map(|(id, _)| id).collect::<Vec<_>>() {
            self.drop_provider(id);
        }
    }

    pub(crate) fn drop_provider(&mut self, id: ProviderId) {
        self.lose_calls_of(id);
        self.registry.remove(id);
    }

    /// `None` for a provider that is connected, or whose tab sleeps.
    fn listed_until(&self, provider: &Provider) -> Option<Timestamp> {
        let frame = provider.frame()?;
        let departed_at = frame.departed_at?;
        let Some(tab) = self.tabs.get(&frame.tab) else { return Some(departed_at) };
        if Origin::of_url(&tab.info.url) != Origin::of_url(&frame.tab_url) {
            return Some(departed_at);
        }
        if tab.info.is_asleep() {
            return None;
        }
        let is_reload = frame.top && tab.info.url == frame.tab_url;
        let limit = departed_at + LINGER_LIMIT_MS;
        if self.is_registering(frame.tab)
            || (tab.info.loading && (is_reload || !self.has_live_tools(frame.tab)))
        {
            return Some(limit);
        }
        let grace = if is_reload { RELOAD_GRACE_MS } else { NAVIGATION_GRACE_MS };
        Some(limit.min(departed_at.max(tab.changed_at) + grace))
    }

    pub(crate) fn is_registering(&self, tab: TabId) -> bool {
        let mut frames = self.registry.in_tab(tab).filter_map(|(_, provider)| provider.frame());
        frames.any(|frame| frame.registering && frame.departed_at.is_none())
            || self.tabs.get(&tab).is_some_and(|tab| tab.awaited_scripts > 0)
    }

    pub(crate) fn has_live_tools(&self, tab: TabId) -> bool {
        self.registry
            .in_tab(tab)
            .any(|(_, provider)| provider.is_connected() && provider.offers_anything())
    }

    pub(crate) fn sleeping_frames(&self) -> Vec<SleepingFrame> {
        let sleeping = |(_, provider): (ProviderId, &Provider)| {
            let frame = provider.frame()?;
            let tab = self.tabs.get(&frame.tab).filter(|tab| tab.info.is_asleep())?.info.clone();
            let (origin, tools) = (provider.origin.clone(), provider.definitions().collect());
            Some(SleepingFrame { tab, origin, top: frame.top, tools })
        };
        self.registry.all().filter_map(sleeping).collect()
    }

    pub(crate) fn recall(&mut self, SleepingFrame { tab, origin, top, tools }: SleepingFrame) {
        let departed_at = Some(self.now);
        let frame =
            Frame { tab: tab.id, top, tab_url: tab.url.clone(), departed_at, ..Frame::default() };
        self.track_tab(tab);
        self.registry.remember(Provider::new(origin, Kind::Frame(frame)), tools);
    }

    /// The site's tools in this tab, and the page that brings them back.
    pub(crate) fn pin_of(&self, origin: &Origin, tab: TabId) -> Option<Pin> {
        let frames =
            self.registry.of_site(origin).filter(|(_, provider)| provider.tab() == Some(tab));
        let info = &self.tabs.get(&tab)?.info;
        let asleep = info.is_asleep();
        let current = frames.filter(|(_, provider)| asleep || provider.is_connected());
        let tools: Vec<_> = current.flat_map(|(_, provider)| provider.definitions()).collect();
        (!tools.is_empty()).then(|| Pin {
            url: info.url.clone(),
            container: info.container.clone(),
            tools,
        })
    }

    /// Keeps a pin up to date while its page is open.
    pub(crate) fn refresh_pin(&mut self, origin: &Origin) {
        let Some(old) = self.access.records.get(origin).and_then(|record| record.pin.as_ref())
        else {
            return;
        };
        let is_its_page =
            |tab: &&Tab| tab.info.url == old.url && tab.info.container == old.container;
        let Some(tab) = self.tabs_by_focus().into_iter().find(is_its_page) else {
            return;
        };
        let Some(mut new) = self.pin_of(origin, tab.info.id) else { return };
        // A page that the hub opened may have more to register, or be waiting for a sign-in.
        if tab.opened_for.is_some() {
            let tools = old.tools.iter().chain(&new.tools).map(|tool| (&tool.name, tool.clone()));
            new.tools = tools.collect::<BTreeMap<_, _>>().into_values().collect();
        }
        if new != *old {
            self.access.records.edit(origin).pin = Some(new);
            self.list_pin(origin);
        }
    }

    /// Makes the registry agree with the site's stored pin.
    pub(crate) fn list_pin(&mut self, origin: &Origin) {
        let old = self
            .registry
            .of_site(origin)
            .find(|(_, provider)| matches!(provider.kind, Kind::Pin { .. }));
        if let Some(id) = old.map(|(id, _)| id) {
            self.registry.remove(id);
        }
        if let Some(Pin { url, container, tools }) =
            self.access.records.get(origin).and_then(|record| record.pin.clone())
        {
            self.registry
                .remember(Provider::new(origin.clone(), Kind::Pin { url, container }), tools);
        }
    }
}
