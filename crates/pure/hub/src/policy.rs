//! The user's rules, and what is stored about each site.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use tabmux_protocol::{
    catalog::server_key,
    limits::TOOLS_PER_FRAME,
    origin::is_loopback,
    site::{Rule, SiteRecord},
    tool::Definition,
};

use crate::Changes;

pub struct Policy {
    records: BTreeMap<String, SiteRecord>,
    unsaved: BTreeSet<String>,
    /// False if the stored rules are unknown, and so might block any site.
    allows_local: bool,
}

/// Whether agents may see what this rule covers.
pub fn shows(rule: Option<Rule>) -> bool {
    rule >= Some(Rule::Ask)
}

impl Policy {
    pub fn new(records: Option<Vec<SiteRecord>>) -> Self {
        let allows_local = records.is_some();
        let records = records.into_iter().flatten().map(|record| (record.origin.clone(), record));
        Self { records: records.collect(), unsaved: BTreeSet::new(), allows_local }
    }

    pub fn records(&self) -> impl Iterator<Item = &SiteRecord> {
        self.records.values()
    }

    pub fn record(&self, origin: &str) -> Option<&SiteRecord> {
        self.records.get(origin)
    }

    pub fn edit(&mut self, origin: &str) -> &mut SiteRecord {
        self.unsaved.insert(origin.to_owned());
        let blank = || SiteRecord { origin: origin.to_owned(), ..Default::default() };
        self.records.entry(origin.to_owned()).or_insert_with(blank)
    }

    pub fn forget(&mut self, origin: &str) {
        self.unsaved.insert(origin.to_owned());
        self.records.remove(origin);
    }

    /// `None` while the site waits for approval.
    pub fn site_rule(&self, origin: &str) -> Option<Rule> {
        let is_local =
            || self.allows_local && (is_loopback(origin) || server_key(origin).is_some());
        let chosen = self.record(origin).and_then(|record| record.rule);
        chosen.or_else(|| is_local().then_some(Rule::Allow))
    }

    pub fn tool_rule(&self, origin: &str, tool: &str) -> Option<Rule> {
        let site = self.site_rule(origin);
        let own = self.record(origin).and_then(|record| record.tool_rules.get(tool));
        own.copied().filter(|_| shows(site)).or(site)
    }

    /// A loopback port that never offered tools may be an admin page, which no agent should open.
    pub fn may_open(&self, origin: &str) -> bool {
        self.record(origin).is_some_and(|record| match record.rule {
            Some(rule) => rule == Rule::Allow,
            None => is_loopback(origin) && !record.approved.is_empty(),
        })
    }

    /// Keeps the first definition that agents saw, to show the user later changes.
    pub fn note_seen(&mut self, origin: &str, definition: &Definition) {
        let is_new = self.record(origin).is_none_or(|record| {
            record.approved.len() < TOOLS_PER_FRAME
                && !record.approved.contains_key(&definition.name)
        });
        if is_new && shows(self.site_rule(origin)) {
            self.edit(origin).approved.insert(definition.name.clone(), definition.clone());
        }
    }

    pub fn changed_from(&self, origin: &str, now: &Definition) -> Option<&Definition> {
        self.record(origin)?.approved.get(&now.name).filter(|then| {
            (&then.description, &then.input_schema, &then.output_schema)
                != (&now.description, &now.input_schema, &now.output_schema)
        })
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn take_unsaved(&mut self) -> Changes {
        let mut changes = Changes::default();
        for origin in mem::take(&mut self.unsaved) {
            match self.records.get(&origin) {
                Some(record) => changes.sites.push(record.clone()),
                None => changes.forgotten.push(origin),
            }
        }
        changes
    }
}
