//! Giving control, taking it back, and stopping it.

use std::mem;

use tabmux_protocol::{Origin, TabId, site::Rule};

use crate::{Asker, Changes, Effect, Hub, TabInfo};

impl Hub {
    pub(crate) fn is_granted(&self, tab: &TabInfo) -> bool {
        Origin::of_url(&tab.url).is_some_and(|site| self.access.has_grant(tab.id, &site))
    }

    pub(crate) fn set_lasting_control(&mut self, origin: &Origin, on: bool) {
        if on {
            let record = self.access.records.edit(origin);
            (record.control, record.rule) = (true, record.rule.or(Some(Rule::Allow)));
        } else if self.access.has_lasting_grant(origin) {
            self.access.records.edit(origin).control = false;
        }
        self.access.grants.stays.retain(|_, site| site != origin);
        self.access.grants.refusals.remove(origin);
        self.site_changed(origin);
    }

    pub(crate) fn set_stay(&mut self, tab: TabId, origin: Origin, on: bool) {
        match on {
            true => drop(self.access.grants.stays.insert(tab, origin)),
            false => drop(self.access.grants.stays.remove(&tab)),
        }
        self.registry.stale.tabs.insert(tab);
    }

    /// For each news of where a tab is.
    pub(crate) fn end_stay_if_left(&mut self, tab: TabId, url: &str) {
        let stays = &mut self.access.grants.stays;
        if stays.get(&tab).is_some_and(|site| Origin::of_url(url).as_ref() != Some(site)) {
            stays.remove(&tab);
            self.registry.stale.tabs.insert(tab);
        }
    }

    /// By the time the asker has its answer, agents' lists have the tabs that the grant covers.
    pub(crate) fn save_grant(&mut self, asker: Asker) {
        self.revoke_calls();
        self.publish();
        self.control.awaiting_tabs.push(asker);
        self.effects.push(Effect::ListTabs);
    }

    pub(super) fn take_tab_list(&mut self, tabs: &[TabInfo]) {
        let known = self.access.grants.stays.keys().chain(self.control.tabs.keys());
        let closed =
            known.filter(|id| !self.tabs.contains_key(id) && tabs.iter().all(|tab| tab.id != **id));
        for id in closed.copied().collect::<Vec<_>>() {
            self.forget_worked_tab(id);
        }
        tabs.iter().for_each(|tab| self.follow_if_granted(tab));
        for asker in mem::take(&mut self.control.awaiting_tabs) {
            self.save(asker, None);
        }
        self.put_access_requests(tabs);
        self.place_recipes(tabs);
    }

    pub(crate) fn follow_if_granted(&mut self, tab: &TabInfo) {
        if !self.tabs.contains_key(&tab.id) {
            self.end_stay_if_left(tab.id, &tab.url);
            if self.is_granted(tab) {
                self.track_tab(tab.clone());
                self.registry.stale.tabs.insert(tab.id);
            }
        }
    }

    pub(crate) fn stop_control(&mut self, is_stopped: bool, asker: Option<Asker>) {
        self.access.grants.is_stopped = is_stopped;
        self.revoke_calls();
        self.publish();
        let changes = Changes { is_control_stopped: Some(is_stopped), ..Changes::default() };
        self.effects.push(Effect::Save(changes, asker));
    }
}
