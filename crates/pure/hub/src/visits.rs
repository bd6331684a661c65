//! Tabs that the hub opens or follows to a new page, and what an agent is told of where they land.

use std::collections::BTreeSet;

use tabmux_protocol::{Json, Timestamp, host::OpenedPage, mask, origin::site_of_url, panel::TabId};

use crate::{Asker, Effect, Hub, TabInfo, Ticket, policy::shows};

const VISIT_LIMIT_MS: f64 = 10_000.0;
/// How long a page that was just opened may take, once loaded, to show that it has tools.
const VISIT_GRACE_MS: f64 = 1_000.0;
/// Tools that are registered in one burst come closer together than this.
const QUIET_MS: f64 = 100.0;
const NAMES_IN_A_NOTICE: usize = 40;

pub struct Visit {
    pub purpose: Purpose,
    pub tab: Option<TabId>,
    since: Timestamp,
}

#[derive(PartialEq)]
pub enum Purpose {
    OpenPage(Asker),
    /// Calls wait for this pinned origin.
    Pin(String),
}

impl Hub {
    pub(crate) fn start_visit(&mut self, url: String, container: Option<String>, purpose: Purpose) {
        if self.visits.values().all(|visit| visit.purpose != purpose) {
            if let Purpose::Pin(origin) = &purpose {
                self.close_earlier_attempts(origin);
            }
            let ticket = self.ticket();
            self.visits.insert(ticket, Visit { purpose, tab: None, since: self.now });
            self.is_due(self.now + VISIT_LIMIT_MS);
            self.effects.push(Effect::OpenTab { ticket, url, container });
        }
    }

    /// Or each call to a site where the user is signed out would leave one more tab.
    fn close_earlier_attempts(&mut self, origin: &str) {
        for (id, tab) in &self.tabs {
            if tab.opened_for.as_deref() == Some(origin)
                && self.calls.tabs().all(|busy| busy != *id)
            {
                self.effects.push(Effect::CloseTab(*id));
            }
        }
    }

    pub(crate) fn visit_opened(&mut self, ticket: Ticket, opened: Result<TabInfo, String>) {
        let Some(visit) = self.visits.get_mut(&ticket) else { return };
        match opened {
            Ok(info) => {
                let tab = *visit.tab.insert(info.id);
                let opened_for = match &visit.purpose {
                    Purpose::Pin(origin) => Some(origin.clone()),
                    Purpose::OpenPage(_) => None,
                };
                if !self.tabs.contains_key(&tab) {
                    self.track_tab(info);
                }
                // The calls that follow are meant for this tab.
                self.focus_tab(tab);
                self.tabs.entry(tab).and_modify(|tab| tab.opened_for = opened_for);
            }
            Err(cause) => {
                self.end_visit(ticket, Err(format!("The browser opened no tab: {cause}")))
            }
        }
    }

    pub(crate) fn advance_visits(&mut self) {
        for ticket in self.visits.keys().copied().collect::<Vec<_>>() {
            let Visit { tab, since, ref purpose } = self.visits[&ticket];
            // A pin's tool may be among the last that its page registers.
            let patience = if matches!(purpose, Purpose::Pin(_)) { VISIT_GRACE_MS } else { 0.0 };
            let settles_at = tab.and_then(|tab| self.settles_at(tab, since, VISIT_GRACE_MS));
            let settles_at = settles_at.map_or(f64::INFINITY, |moment| moment + patience);
            if self.is_due(settles_at.min(since + VISIT_LIMIT_MS)) {
                self.end_visit(ticket, tab.ok_or("The browser opened no tab in time.".into()));
            }
        }
    }

    fn end_visit(&mut self, ticket: Ticket, tab: Result<TabId, String>) {
        let Some(visit) = self.visits.remove(&ticket) else { return };
        self.publish();
        let page = tab.map(|tab| OpenedPage {
            tab: self.tab_handle(tab),
            summary: self.whereabouts(tab),
            tools: self.visible_tools(tab).into_iter().map(str::to_owned).collect(),
        });
        match visit.purpose {
            Purpose::OpenPage(asker) => {
                self.effects.push(Effect::Answer(asker, page.map(|page| Json::of(&page))))
            }
            Purpose::Pin(origin) => self
                .fail_calls_for_pin(&origin, &page.map_or_else(|cause| cause, |page| page.summary)),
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

    /// Where the tab is and which tools it has, with nothing of a site that agents may not see.
    pub(crate) fn whereabouts(&self, id: TabId) -> String {
        let Some(tab) = self.tabs.get(&id) else { return "The tab has closed.".into() };
        let place = self.place_of(&tab.info);
        let loading = if tab.info.loading { " (still loading)" } else { "" };
        format!("The tab is now at {place}{loading}. {}", self.tools_sentence(id))
    }

    /// The tab's address, as far as agents may know it.
    pub(crate) fn place_of(&self, tab: &TabInfo) -> String {
        match site_of_url(&tab.url).map(|site| (self.policy.site_rule(&site), site)) {
            Some((rule, _)) if shows(rule) => mask::url(&tab.url),
            Some((None, site)) => {
                format!("{}, which waits for the user's approval", public_origin(&site))
            }
            _ => "a page that agents may not see".into(),
        }
    }

    pub(crate) fn tools_sentence(&self, tab: TabId) -> String {
        let names = self.visible_tools(tab);
        let shown: Vec<&str> = names.iter().copied().take(NAMES_IN_A_NOTICE).collect();
        match names.len() - shown.len() {
            _ if names.is_empty() => "No tools are available there.".into(),
            0 => format!("Tools there: {}.", shown.join(", ")),
            more => format!("Tools there: {}, and {more} more.", shown.join(", ")),
        }
    }

    fn visible_tools(&self, tab: TabId) -> BTreeSet<&str> {
        let connected = self.registry.in_tab(tab).filter(|(_, provider)| provider.is_connected());
        let tools = connected.flat_map(|(_, provider)| provider.tools.values());
        tools.filter(|tool| self.is_visible(tool)).map(|tool| tool.name.as_str()).collect()
    }
}

/// What agents may learn of a site that waits for approval. A file's site is a path, so not that.
pub fn public_origin(site: &str) -> &str {
    if site.starts_with("file:") { "file://" } else { site }
}
