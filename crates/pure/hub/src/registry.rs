//! Which provider has which tool, and what has changed since clients were last told.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use tabmux_protocol::{
    Origin, TabId,
    limits::{DEFINITION_BYTES, SITE_BYTES, TOOLS_PER_FRAME},
    provider::Library,
    text::clip,
    tool::{Definition, Problem, Severity},
};
use tabmux_schema::Tool;

use crate::{
    ProviderId,
    naming::{site_label, stable_name},
    provider::Provider,
};

const KEPT_REJECTIONS: usize = 100;
const REJECTION_BYTES: usize = 1_000;

#[derive(Default)]
pub struct Registry {
    providers: BTreeMap<ProviderId, Provider>,
    by_name: BTreeMap<String, BTreeSet<ProviderId>>,
    /// Of each site's definitions, with a name that several tabs have counted once.
    site_bytes: BTreeMap<Origin, usize>,
    remembered: u32,
    pub stale: Stale,
}

/// What clients may have an outdated picture of.
#[derive(Default)]
pub struct Stale {
    pub names: BTreeSet<String>,
    pub sites: BTreeSet<Origin>,
    pub tabs: BTreeSet<TabId>,
}

impl Stale {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.sites.is_empty() && self.tabs.is_empty()
    }

    fn add_place(&mut self, provider: &Provider) {
        self.sites.insert(provider.origin.clone());
        self.tabs.extend(provider.tab());
    }

    fn add(&mut self, provider: &Provider) {
        self.add_place(provider);
        self.names.extend(provider.tools.keys().cloned());
    }
}

impl Registry {
    pub fn get(&self, id: ProviderId) -> Option<&Provider> {
        self.providers.get(&id)
    }

    pub fn get_mut(&mut self, id: ProviderId) -> Option<&mut Provider> {
        self.providers.get_mut(&id)
    }

    pub fn all(&self) -> impl Iterator<Item = (ProviderId, &Provider)> {
        self.providers.iter().map(|(id, provider)| (*id, provider))
    }

    pub fn in_tab(&self, tab: TabId) -> impl Iterator<Item = (ProviderId, &Provider)> {
        self.all().filter(move |(_, provider)| provider.tab() == Some(tab))
    }

    pub fn of_site(&self, origin: &Origin) -> impl Iterator<Item = (ProviderId, &Provider)> {
        self.all().filter(move |(_, provider)| provider.origin == *origin)
    }

    pub fn having(&self, name: &str) -> impl Iterator<Item = (ProviderId, &Provider)> + use<'_> {
        self.by_name.get(name).into_iter().flatten().map(|id| (*id, &self.providers[id]))
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &String> {
        self.by_name.keys()
    }

    pub fn insert(&mut self, id: ProviderId, provider: Provider) {
        self.providers.insert(id, provider);
    }

    /// Lists tools for a provider that is not connected.
    pub fn remember(&mut self, provider: Provider, tools: Vec<Definition>) -> ProviderId {
        self.remembered += 1;
        let id = ProviderId::Remembered(self.remembered);
        self.insert(id, provider);
        self.change_tools(id, tools, &[]);
        id
    }

    pub fn remove(&mut self, id: ProviderId) {
        let Some(provider) = self.providers.get(&id) else { return };
        self.stale.add_place(provider);
        for name in provider.tools.keys().cloned().collect::<Vec<_>>() {
            self.set_tool(id, name, None);
        }
        self.providers.remove(&id);
    }

    /// Marks everything of the matching providers as stale.
    pub fn touch(&mut self, matches: impl Fn(&Provider) -> bool) {
        let matching = self.providers.values().filter(|provider| matches(provider));
        matching.for_each(|provider| self.stale.add(provider));
    }

    /// Marks what several providers may have, since focus decides whose version counts.
    pub fn touch_contested(&mut self, tab: TabId) {
        let in_tab = self.providers.values().filter(|provider| provider.tab() == Some(tab));
        let with_library = in_tab.clone().filter(|provider| provider.has_library());
        self.stale.sites.extend(with_library.map(|provider| provider.origin.clone()));
        let names = in_tab.flat_map(|provider| provider.tools.keys());
        self.stale.names.extend(names.filter(|name| self.by_name[*name].len() > 1).cloned());
        self.stale.tabs.insert(tab);
    }

    pub fn change_tools(&mut self, id: ProviderId, put: Vec<Definition>, remove: &[String]) {
        let Some(provider) = self.providers.get_mut(&id) else { return };
        self.stale.add_place(provider);
        let removed = remove.iter().map(|own_name| stable_name(&provider.origin, own_name));
        for name in removed.collect::<Vec<_>>() {
            self.set_tool(id, name, None);
        }
        remove.iter().for_each(|own_name| self.retract_rejection(id, own_name));
        put.into_iter().for_each(|definition| self.put(id, definition));
    }

    fn put(&mut self, id: ProviderId, definition: Definition) {
        let name = stable_name(&self.providers[&id].origin, &definition.name);
        if let Some(reason) = self.refusal(&self.providers[&id], &name, &definition) {
            return self.reject(id, &definition.name, &reason);
        }
        let Some(provider) = self.providers.get_mut(&id) else { return };
        provider.rejections.remove(&definition.name);
        // Pages that call `provideContext` at each render repeat themselves.
        if provider.tools.get(&name).is_none_or(|known| known.definition != definition) {
            let tool = Tool::new(name.clone(), provider.origin.clone(), definition);
            self.set_tool(id, name, Some(tool));
        }
    }

