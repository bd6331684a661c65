//! Tabs that the hub opens, until they have shown their tools.

use std::collections::BTreeMap;

use tabmux_protocol::{CallId, Origin, TabId, Timestamp};

use crate::{Effect, Hub, Permit, TabInfo, Touch, VisitId, tabs::Tab};

const VISIT_LIMIT_MS: f64 = 10_000.0;
/// How long a page that was just opened may take, once loaded, to show that it has tools.
const VISIT_GRACE_MS: f64 = 1_000.0;
/// Tools that are registered in one burst come closer together than this.
const QUIET_MS: f64 = 100.0;

#[derive(Default)]
pub struct Visits {
    open: BTreeMap<VisitId, Visit>,
    count: u32,
}

struct Visit {
    purpose: Purpose,
    tab: Option<TabId>,
    since: Timestamp,
}

#[derive(PartialEq)]
pub enum Purpose {
    OpenPage(CallId),
    /// Calls wait for this pinned origin.
    Pin(Origin),
    /// It ends as soon as there is a tab.
    Recipe(CallId, Origin),
}

/// Why a visit has no tab.
pub enum NoTab {
    /// With the browser's reason.
    Refused(String),
    /// One may still appear.
    Late,
}

impl NoTab {
    pub fn message(&self) -> String {
        match self {
            Self::Refused(cause) => format!("The browser opened no tab: {cause}"),
            Self::Late => "The browser opened no tab in time.".into(),
        }
    }
}

impl Visits {
    pub fn tabs(&self) -> impl Iterator<Item = TabId> {
        self.open.values().filter_map(|visit| visit.tab)
    }

    fn find(&self, purpose: &Purpose) -> Option<VisitId> {
        self.open.iter().find(|(_, visit)| visit.purpose == *purpose).map(|(id, _)| *id)
    }
}

impl Hub {
    pub(crate) fn start_visit(
        &mut self,
        permit: Permit,
        url: String,
        container: Option<String>,
        purpose: Purpose,
    ) {
        if self.visits.find(&purpose).is_some() {
            return;
        }
        if let Purpose::Pin(_) = purpose {
            self.close_earlier_attempts(&permit);
        }
        self.visits.count += 1;
        let visit = VisitId(self.visits.count);
        self.visits.open.insert(visit, Visit { purpose, tab: None, since: self.now });
        self.is_due(self.now + VISIT_LIMIT_MS);
        self.effects.push(Effect::Touch(permit, Touch::OpenTab { visit, url, container }));
    }

    /// Or each call to a site where the user is signed out would leave one more tab.
    fn close_earlier_attempts(&mut self, permit: &Permit) {
        for (id, tab) in &self.tabs {
            if tab.opened_for.as_ref() == Some(permit.origin())
                && self.calls.tabs().all(|busy| busy != *id)
            {
                self.effects.push(Effect::Touch(permit.clone(), Touch::CloseTab(*id)));
            }
        }
    }

    pub(crate) fn visit_opened(&mut self, id: VisitId, opened: Result<TabInfo, String>) {
        let Some(visit) = self.visits.open.get_mut(&id) else { return };
        match opened {
            Ok(info) if matches!(visit.purpose, Purpose::Recipe(..)) => {
                self.end_visit(id, Ok(info.id))
            }
            Ok(info) => {
                let tab = *visit.tab.insert(info.id);
                let opened_for = match &visit.purpose {
                    Purpose::Pin(origin) => Some(origin.clone()),
                    Purpose::OpenPage(_) | Purpose::Recipe(..) => None,
                };
                if !self.tabs.contains_key(&tab) {
                    self.track_tab(info);
                }
                // The calls that follow are meant for this tab.
                self.focus_tab(tab);
                self.tabs.entry(tab).and_modify(|tab| tab.opened_for = opened_for);
            }
            Err(cause) => self.end_visit(id, Err(NoTab::Refused(cause))),
        }
    }

    pub(crate) fn advance_visits(&mut self) {
        for id in self.visits.open.keys().copied().collect::<Vec<_>>() {
            let Visit { tab, since, ref purpose } = self.visits.open[&id];
            // A pin's tool may be among the last that its page registers.
            let patience = if matches!(purpose, Purpose::Pin(_)) { VISIT_GRACE_MS } else { 0.0 };
            // A page under control is of use at once, with or without tools.
            let is_ready = |tab: &Tab| !tab.info.loading && self.is_granted(&tab.info);
            let grace = if tab.and_then(|it| self.tabs.get(&it)).is_some_and(is_ready) {
                0.0
            } else {
                VISIT_GRACE_MS
            };
            let settles_at = tab.and_then(|tab| self.settles_at(tab, since, grace));
            let settles_at = settles_at.map_or(f64::INFINITY, |moment| moment + patience);
            if self.is_due(settles_at.min(since + VISIT_LIMIT_MS)) {
                self.end_visit(id, tab.ok_or(NoTab::Late));
            }
        }
    }

    /// Ends it with what is known by now.
    pub(crate) fn cut_visit_short(&mut self, purpose: &Purpose) {
        if let Some(id) = self.visits.find(purpose) {
            self.end_visit(id, self.visits.open[&id].tab.ok_or(NoTab::Late));
        }
    }

    fn end_visit(&mut self, id: VisitId, tab: Result<TabId, NoTab>) {
        let Some(visit) = self.visits.open.remove(&id) else { return };
        // Callers are about to be told of tools, which their lists must have by then.
        self.publish();
        match visit.purpose {
            Purpose::OpenPage(call) => self.end_opening(call, tab),
            Purpose::Recipe(call, site) => self.take_own_tab(call, site, tab),
            Purpose::Pin(origin) => self.fail_calls_for_pin(&origin, &tab),
        }
    }

    /// When the page that the tab reached at `since` has shown its tools, or within `grace` of
    /// loading that it has none. `None` while it is too early to tell.
    pub(crate) fn settles_at(&self, id: TabId, since: Timestamp, grace: f64) -> Option<Timestamp> {
        let Some(tab) = self.tabs.get(&id) else { return Some(since) };
        let changed_at = since.max(tab.changed_at);
        match (self.has_live_tools(id), tab.info.loading) {
            _ if self.is_registering(id) => None,
            (true, false) => Some(changed_at + QUIET_MS),
            (false, true) => None,
            _ => Some(changed_at + grace),
        }
    }
}
