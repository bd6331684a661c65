//! Everything that the panel and the CLI ask of the hub, other than calls.

use std::collections::{BTreeMap, BTreeSet};

use tabmux_protocol::{
    Json, Timestamp,
    catalog::{TabState, server_key},
    host::{PageProbe, SiteRule},
    mask,
    origin::{is_loopback, site_of_url},
    panel::{Question, QuestionId, SiteEdit, Subject},
    provider::{CallId, Order},
    site::{Backup, Rule, Settings},
    tool::Finding,
};

use crate::{
    Asker, Changes, Effect, Hub, ProviderId, Request,
    policy::shows,
    visits::{Purpose, public_origin},
};

const PROBE_LIMIT_MS: f64 = 2_000.0;
const TIMEOUT_SECONDS: std::ops::RangeInclusive<u32> = 1..=3_600;

/// Requests that wait for the user or for pages.
#[derive(Default)]
pub struct Pending {
    proposals: BTreeMap<QuestionId, (Asker, Rule, Question)>,
    probes: BTreeMap<CallId, Probe>,
}

struct Probe {
    asker: Asker,
    expires: Timestamp,
    pages: BTreeMap<ProviderId, PageProbe>,
}

impl Pending {
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.proposals.values().map(|(_, _, question)| question)
    }
}

impl Hub {
    pub(crate) fn take_request(&mut self, asker: Asker, request: Request) {
        let done = match request {
            Request::Sites => self.answer(asker, &self.site_rules()),
            Request::ProposeRule { origin, rule } => self.propose_rule(asker, origin, rule),
            Request::EditSite { origin, edit } => self.edit_site(asker, &origin, edit),
            Request::OpenPage { url } => self.open_page(asker, url),
            Request::Lint { origin } => {
                self.lint(origin.as_deref()).and_then(|found| self.answer(asker, &found))
            }
            Request::ProbePages => self.probe_pages(asker),
            Request::Decide { question, yes } => {
                self.decide(question, yes).and_then(|()| self.answer(asker, &()))
            }
            Request::SetSettings(settings) => {
                self.import(asker, Backup { version: Backup::VERSION, settings, sites: Vec::new() })
            }
            Request::Export => {
                let mut sites: Vec<_> = self.policy.records().cloned().collect();
                for pin in sites.iter_mut().filter_map(|site| site.pin.as_mut()) {
                    pin.url = mask::url(&pin.url);
                }
                self.answer(
                    asker,
                    &Backup { version: Backup::VERSION, settings: self.settings.clone(), sites },
                )
            }
            Request::Import(backup) => self.import(asker, backup),
        };
        if let Err(message) = done {
            self.refuse(asker, message);
        }
    }

    fn answer(&mut self, asker: Asker, value: &impl serde::Serialize) -> Result<(), String> {
        self.effects.push(Effect::Answer(asker, Ok(Json::of(value))));
        Ok(())
    }

    fn refuse(&mut self, asker: Asker, message: impl Into<String>) {
        self.effects.push(Effect::Answer(asker, Err(message.into())));
    }

    fn site_rules(&self) -> Vec<SiteRule> {
        let origins =
            self.known_origins().into_iter().filter(|origin| server_key(origin).is_none());
        let site_rule = |origin: &str| {
            let rule = self.policy.site_rule(origin);
            SiteRule {
                origin: if rule.is_some() { origin } else { public_origin(origin) }.to_owned(),
                rule,
            }
        };
        origins.map(site_rule).collect()
    }

    fn propose_rule(&mut self, asker: Asker, origin: String, rule: Rule) -> Result<(), String> {
        let loosens = rule > self.policy.site_rule(&origin).unwrap_or(Rule::Block);
        if !loosens || is_loopback(&origin) {
            return self.edit_site(asker, &origin, SiteEdit::Rule(rule));
        }
        let id = self.ticket();
        let expires = self.now + self.call_timeout_ms();
        let question = Question { id, origin, expires, subject: Subject::Rule(rule) };
        self.pending.proposals.insert(id, (asker, rule, question));
        Ok(())
    }

    fn decide(&mut self, id: QuestionId, yes: bool) -> Result<(), String> {
        match self.pending.proposals.remove(&id) {
            Some((asker, rule, question)) if yes => {
                self.edit_site(asker, &question.origin, SiteEdit::Rule(rule))?
            }
            Some((asker, ..)) => self.refuse(asker, "The user declined; the rule is unchanged."),
            None if self.decide_call(id, yes) => {}
            None => return Err("That question is no longer open.".into()),
        }
        Ok(())
    }

    fn edit_site(&mut self, asker: Asker, origin: &str, edit: SiteEdit) -> Result<(), String> {
        match edit {
            SiteEdit::Rule(rule) => self.policy.edit(origin).rule = Some(rule),
            SiteEdit::ToolRule { tool, rule: Some(rule) } => {
                self.policy.edit(origin).tool_rules.insert(tool, rule);
            }
            SiteEdit::ToolRule { tool, rule: None } => {
                self.policy.edit(origin).tool_rules.remove(&tool);
            }
            SiteEdit::Pin(true) => {
                let pin = self
                    .tabs_by_focus()
                    .into_iter()
                    .find_map(|tab| self.pin_of(origin, tab.info.id));
                self.policy.edit(origin).pin =
                    Some(pin.ok_or("Open a page of the site that has tools, then pin it.")?);
            }
            SiteEdit::Pin(false) => self.policy.edit(origin).pin = None,
            SiteEdit::ChatTrusted(trusted) => self.policy.edit(origin).chat_trusted = trusted,
            // Publishing notes the present definition in its place.
            SiteEdit::Acknowledge { tool } => drop(self.policy.edit(origin).approved.remove(&tool)),
            SiteEdit::Forget => self.policy.forget(origin),
        }
        self.site_changed(origin);
        self.save(asker, None);
        Ok(())
    }

