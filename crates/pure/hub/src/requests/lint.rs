//! `tabmux lint`. A page without tools never connects, so it is asked whether it has failed.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use tabmux_protocol::{
    CallId, Origin, TabId, Timestamp,
    tool::{Finding, Severity},
};

use crate::{
    Asker, Effect, Hub, PageError, TabInfo, Touch,
    access::{Action, Party, Permit},
    provider::Kind,
};

/// A blocked page answers only when it next can.
const ANSWER_LIMIT_MS: f64 = 2_000.0;

#[derive(Default)]
pub struct Lintings(BTreeMap<CallId, Linting>);

struct Linting {
    asker: Asker,
    only: Option<Origin>,
    expires: Timestamp,
    awaited: BTreeMap<TabId, Origin>,
    page_errors: Vec<Finding>,
}

impl Lintings {
    pub fn take_answer(&mut self, id: CallId, tab: TabId, error: Option<PageError>) {
        let Some(linting) = self.0.get_mut(&id) else { return };
        // The tab may have moved on since it was permitted.
        if let (Some(site), Some(PageError { url, text })) = (linting.awaited.remove(&tab), error)
            && Origin::of_url(&url).as_ref() == Some(&site)
        {
            linting.page_errors.push(Finding::of_page_error(site, &text));
        }
    }
}

impl Hub {
    pub(super) fn start_lint(
        &mut self,
        asker: Asker,
        only: Option<Origin>,
        tabs: Vec<TabInfo>,
    ) -> Result<(), String> {
        let only = only.map(|typed| Origin::typed(&typed, self.profile.normalise)).transpose()?;
        let (id, mut awaited) = (self.calls.fresh_id(), BTreeMap::new());
        for tab in tabs.iter().filter(|tab| !tab.is_asleep()) {
            if let Some(site) = Origin::of_url(&tab.url)
                && only.as_ref().map_or_else(|| self.should_have_tools(&site), |only| *only == site)
                && let Some(permit) =
                    self.access.permit(asker.client.into(), Action::SeeSite, &site)
            {
                awaited.insert(tab.id, site);
                self.effects.push(Effect::Touch(permit, Touch::ReadPageError(id, tab.id)));
            }
        }
        let (expires, page_errors) = (self.now + ANSWER_LIMIT_MS, Vec::new());
        self.lintings.0.insert(id, Linting { asker, only, expires, awaited, page_errors });
        Ok(())
    }

    /// Someone else's site may be allowed only for page control or recipes, and throws as it likes.
    fn should_have_tools(&self, site: &Origin) -> bool {
        let has_recipes = self.registry.of_site(site).any(|it| matches!(it.1.kind, Kind::Recipes));
        site.is_loopback()
            || self.access.records.get(site).is_some_and(|record| !record.approved.is_empty())
            || !(has_recipes || self.access.has_lasting_grant(site))
    }

    pub(crate) fn finish_lints(&mut self) {
        for (id, linting) in mem::take(&mut self.lintings.0) {
            if !(linting.awaited.is_empty() || self.is_due(linting.expires)) {
                self.lintings.0.insert(id, linting);
                continue;
            }
            let Linting { asker, only, page_errors, .. } = linting;
            match self.findings(asker.client.into(), only, page_errors) {
                Ok(findings) => self.answer(asker, &findings),
                Err(message) => self.refuse(asker, message),
            }
        }
    }

    fn findings(
        &self,
        party: Party,
        only: Option<Origin>,
        mut findings: Vec<Finding>,
    ) -> Result<Vec<Finding>, String> {
        let is_wanted = |origin: &Origin| only.as_ref().is_none_or(|only| only == origin);
        let permit = |origin: &Origin| self.access.permit(party, Action::SeeSite, origin);
        findings.retain(|finding| permit(&finding.origin).is_some());
        findings.extend(self.script_findings(party).filter(|finding| is_wanted(&finding.origin)));

        let authored = self.registry.all().filter(|(_, it)| !matches!(it.kind, Kind::Extension));
        let sites: BTreeSet<_> = authored.map(|(_, provider)| &provider.origin).collect();
        let sites: Vec<Permit> =
            sites.into_iter().filter(|origin| is_wanted(origin)).filter_map(permit).collect();
        findings.extend(sites.iter().flat_map(|permit| self.rejections(permit.origin())));

        let mut has_checked = sites.iter().any(|site| self.library(site.origin()).is_some());
        for (provider, tool) in self.registry.names().filter_map(|name| self.leading(name)) {
            if is_wanted(&tool.origin)
                && let Some(permit) = self.access.permit(party, Action::SeeTool(tool), &tool.origin)
            {
                has_checked |= !matches!(provider.kind, Kind::Extension);
                let is_wanted = only.is_some() || tool.definition.source.is_users();
                let problems = provider
                    .problems_of(tool)
                    .filter(|it| is_wanted || it.severity == Severity::Error);
                findings.extend(problems.map(|problem| Finding {
                    origin: permit.origin().clone(),
                    tool: tool.definition.name.clone(),
                    problem,
                }));
            }
        }
        match only {
            _ if has_checked || !findings.is_empty() => Ok(findings),
            Some(origin) => {
                Err(format!("{origin} is not allowed, or has no open page with tools."))
            }
            None => Err("Nothing was checked: no allowed site has an open page with tools.".into()),
        }
    }
}
