//! Tells clients what has changed. The first change goes out at once; a burst is merged.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use tabmux_protocol::{
    Delta, Origin, QuestionId, Timestamp,
    catalog::{CatalogChange, Listed, Overview, SiteLibrary},
    panel::ViewChange,
};

use crate::{
    Client, Effect, Hub, LinkId, SleepingFrame, naming::stable_name, provider::Kind,
    registry::Stale,
};

const PUBLISH_GAP_MS: f64 = 20.0;
/// Each change resends the list of tabs with their tools' names, so the gap grows with those.
const GAP_PER_TOOL_MS: f64 = 0.01;
/// For what the hub notes by itself. The user's own edits are stored at once.
const SAVE_GAP_MS: f64 = 1_000.0;

#[derive(Default)]
pub struct Publisher {
    /// Hosts and chats.
    agents: BTreeMap<Client, Told>,
    panels: BTreeMap<LinkId, Panel>,
    questions: BTreeSet<QuestionId>,
    sleeping_frames: Vec<SleepingFrame>,
    published_at: Timestamp,
    saved_at: Timestamp,
}

/// What an agent has been told.
#[derive(Default)]
struct Told {
    tools: BTreeMap<String, Listed>,
    libraries: BTreeMap<Origin, SiteLibrary>,
    overview: Option<Overview>,
}

struct Panel {
    is_tab: bool,
    is_hidden: bool,
}

impl Publisher {
    pub fn has_panels(&self) -> bool {
        !self.panels.is_empty()
    }

    /// Whether the user can see a question in some panel.
    pub fn has_panel_in_view(&self) -> bool {
        self.panels.values().any(|panel| !panel.is_tab && !panel.is_hidden)
    }

    pub fn hide_panel(&mut self, link: LinkId, is_hidden: bool) {
        self.panels.entry(link).and_modify(|panel| panel.is_hidden = is_hidden);
    }

    pub fn forget(&mut self, client: Client) {
        match client {
            Client::Host(_) | Client::Chat(_) => drop(self.agents.remove(&client)),
            Client::Panel(link) => drop(self.panels.remove(&link)),
        }
    }
}

impl Hub {
    fn everything(&self) -> Stale {
        Stale {
            names: self.registry.names().cloned().collect(),
            sites: self.known_origins().into_iter().cloned().collect(),
            ..Stale::default()
        }
    }

    pub(crate) fn welcome_agent(&mut self, client: Client) {
        if !self.recipes.defer(client) {
            self.update_agent(client, Told::default(), &self.everything());
        }
    }

    pub(crate) fn welcome_panel(&mut self, link: LinkId, is_tab: bool) {
        let mut view = self.view_change(&self.everything());
        view.questions = delta(&self.publisher.questions, |id| self.questions.get(*id).cloned());
        self.publisher.panels.insert(link, Panel { is_tab, is_hidden: false });
        let parts = view.into_parts().into_iter();
        self.effects.extend(parts.map(|part| Effect::View(link, Box::new(part))));
    }

    pub(crate) fn publish_when_due(&mut self) {
        let gap = PUBLISH_GAP_MS + GAP_PER_TOOL_MS * self.registry.names().len() as f64;
        if !self.registry.stale.is_empty() && self.is_due(self.publisher.published_at + gap) {
            self.publish();
        }
        self.publish_questions();
        if self.access.records.has_unsaved() && self.is_due(self.publisher.saved_at + SAVE_GAP_MS) {
            self.publisher.saved_at = self.now;
            self.effects.push(Effect::Save(self.access.records.take_unsaved(), None));
        }
    }

    pub(crate) fn publish(&mut self) {
        self.publisher.published_at = self.now;
        for origin in self.registry.stale.sites.clone() {
            self.refresh_pin(&origin);
        }
        let stale = mem::take(&mut self.registry.stale);
        self.note_definitions(&stale);
        for (client, told) in mem::take(&mut self.publisher.agents) {
            self.update_agent(client, told, &stale);
        }
        if self.publisher.has_panels() {
            self.update_panels(self.view_change(&stale));
        }
        let badges: Vec<Effect> = stale.tabs.iter().map(|tab| self.badge(*tab)).collect();
        self.effects.extend(badges);
        let sleeping_frames = self.sleeping_frames();
        if sleeping_frames != self.publisher.sleeping_frames {
            self.publisher.sleeping_frames.clone_from(&sleeping_frames);
            self.effects.push(Effect::Remember(sleeping_frames));
        }
    }

    fn note_definitions(&mut self, stale: &Stale) {
        for name in &stale.names {
            // The user has seen each change of a recipe.
            if let Some((_, provider)) = self.best(self.registry.having(name))
                && !matches!(provider.kind, Kind::Recipes)
            {
                let definition = &provider.tools[name].definition;
                let is_of_script = self.scripts.has_installed(&definition.source);
                self.access.records.note_seen(&provider.origin, definition, is_of_script, self.now);
            }
        }
        for origin in &stale.sites {
            let is_offered =
                |own: &str| self.registry.having(&stable_name(origin, own)).next().is_some();
            self.access.records.shed(origin, is_offered, self.now);
        }
    }

    fn publish_questions(&mut self) {
        let open: BTreeSet<_> = self.questions.shown().map(|question| question.id).collect();
        let changed = &open ^ &self.publisher.questions;
        if !changed.is_empty() {
            self.publisher.questions = open;
            let questions = delta(&changed, |id| self.questions.get(*id).cloned());
            self.update_panels(ViewChange { questions, ..ViewChange::default() });
        }
    }

    fn update_agent(&mut self, client: Client, mut told: Told, stale: &Stale) {
        let party = client.into();
        let overview = Some(self.overview(party));
        let change = CatalogChange {
            tools: difference(&mut told.tools, &stale.names, |name| self.listed_tool(party, name)),
            libraries: difference(&mut told.libraries, &stale.sites, |origin| {
                self.listed_library(party, origin)
            }),
            overview: overview.clone().filter(|_| overview != told.overview),
        };
        told.overview = overview;
        self.publisher.agents.insert(client, told);
        if change != CatalogChange::default() {
            let parts = change.into_parts().into_iter();
            self.effects.extend(parts.map(|part| Effect::Catalog(client, part)));
        }
    }

    fn update_panels(&mut self, change: ViewChange) {
        for part in change.into_parts() {
            let panels = self.publisher.panels.keys();
            self.effects.extend(panels.map(|link| Effect::View(*link, Box::new(part.clone()))));
        }
    }

    fn view_change(&self, stale: &Stale) -> ViewChange {
        ViewChange {
            tools: delta(&stale.names, |name| self.tool_view(name)),
            sites: delta(&stale.sites, |origin| self.site_view(origin)),
            tabs: Some(self.tab_views()),
            questions: Delta::default(),
            settings: Some(self.settings.clone()),
            control: Some(self.control_view()),
        }
    }
}

fn delta<Key: Clone, T>(
    keys: &BTreeSet<Key>,
    current: impl Fn(&Key) -> Option<T>,
) -> Delta<Key, T> {
    let mut delta = Delta::default();
    for key in keys {
        match current(key) {
            Some(value) => delta.put.push(value),
            None => delta.remove.push(key.clone()),
        }
    }
    delta
}

/// Like [`delta`], but only what differs from `known`, which it brings up to date. So an agent never
/// hears a name that it was not meant to know, even as a removal.
fn difference<Key: Clone + Ord, T: Clone + PartialEq>(
    known: &mut BTreeMap<Key, T>,
    keys: &BTreeSet<Key>,
    current: impl Fn(&Key) -> Option<T>,
) -> Delta<Key, T> {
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
