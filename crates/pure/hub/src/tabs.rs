//! The tabs that have tools or are under control, or that a call waits for.

use std::collections::BTreeSet;

use tabmux_protocol::{Origin, TabHandle, TabId, Timestamp, catalog::TabState};

use crate::{Effect, Hub, ProviderId, TabInfo, provider::Provider};

pub struct Tab {
    pub info: TabInfo,
    /// How many updates the browser has announced.
    revision: u64,
    /// Zero if it was never seen in front.
    pub focused_at: Timestamp,
    /// When it was last shown before the hub followed it. The browser's own figure counts a thaw too.
    shown_earlier_at: Timestamp,
    /// When it last finished loading or changed its tools.
    pub changed_at: Timestamp,
    /// How many of its frames wait for the page scripts.
    pub awaited_scripts: u32,
    /// When a call last asked the browser to thaw or reload it.
    pub woken_at: Option<Timestamp>,
    /// The pinned origin for which the hub opened it, until the user turns to it.
    pub opened_for: Option<Origin>,
}

impl TabInfo {
    pub(crate) fn is_asleep(&self) -> bool {
        self.frozen || self.discarded
    }
}

impl Hub {
    /// Starts to follow a tab. What is known of it may already be old, so the browser is asked.
    pub(crate) fn track_tab(&mut self, info: TabInfo) {
        let id = info.id;
        let focused_at = if info.active { info.last_accessed } else { 0.0 };
        let (changed_at, woken_at, opened_for) = (self.now, None, None);
        let tab = Tab {
            info: info.clone(),
            revision: 0,
            focused_at,
            shown_earlier_at: info.last_accessed,
            changed_at,
            awaited_scripts: 0,
            woken_at,
            opened_for,
        };
        // A page that thaws connects while the browser still calls its tab frozen.
        let frozen = self.tabs.entry(id).or_insert(tab).info.frozen;
        self.update_tab(TabInfo { frozen, ..info });
        self.inspect(id);
    }

    pub(crate) fn inspect(&mut self, id: TabId) {
        if let Some(tab) = self.tabs.get(&id) {
            self.effects.push(Effect::Inspect { tab: id, revision: tab.revision });
        }
    }

    /// The browser's answers and its events overtake each other. If an update came while the
    /// question was out, the answer may be the older of the two, and nothing would correct it.
    pub(crate) fn take_inspection(&mut self, info: TabInfo, revision: u64) {
        match self.tabs.get(&info.id).is_some_and(|tab| tab.revision == revision) {
            true => self.update_tab(info),
            false => self.inspect(info.id),
        }
    }

    pub(crate) fn take_tab_update(&mut self, info: TabInfo) {
        self.follow_if_granted(&info);
        self.tabs.entry(info.id).and_modify(|tab| tab.revision += 1);
        self.update_tab(info);
    }

    fn update_tab(&mut self, info: TabInfo) {
        // Firefox gives no URL while a tab changes its process.
        if !(info.loading && info.url.is_empty()) {
            self.end_stay_if_left(info.id, &info.url);
        }
        let Some(tab) = self.tabs.get_mut(&info.id).filter(|tab| tab.info != info) else { return };
        let id = info.id;
        let woke = tab.info.is_asleep() && !info.is_asleep();
        if tab.info.loading && !info.loading {
            tab.changed_at = self.now;
        }
        tab.info = info;
        if woke {
            tab.woken_at = None;
            self.await_return_of(id);
        }
        self.follow_route(id);
        self.registry.stale.tabs.insert(id);
    }

    /// A frame that is still connected once its tab has arrived somewhere has changed its route.
    fn follow_route(&mut self, id: TabId) {
        let info = self.tabs[&id].info.clone();
        for provider in self.providers_in(id) {
            if let Some(frame) = self.registry.get_mut(provider).and_then(Provider::frame_mut)
                && !info.loading
                && frame.departed_at.is_none()
                && Origin::of_url(&frame.tab_url) == Origin::of_url(&info.url)
            {
                frame.tab_url.clone_from(&info.url);
            }
        }
    }

    pub(crate) fn await_scripts(&mut self, id: TabId, change: i32) {
        if let Some(tab) = self.tabs.get_mut(&id) {
            tab.awaited_scripts = tab.awaited_scripts.saturating_add_signed(change);
            tab.changed_at = self.now;
        }
    }

