//! Tells clients what has changed. The first change goes out at once; a burst is merged.

use std::{collections::BTreeMap, mem};

use tabmux_protocol::{
    Timestamp,
    catalog::{CatalogChange, Delta, Listed, Overview, SiteLibrary},
    panel::{QuestionId, ViewChange},
};

use crate::{Client, Effect, Hub, Sleeper, Ticket, registry::Stale};

const PUBLISH_GAP_MS: f64 = 20.0;
/// Each change resends the list of tabs with their tools' names, so the gap grows with those.
const GAP_PER_TOOL_MS: f64 = 0.01;
/// For what the hub notes by itself. The user's own edits are stored at once.
const SAVE_GAP_MS: f64 = 1_000.0;

#[derive(Default)]
pub struct Publisher {
    hosts: BTreeMap<Ticket, Mirror>,
    panels: Vec<Ticket>,
    questions: Vec<QuestionId>,
    sleepers: Vec<Sleeper>,
    published_at: Timestamp,
    saved_at: Timestamp,
}

/// What a host has been told.
#[derive(Default)]
struct Mirror {
    tools: BTreeMap<String, Listed>,
    libraries: BTreeMap<String, SiteLibrary>,
    overview: Option<Overview>,
}

impl Publisher {
    pub fn has_panels(&self) -> bool {
        !self.panels.is_empty()
    }

    pub fn forget(&mut self, client: Client) {
        match client {
            Client::Host(link) => drop(self.hosts.remove(&link)),
            Client::Panel(link) => self.panels.retain(|panel| *panel != link),
        }
    }
}

impl Hub {
    pub(crate) fn welcome(&mut self, client: Client) {
        let everything = Stale {
            names: self.registry.names().cloned().collect(),
            sites: self.known_origins().into_iter().map(str::to_owned).collect(),
            ..Stale::default()
        };
        match client {
            Client::Host(link) => self.update_host(link, Mirror::default(), &everything),
            Client::Panel(link) => {
                let questions = Some(self.questions().cloned().collect());
                let view = ViewChange { questions, ..self.view_change(&everything) };
                self.publisher.panels.push(link);
                self.effects.push(Effect::View(link, Box::new(view)));
            }
        }
    }

    pub(crate) fn publish_when_due(&mut self) {
        let gap = PUBLISH_GAP_MS + GAP_PER_TOOL_MS * self.registry.names().len() as f64;
        if !self.registry.stale.is_empty() && self.is_due(self.publisher.published_at + gap) {
            self.publish();
        }
        self.publish_questions();
        if self.policy.has_unsaved() && self.is_due(self.publisher.saved_at + SAVE_GAP_MS) {
            self.publisher.saved_at = self.now;
            self.effects.push(Effect::Save(self.policy.take_unsaved(), None));
        }
    }

    pub(crate) fn publish(&mut self) {
        self.publisher.published_at = self.now;
        for origin in self.registry.stale.sites.clone() {
            self.refresh_pin(&origin);
        }
        let stale = mem::take(&mut self.registry.stale);
        for name in &stale.names {
            if let Some((_, provider)) = self.best(self.registry.having(name)) {
                self.policy.note_seen(&provider.origin, &provider.tools[name].definition);
            }
        }
        for (host, mirror) in mem::take(&mut self.publisher.hosts) {
            self.update_host(host, mirror, &stale);
        }
        if self.publisher.has_panels() {
            self.update_panels(self.view_change(&stale));
        }
        let badges: Vec<Effect> = stale.tabs.iter().map(|tab| self.badge(*tab)).collect();
        self.effects.extend(badges);
        let sleepers = self.sleepers();
        if sleepers != self.publisher.sleepers {
            self.publisher.sleepers.clone_from(&sleepers);
            self.effects.push(Effect::Remember(sleepers));
        }
    }

    fn publish_questions(&mut self) {
        let ids: Vec<QuestionId> = self.questions().map(|question| question.id).collect();
        if ids != self.publisher.questions {
            self.effects.push(Effect::Asking(!ids.is_empty()));
            self.publisher.questions = ids;
            let questions = Some(self.questions().cloned().collect());
            self.update_panels(ViewChange { questions, ..ViewChange::default() });
        }
    }

    fn update_host(&mut self, host: Ticket, mut mirror: Mirror, stale: &Stale) {
        let overview = Some(self.overview());
        let change = CatalogChange {
            tools: difference(&mut mirror.tools, &stale.names, |name| self.listed_tool(name)),
            libraries: difference(&mut mirror.libraries, &stale.sites, |origin| {
                self.listed_library(origin)
            }),
            overview: overview.clone().filter(|_| overview != mirror.overview),
        };
        mirror.overview = overview;
        self.publisher.hosts.insert(host, mirror);
        if change != CatalogChange::default() {
            self.effects.push(Effect::Catalog(host, change));
        }
    }

    fn update_panels(&mut self, change: ViewChange) {
        let views = self
            .publisher
            .panels
            .iter()
            .map(|panel| Effect::View(*panel, Box::new(change.clone())));
        self.effects.extend(views);
    }

    fn view_change(&self, stale: &Stale) -> ViewChange {
        ViewChange {
            tools: delta(&stale.names, |name| self.tool_view(name)),
            sites: delta(&stale.sites, |origin| self.site_view(origin)),
            tabs: Some(self.tab_views()),
            questions: None,
            settings: Some(self.settings.clone()),
        }
    }
}

fn delta<'a, T>(
    keys: impl IntoIterator<Item = &'a String>,
    current: impl Fn(&str) -> Option<T>,
) -> Delta<T> {
    let mut delta = Delta::default();
    for key in keys {
        match current(key) {
            Some(value) => delta.put.push(value),
            None => delta.remove.push(key.clone()),
        }
    }
    delta
}

/// Like [`delta`], but only what differs from `known`, which it brings up to date. So a host never
/// hears a name that it was not meant to know, even as a removal.
fn difference<'a, T: Clone + PartialEq>(
    known: &mut BTreeMap<String, T>,
    keys: impl IntoIterator<Item = &'a String>,
    current: impl Fn(&str) -> Option<T>,
) -> Delta<T> {
    let mut delta = Delta::default();
    for key in keys {
        match current(key) {
            Some(value) if known.get(key) != Some(&value) => {
                known.insert(key.clone(), value.clone());
                delta.put.push(value);
            }
            None if known.remove(key).is_some() => delta.remove.push(key.clone()),
            _ => {}
        }
    }
    delta
}