    /// The only place where a provider's tools change.
    fn set_tool(&mut self, id: ProviderId, name: String, tool: Option<Tool>) {
        let before = self.bytes_of(&name);
        let Some(provider) = self.providers.get_mut(&id) else { return };
        if let Some(old) = provider.tools.get(&name) {
            self.stale.names.extend(provider.descriptions.set(old, false));
        }
        match tool {
            Some(tool) => {
                self.stale.names.extend(provider.descriptions.set(&tool, true));
                provider.tools.insert(name.clone(), Rc::new(tool));
                self.by_name.entry(name.clone()).or_default().insert(id);
            }
            None if provider.tools.remove(&name).is_some() => unindex(&mut self.by_name, &name, id),
            None => return,
        }
        provider.revision += 1;
        provider.result_problems.remove(&name);
        let origin = &self.providers[&id].origin;
        match self.site_bytes.get(origin).unwrap_or(&0) + self.bytes_of(&name) - before {
            0 => self.site_bytes.remove(origin),
            total => self.site_bytes.insert(origin.clone(), total),
        };
        self.stale.names.insert(name);
    }

    fn bytes_of(&self, name: &str) -> usize {
        let sizes = self.having(name).map(|(_, it)| it.tools[name].definition.byte_size());
        sizes.max().unwrap_or(0)
    }

    fn refusal(&self, provider: &Provider, name: &str, definition: &Definition) -> Option<String> {
        if definition.byte_size() > DEFINITION_BYTES {
            return Some(format!(
                "Its definition passes the limit of {} KB.",
                DEFINITION_BYTES / 1024
            ));
        }
        if provider.tools.len() >= TOOLS_PER_FRAME && !provider.tools.contains_key(name) {
            return Some(format!(
                "It passes the limit of {TOOLS_PER_FRAME} tools in one frame or server."
            ));
        }
        let growth = definition.byte_size().saturating_sub(self.bytes_of(name));
        if self.site_bytes.get(&provider.origin).unwrap_or(&0) + growth > SITE_BYTES {
            let limit = SITE_BYTES >> 20;
            return Some(format!("It passes the limit of {limit} MB for all tools of one site."));
        }
        // Only server keys that differ in `_` and `-` alone can collide.
        let (_, rival) =
            self.having(name).next().filter(|(_, other)| other.origin != provider.origin)?;
        Some(format!("{} already has a tool that is listed as {name}.", rival.origin))
    }

    pub fn reject(&mut self, id: ProviderId, own_name: &str, reason: &str) {
        let Some(provider) = self.providers.get_mut(&id) else { return };
        if provider.rejections.len() < KEPT_REJECTIONS {
            let is_taken = provider.tools.contains_key(&stable_name(&provider.origin, own_name));
            let fix = match is_taken && reason.contains("already") {
                true => "Give each tool its own name. To replace one, first abort its signal.",
                false => "Correct the definition, then register the tool again.",
            };
            let problem = Problem {
                severity: Severity::Error,
                code: "rejected-registration".into(),
                message: clip(reason, REJECTION_BYTES),
                fix: fix.into(),
            };
            provider.rejections.insert(clip(own_name, REJECTION_BYTES), problem);
            self.stale.add_place(provider);
        }
    }

    pub fn retract_rejection(&mut self, id: ProviderId, own_name: &str) {
        let Some(provider) = self.providers.get_mut(&id) else { return };
        provider.rejections.remove(&clip(own_name, REJECTION_BYTES));
        self.stale.add_place(provider);
    }

    pub fn set_library(&mut self, id: ProviderId, mut library: Library) {
        let Some(provider) = self.providers.get(&id) else { return };
        let others = self.of_site(&provider.origin).filter(|(_, it)| it.tab() == provider.tab());
        let others = others.filter(|(other, it)| *other != id && it.is_connected());
        let mut bytes: usize = others.map(|(_, other)| other.library.byte_size()).sum();
        for list in [&mut library.prompts, &mut library.templates, &mut library.resources] {
            list.retain(|entry| entry.text().len() <= DEFINITION_BYTES);
            list.truncate(TOOLS_PER_FRAME);
            list.retain(|entry| {
                bytes += entry.text().len();
                bytes <= SITE_BYTES
            });
        }
        if bytes > SITE_BYTES {
            let limit = SITE_BYTES >> 20;
            let reason = format!("Some pass the limit of {limit} MB for those of one site.");
            self.reject(id, "prompts and resources", &reason);
        }
        let Some(provider) = self.providers.get_mut(&id) else { return };
        let origin = &provider.origin;
        let name = |prompt: &str| stable_name(origin, prompt);
        provider.library =
            tabmux_schema::library::list(origin, &site_label(origin), &library, name);
        self.stale.add_place(provider);
    }
}

fn unindex(by_name: &mut BTreeMap<String, BTreeSet<ProviderId>>, name: &str, id: ProviderId) {
    if by_name.get_mut(name).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
        by_name.remove(name);
    }
}