    pub(crate) fn focus_tab(&mut self, id: TabId) {
        if let Some(tab) = self.tabs.get_mut(&id) {
            (tab.focused_at, tab.opened_for) = (self.now, None);
            self.registry.touch_contested(id);
        }
    }

    pub(crate) fn close_tab(&mut self, id: TabId) {
        for provider in self.providers_in(id) {
            self.drop_provider(provider);
        }
        self.forget_worked_tab(id);
        self.registry.stale.tabs.extend(self.tabs.remove(&id).map(|_| id));
    }

    pub(crate) fn replace_tab(&mut self, old: TabId, new: TabId) {
        let Some(mut tab) = self.tabs.remove(&old) else { return };
        tab.info.id = new;
        if let Some(site) = self.access.grants.stays.remove(&old) {
            self.set_stay(new, site, true);
        }
        self.tabs.entry(new).or_insert(tab);
        for id in self.providers_in(old) {
            if let Some(frame) = self.registry.get_mut(id).and_then(Provider::frame_mut) {
                frame.tab = new;
            }
        }
        self.registry.touch(|provider| provider.tab() == Some(new));
        self.inspect(new);
    }

    pub(crate) fn forget_idle_tabs(&mut self) {
        let with_frames = self.registry.all().filter_map(|(_, provider)| provider.tab());
        let needed: BTreeSet<TabId> =
            with_frames.chain(self.visits.tabs()).chain(self.calls.tabs()).collect();
        let is_idle = |(id, tab): &(&TabId, &Tab)| {
            !needed.contains(id) && tab.opened_for.is_none() && !self.is_granted(&tab.info)
        };
        for id in self.tabs.iter().filter(is_idle).map(|(id, _)| *id).collect::<Vec<_>>() {
            self.tabs.remove(&id);
        }
    }

    pub(crate) fn providers_in(&self, tab: TabId) -> Vec<ProviderId> {
        self.registry.in_tab(tab).map(|(id, _)| id).collect()
    }

    pub(crate) fn tab_state(&self, tab: &Tab) -> TabState {
        let frames = self.registry.in_tab(tab.info.id).filter_map(|(_, provider)| provider.frame());
        let mut connected = frames.filter(|frame| frame.departed_at.is_none());
        if tab.info.discarded {
            TabState::Discarded
        } else if tab.info.frozen || connected.any(|frame| frame.top && frame.frozen) {
            TabState::Frozen
        } else if self.registry.in_tab(tab.info.id).any(|(id, _)| self.stalls.is_blocked(id)) {
            TabState::Unresponsive
        } else {
            TabState::Live
        }
    }

    pub(crate) fn tabs_by_focus(&self) -> Vec<&Tab> {
        let mut tabs: Vec<&Tab> = self.tabs.values().collect();
        tabs.sort_by_key(|tab| std::cmp::Reverse(tab.recency()));
        tabs
    }

    /// The provider that a call goes to: that of the most recently focused tab, and a pin last.
    pub(crate) fn best<'a>(
        &self,
        candidates: impl Iterator<Item = (ProviderId, &'a Provider)>,
    ) -> Option<(ProviderId, &'a Provider)> {
        candidates.max_by_key(|(id, provider)| self.precedence(*id, provider))
    }

    pub(crate) fn precedence(&self, id: ProviderId, provider: &Provider) -> impl Ord + use<> {
        let tab = provider.tab().and_then(|tab| self.tabs.get(&tab));
        let top = provider.frame().is_some_and(|frame| frame.top);
        (tab.map(Tab::recency), top, provider.is_connected(), id)
    }

    pub(crate) fn tab_handle(&self, tab: TabId) -> TabHandle {
        format!("{}-{}", self.profile.id, tab.0).into()
    }

    pub(crate) fn tab_of_handle(&self, handle: &TabHandle) -> Option<TabId> {
        handle.strip_prefix(&self.profile.id)?.strip_prefix('-')?.parse().ok().map(TabId)
    }
}

impl Tab {
    fn recency(&self) -> (u64, u64, TabId) {
        (self.focused_at as u64, self.shown_earlier_at as u64, self.info.id)
    }
}