    fn import(&mut self, asker: Asker, backup: Backup) -> Result<(), String> {
        if !TIMEOUT_SECONDS.contains(&backup.settings.call_timeout_seconds) {
            return Err(format!(
                "The call timeout must be from {} to {} seconds.",
                TIMEOUT_SECONDS.start(),
                TIMEOUT_SECONDS.end()
            ));
        }
        for mut record in backup.sites {
            // An export lacks the credentials that the pinned address has here.
            let own = self.policy.record(&record.origin).and_then(|own| own.pin.as_ref());
            if let (Some(new), Some(own)) = (&mut record.pin, own)
                && new.url == mask::url(&own.url)
            {
                new.url.clone_from(&own.url);
            }
            let origin = record.origin.clone();
            *self.policy.edit(&origin) = record;
            self.site_changed(&origin);
        }
        self.settings = backup.settings.clone();
        self.save(asker, Some(backup.settings));
        Ok(())
    }

    fn site_changed(&mut self, origin: &str) {
        self.list_pin(origin);
        self.registry.touch(|provider| provider.origin == origin);
        self.registry.stale.sites.insert(origin.to_owned());
    }

    /// By the time the asker has its answer, the change is in force and stored.
    fn save(&mut self, asker: Asker, settings: Option<Settings>) {
        self.revoke_calls();
        self.publish();
        self.effects
            .push(Effect::Save(Changes { settings, ..self.policy.take_unsaved() }, Some(asker)));
    }

    fn open_page(&mut self, asker: Asker, url: String) -> Result<(), String> {
        let site = site_of_url(&url).filter(|site| site.starts_with("http"));
        let site = site.ok_or("Only http and https pages can be opened.")?;
        if !self.policy.may_open(&site) {
            return Err(format!(
                "{site} is not allowed, so it was not opened. The user can allow it in the Tabmux \
                 panel, or with `tabmux sites allow {site}`."
            ));
        }
        self.start_visit(url, None, Purpose::OpenPage(asker));
        Ok(())
    }

    fn lint(&self, only: Option<&str>) -> Result<Vec<Finding>, String> {
        let is_open = |origin: &str| {
            let shared = self.registry.of_site(origin).any(|(_, provider)| provider.is_shared());
            shared && shows(self.policy.site_rule(origin))
        };
        if let Some(origin) = only.filter(|origin| !is_open(origin)) {
            return Err(format!("{origin} is not allowed, or has no open page with tools."));
        }
        let wanted = |origin: &&str| only.is_none_or(|only| only == *origin) && is_open(origin);
        let origins: BTreeSet<&str> = self.known_origins().into_iter().filter(wanted).collect();
        let mut findings: Vec<Finding> =
            origins.iter().flat_map(|origin| self.rejections(origin)).collect();
        for (provider, tool) in self.registry.names().filter_map(|name| self.leading(name)) {
            let name = &tool.definition.name;
            if origins.contains(tool.origin.as_str())
                && shows(self.policy.tool_rule(&tool.origin, name))
            {
                let finding =
                    |problem| Finding { origin: tool.origin.clone(), tool: name.clone(), problem };
                findings.extend(provider.problems_of(tool).map(finding));
            }
        }
        Ok(findings)
    }

    fn probe_pages(&mut self, asker: Asker) -> Result<(), String> {
        let id = self.ticket();
        let mut pages = BTreeMap::new();
        for (page, provider) in self.registry.all() {
            let tab = provider.tab().and_then(|tab| self.tabs.get(&tab));
            let is_awake = tab.is_some_and(|tab| self.tab_state(tab) == TabState::Live);
            if is_awake && provider.is_connected() && shows(self.policy.site_rule(&provider.origin))
            {
                pages.insert(page, PageProbe { origin: provider.origin.clone(), answered: false });
                self.effects.push(Effect::Order(page, Order::Ping(id)));
            }
        }
        self.pending.probes.insert(id, Probe { asker, expires: self.now + PROBE_LIMIT_MS, pages });
        Ok(())
    }

    pub(crate) fn note_pong(&mut self, provider: ProviderId, id: CallId) {
        if let Some(page) =
            self.pending.probes.get_mut(&id).and_then(|probe| probe.pages.get_mut(&provider))
        {
            page.answered = true;
        }
    }

    pub(crate) fn expire_requests(&mut self) {
        for (id, proposal) in std::mem::take(&mut self.pending.proposals) {
            match self.is_due(proposal.2.expires) {
                true => self.refuse(
                    proposal.0,
                    "Nobody confirmed it in the browser; the rule is unchanged.",
                ),
                false => drop(self.pending.proposals.insert(id, proposal)),
            }
        }
        for (id, probe) in std::mem::take(&mut self.pending.probes) {
            if probe.pages.values().all(|page| page.answered) || self.is_due(probe.expires) {
                let pages: Vec<&PageProbe> = probe.pages.values().collect();
                self.effects.push(Effect::Answer(probe.asker, Ok(Json::of(&pages))));
            } else {
                self.pending.probes.insert(id, probe);
            }
        }
    }

    pub(crate) fn cancel_requests(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        let proposals = self.pending.proposals.extract_if(.., |_, (asker, ..)| withdrawn(*asker));
        for (_, (asker, ..)) in proposals.collect::<Vec<_>>() {
            self.refuse(asker, "The request was withdrawn.");
        }
    }
}
