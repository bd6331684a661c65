//! The allowed sites whose pages had tools, and have no tab now: an agent can open them again.

use std::collections::BTreeSet;

use tabmux_protocol::{
    catalog::ClosedSite,
    site::{Rule, SiteRecord},
    text::shortened,
};

use crate::{
    Hub,
    access::{Action, Party, Verdict},
    provider::Kind,
};

const SITES: usize = 50;
const TOOLS: usize = 20;
const NAME_CHARS: usize = 64;

impl Hub {
    pub(crate) fn closed_sites(&self, party: Party) -> Vec<ClosedSite> {
        let of_pages = self.registry.all().filter(|(_, it)| !matches!(it.kind, Kind::Recipes));
        let listed: BTreeSet<_> = of_pages.map(|(_, provider)| &provider.origin).collect();
        let is_closed = |it: &&SiteRecord| {
            it.origin.is_web() && !it.approved.is_empty() && !listed.contains(&it.origin)
        };
        let mut records: Vec<_> = self.access.records.all().filter(is_closed).collect();
        records.sort_by_cached_key(|it| {
            std::cmp::Reverse(it.last_seen.values().map(|at| *at as u64).max())
        });
        let closed = |SiteRecord { origin, approved, .. }: &SiteRecord| {
            let is_open =
                |name: &&String| self.access.records.tool_rule(origin, name) > Some(Rule::Block);
            let tools: Vec<_> = approved
                .keys()
                .filter(is_open)
                .take(TOOLS)
                .map(|it| shortened(it, NAME_CHARS))
                .collect();
            let may_open =
                !matches!(self.access.decide(party, Action::OpenPage, origin), Verdict::Refuse(_));
            let permit = self
                .access
                .permit(party, Action::SeeSite, origin)
                .filter(|_| may_open && !tools.is_empty())?;
            Some(ClosedSite { origin: permit.into_origin(), tools })
        };
        records.into_iter().filter_map(closed).take(SITES).collect()
    }
}
