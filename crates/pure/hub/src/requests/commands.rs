//! What programs on this machine ask through the host.

use tabmux_protocol::{
    Origin,
    host::SiteRule,
    question::Subject,
    script::{Review, ScriptReach},
    site::Rule,
};

use crate::{
    Asker, CommandRequest, Effect, Hub, Installer, Touch,
    access::{Action, Conditional, Party, Permit, Verdict},
    naming::stable_name,
    questions::{REVIEW_LIMIT_MS, Settlement, Waiter},
};

impl Hub {
    #[inline(never)]
    pub(crate) fn serve_command(&mut self, asker: Asker, request: CommandRequest) {
        let served = match request {
            CommandRequest::Sites => {
                return self.answer(asker, &self.site_rules(asker.client.into()));
            }
            CommandRequest::ProbePages => return self.probe_pages(asker),
            CommandRequest::ListScripts(listing) => {
                return self.answer(asker, &self.sift_listing(asker.client.into(), listing));
            }
            CommandRequest::SetRule { origin, tool, rule } => {
                self.propose_rule(asker, &origin, tool, rule)
            }
            CommandRequest::SetControl { origin, on } => self.propose_control(asker, &origin, on),
            CommandRequest::AddScript { review, reach } => self.add_script(asker, review, reach),
            CommandRequest::Lint { origin, tabs } => self.start_lint(asker, origin, tabs),
        };
        served.unwrap_or_else(|message| self.refuse(asker, message));
    }

    fn site_rules(&self, party: Party) -> Vec<SiteRule> {
        let site_rule = |origin: &Origin| {
            let permit = |action| self.access.permit(party, action, origin);
            let permit = permit(Action::ReadRule).or_else(|| permit(Action::NameWaitingSite))?;
            // The names of a hidden site's tools stay hidden.
            let record = self
                .access
                .permit(party, Action::SeeSite, origin)
                .and(self.access.records.get(origin));
            Some(SiteRule {
                origin: permit.into_origin(),
                rule: self.access.records.site_rule(origin),
                control: self.access.has_lasting_grant(origin),
                tools: record.map(|record| record.tool_rules.clone()).unwrap_or_default(),
            })
        };
        self.known_origins().into_iter().filter_map(site_rule).collect()
    }

    fn propose_rule(
        &mut self,
        asker: Asker,
        typed: &str,
        tool: Option<String>,
        rule: Rule,
    ) -> Result<(), String> {
        let origin = Origin::typed(typed, self.profile.normalise)?;
        let tool = tool.map(|name| self.own_name(&origin, name));
        let action = Action::SetRule(rule, tool.as_deref());
        let verdict = self.access.decide(asker.client.into(), action, &origin);
        self.propose(asker, verdict, Subject::Rule { origin, tool, rule }, self.call_timeout_ms())
    }

    /// The page's name for a tool that may have been given by its stable one.
    fn own_name(&self, origin: &Origin, name: String) -> String {
        let offered = self.registry.of_site(origin).flat_map(|(_, it)| it.tools.values());
        let record = self.access.records.get(origin).into_iter();
        let remembered = record.flat_map(|it| it.tool_rules.keys().chain(it.approved.keys()));
        let mut known = offered.map(|tool| &tool.definition.name).chain(remembered);
        known.find(|own| stable_name(origin, own) == name).cloned().unwrap_or(name)
    }

    fn propose_control(&mut self, asker: Asker, typed: &str, on: bool) -> Result<(), String> {
        let origin = Origin::typed(typed, self.profile.normalise)?;
        match self.access.decide(asker.client.into(), Action::GiveControl(on), &origin) {
            Verdict::Permit(permit) if !on => {
                self.set_lasting_control(permit.origin(), false);
                self.save(asker, None);
                Ok(())
            }
            verdict => {
                self.propose(asker, verdict, Subject::Control { origin }, self.call_timeout_ms())
            }
        }
    }

    fn add_script(
        &mut self,
        asker: Asker,
        review: Box<Review>,
        reach: ScriptReach,
    ) -> Result<(), String> {
        let action = Action::InstallScript(reach);
        match self.access.decide(asker.client.into(), action, &Origin::default()) {
            // One at a time, so that a command cannot bury the user in reviews.
            Verdict::Ask(_) if self.questions.has_script() => {
                Err("Another script is waiting for review in the browser.".into())
            }
            verdict => self.propose(asker, verdict, Subject::Script(review), REVIEW_LIMIT_MS),
        }
    }

    fn propose(
        &mut self,
        asker: Asker,
        verdict: Verdict,
        subject: Subject,
        patience_ms: f64,
    ) -> Result<(), String> {
        match verdict {
            Verdict::Permit(permit) => self.carry_out(asker, subject, permit, false),
            Verdict::Ask(conditional) => {
                let waiter = Waiter::Request(asker, conditional);
                let asked = self.questions.ask(subject, self.now + patience_ms, waiter);
                asked.map_err(|full| full.message())?;
            }
            Verdict::Refuse(_) => return Err("That is not allowed.".into()),
        }
        Ok(())
    }

    pub(crate) fn settle_request(
        &mut self,
        asker: Asker,
        subject: Subject,
        conditional: Conditional,
        settlement: Settlement,
    ) {
        let message = match (settlement, &subject) {
            (Settlement::Agreed { consent, always }, _) => {
                return self.carry_out(asker, subject, conditional.meet(&consent), always);
            }
            (Settlement::Withdrawn, _) => "The request was withdrawn.",
            (_, Subject::Script(_)) => {
                "The script was not approved in the browser, so it is not installed."
            }
            (Settlement::Declined, _) => "The user declined; the rule is unchanged.",
            (Settlement::Unanswered, _) => {
                "Nobody confirmed it in the browser; the rule is unchanged."
            }
        };
        self.refuse(asker, message);
    }

    fn carry_out(&mut self, asker: Asker, subject: Subject, permit: Permit, always: bool) {
        match subject {
            Subject::Rule { rule, tool, .. } => {
                let record = self.access.records.edit(permit.origin());
                match tool {
                    Some(tool) => _ = record.tool_rules.insert(tool, rule),
                    None => record.rule = Some(rule),
                }
                self.site_changed(permit.origin());
                self.save(asker, None);
            }
            Subject::Script(review) => {
                let installer = Installer::Command(asker);
                let install = Touch::InstallScript { installer, review, trusts_saves: always };
                self.effects.push(Effect::Touch(permit, install));
            }
            Subject::Control { .. } => {
                self.set_lasting_control(permit.origin(), true);
                self.save_grant(asker);
            }
            Subject::Call { .. }
            | Subject::Access { .. }
            | Subject::Steps { .. }
            | Subject::Recipes(_) => {
                unreachable!("it has another waiter")
            }
        }
    }
}
