//! What is stored about each site: the user's rules, and the definitions that agents first saw.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use serde_json::Value;
use tabmux_protocol::{
    Json, Origin, Timestamp,
    limits::{SITE_BYTES, TOOLS_PER_FRAME},
    site::{Rule, SiteRecord},
    tool::Definition,
};

use crate::Changes;

pub struct Records {
    by_origin: BTreeMap<Origin, SiteRecord>,
    unsaved: BTreeSet<Origin>,
    /// False if the stored rules are unknown, and so might block any site.
    allows_local: bool,
}

impl Records {
    pub(super) fn new(records: Option<Vec<SiteRecord>>) -> Self {
        let allows_local = records.is_some();
        let records = records.into_iter().flatten().map(|record| (record.origin.clone(), record));
        Self { by_origin: records.collect(), unsaved: BTreeSet::new(), allows_local }
    }

    pub fn all(&self) -> impl Iterator<Item = &SiteRecord> {
        self.by_origin.values()
    }

    pub fn get(&self, origin: &Origin) -> Option<&SiteRecord> {
        self.by_origin.get(origin)
    }

    pub fn edit(&mut self, origin: &Origin) -> &mut SiteRecord {
        self.unsaved.insert(origin.clone());
        let blank = || SiteRecord { origin: origin.clone(), ..Default::default() };
        self.by_origin.entry(origin.clone()).or_insert_with(blank)
    }

    pub fn forget(&mut self, origin: &Origin) {
        self.unsaved.insert(origin.clone());
        self.by_origin.remove(origin);
    }

    /// `None` while the site waits for approval.
    pub fn site_rule(&self, origin: &Origin) -> Option<Rule> {
        let is_local = || self.allows_local && (origin.is_loopback() || origin.is_server());
        let chosen = self.get(origin).and_then(|record| record.rule);
        chosen.or_else(|| is_local().then_some(Rule::Allow))
    }

    /// A tool's own rule counts only while its site is `allow` or `ask`.
    pub fn tool_rule(&self, origin: &Origin, tool: &str) -> Option<Rule> {
        let site = self.site_rule(origin);
        let own = self.get(origin).and_then(|record| record.tool_rules.get(tool));
        own.copied().filter(|_| site > Some(Rule::Block)).or(site)
    }

    /// Keeps the first definition that agents saw, to show the user later changes. There is nothing
    /// to show where the user made them: on a local site that they never had to allow, or in their script.
    pub fn note_seen(
        &mut self,
        origin: &Origin,
        definition: &Definition,
        is_of_users_script: bool,
        now: Timestamp,
    ) {
        if self.site_rule(origin) <= Some(Rule::Block) {
            return;
        }
        let name = &definition.name;
        let is_users_site =
            origin.is_loopback() && self.get(origin).is_none_or(|it| it.rule.is_none());
        let is_own_edit = |then: &Definition| {
            // That hint ends the chat's questions, and a page can pose as the script.
            let gains_hint = definition.is_read_only() && !then.is_read_only();
            then != definition
                && !gains_hint
                && (is_users_site || is_of_users_script && then.source == definition.source)
        };
        if self.get(origin).and_then(|record| record.approved.get(name)).is_none_or(is_own_edit) {
            self.edit(origin).approved.insert(name.clone(), definition.clone());
        }
        // Not worth a write: it is stored with the next new tool, which is when it matters.
        if let Some(record) = self.by_origin.get_mut(origin) {
            record.last_seen.insert(name.clone(), now);
        }
    }

    /// Drops the definitions that have gone longest unseen, while the site has too many.
    pub fn shed(&mut self, origin: &Origin, is_offered: impl Fn(&str) -> bool, now: Timestamp) {
        let Some(SiteRecord { approved, last_seen, .. }) = self.by_origin.get_mut(origin) else {
            return;
        };
        let mut bytes: usize = approved.values().map(Definition::byte_size).sum();
        let is_over = |count, bytes| count > TOOLS_PER_FRAME || bytes > SITE_BYTES;
        if !is_over(approved.len(), bytes) {
            return;
        }
        let (offered, mut vanished): (Vec<_>, Vec<_>) =
            approved.keys().cloned().partition(|name| is_offered(name));
        last_seen.extend(offered.into_iter().map(|name| (name, now)));
        vanished.sort_by_key(|name| last_seen.get(name).map(|moment| *moment as u64));
        for name in vanished {
            if is_over(approved.len(), bytes) {
                bytes -= approved.remove(&name).map_or(0, |dropped| dropped.byte_size());
                last_seen.remove(&name);
                self.unsaved.insert(origin.clone());
            }
        }
    }

    pub fn changed_from(&self, origin: &Origin, now: &Definition) -> Option<&Definition> {
        // A file that has been through an editor has other spaces, and perhaps another order.
        let differ = |then: &Option<Json>, now: &Option<Json>| {
            let read = |json: &Option<Json>| json.as_ref()?.parse::<Value>().ok();
            then != now && read(then).is_none_or(|then| Some(then) != read(now))
        };
        self.get(origin)?.approved.get(&now.name).filter(|then| {
            then.description != now.description
                || differ(&then.input_schema, &now.input_schema)
                || differ(&then.output_schema, &now.output_schema)
                || differ(&then.annotations, &now.annotations)
        })
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn take_unsaved(&mut self) -> Changes {
        let mut changes = Changes::default();
        for origin in mem::take(&mut self.unsaved) {
            match self.by_origin.get(&origin) {
                Some(record) => changes.sites.push(record.clone()),
                None => changes.forgotten.push(origin),
            }
        }
        changes
    }
}
