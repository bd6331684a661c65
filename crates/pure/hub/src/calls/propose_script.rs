//! `propose_script`: an agent asks the user to install a userscript, and hears how it started.

use std::collections::BTreeSet;

use serde_json::json;
use tabmux_protocol::{
    CallId, Json, Origin, QuestionId,
    call::{Failure, FailureKind, UNKNOWN},
    question::Subject,
    script::{Added, Review, Start},
};
use tabmux_toolset::{answers::STOPPED, control::PROPOSE_SCRIPT, request::Arguments};

use super::{Finished, Stage, request_access::DECLINED};
use crate::{
    Effect, Hub, Installer, Permit, Proposal, Touch,
    access::{Action, Refusal, Verdict},
    questions::{REVIEW_LIMIT_MS, Settlement, Waiter},
    scripts::START_LIMIT_MS,
};

const NOT_INSTALLED: &str = "The script is not installed.";
const CONFINED: &str = "The script reaches outside the sites that you are confined to, so it is not \
    installed. Give each @match one of their origins, with its scheme and port, and use no @connect.";
const NAME_TAKEN: &str = "You may not replace the script of that @name. Choose another.";
const NOT_RUN: &str = "No open tab of an allowed site has run it, so its errors and tools are not \
    known yet. Use open_page, or request_access for a site that is not allowed.";
const NAMED_WARNINGS: usize = 10;

pub enum Proposing {
    Examining,
    Asking(QuestionId, Box<Proposal>),
    Installing,
}

impl Proposing {
    pub fn question(&self) -> Option<QuestionId> {
        if let Self::Asking(question, _) = self { Some(*question) } else { None }
    }

    pub fn fate(&self) -> &'static str {
        if let Self::Installing = self { UNKNOWN } else { NOT_INSTALLED }
    }
}

impl Hub {
    pub(super) fn propose_script(&mut self, id: CallId, arguments: &Json) -> Result<(), Failure> {
        let mut given = Arguments::of(arguments)?;
        let source = given.required("source")?;
        self.calls.open.entry(id).and_modify(|call| {
            call.notices.extend(given.notice(PROPOSE_SCRIPT));
            call.entry.own_name = PROPOSE_SCRIPT.into();
            call.stage = Stage::Proposing(Proposing::Examining);
        });
        self.effects.push(Effect::ExamineScript(id, source));
        Ok(())
    }

    pub(crate) fn take_proposal(&mut self, id: CallId, proposal: Result<Box<Proposal>, String>) {
        if !self.calls.open.contains_key(&id) {
            return;
        }
        let unfit =
            |why| Failure::new(FailureKind::InvalidArguments, format!("Not installed. {why}"));
        if let Err(failure) = proposal.map_err(unfit).and_then(|it| self.put_proposal(id, it)) {
            self.end(id, Err(failure), None);
        }
    }

    /// The verdict, which is the same for each site that is not refused.
    fn judge_sites(&self, id: CallId, sites: &BTreeSet<Origin>) -> Verdict {
        let party = self.calls.open[&id].party();
        let decide = |site| self.access.decide(party, Action::ProposeScript, site);
        let verdict = sites.iter().map(decide).max_by_key(|it| matches!(it, Verdict::Refuse(_)));
        verdict.unwrap_or(Verdict::Refuse(Refusal::NotForCaller))
    }

    fn put_proposal(&mut self, id: CallId, mut proposal: Box<Proposal>) -> Result<(), Failure> {
        let site = proposal.sites.last().cloned().unwrap_or_default();
        self.calls.open.entry(id).and_modify(|call| call.entry.origin = site);
        let verdict = self.judge_sites(id, &proposal.sites);
        if let Verdict::Refuse(refusal) = verdict {
            return Err(failure_of(refusal));
        }
        // It would end the other script's work on those sites, and inherit what it stored there.
        if !proposal.replaced_sites.is_empty()
            && matches!(self.judge_sites(id, &proposal.replaced_sites), Verdict::Refuse(_))
        {
            return Err(Failure::new(FailureKind::NotAllowed, NAME_TAKEN));
        }
        if let Verdict::Permit(permit) = verdict {
            self.install_proposal(id, permit, proposal.review);
            return Ok(());
        }
        if self.questions.has_script() {
            let message = format!("Another script is waiting for review. {NOT_INSTALLED}");
            return Err(Failure::new(FailureKind::Limit, message));
        }
        if self.was_declined(&proposal.review.draft.source) {
            return Err(Failure::new(FailureKind::Declined, DECLINED));
        }
        let (call, review) = (&self.calls.open[&id], &mut proposal.review);
        let origins = review.origins.iter();
        review.controlled =
            origins.filter(|site| self.controls_a_tab_of(call.party(), site)).cloned().collect();
        review.proposer = Some(call.entry.caller.clone());
        let subject = Subject::Script(Box::new(review.clone()));
        let asked = self.questions.ask(subject, self.now + REVIEW_LIMIT_MS, Waiter::Call(id));
        let question = asked.map_err(|full| Failure::new(FailureKind::Limit, full.message()))?;
        self.note_review_begun(id);
        self.set_stage(id, Stage::Proposing(Proposing::Asking(question, proposal)));
        Ok(())
    }

    /// A block, or a stop of control, ends a review that is open.
    pub(super) fn void_if_forbidden(&mut self, id: CallId) {
        if let Stage::Proposing(Proposing::Asking(_, proposal)) = &self.calls.open[&id].stage
            && let Verdict::Refuse(refusal) = self.judge_sites(id, &proposal.sites)
        {
            self.end(id, Err(failure_of(refusal)), None);
        }
    }

    pub(super) fn settle_proposal(&mut self, id: CallId, settlement: Settlement) {
        let Some(Stage::Proposing(Proposing::Asking(_, proposal))) = self.take_stage(id) else {
            return;
        };
        let message = match (settlement, self.judge_sites(id, &proposal.sites)) {
            (Settlement::Agreed { consent, .. }, Verdict::Ask(conditional)) => {
                self.note_review_ended(id, None);
                return self.install_proposal(id, conditional.meet(&consent), proposal.review);
            }
            (Settlement::Unanswered, _) => &format!("The user did not answer. {NOT_INSTALLED}"),
            _ => DECLINED,
        };
        self.note_review_ended(id, Some(&proposal.review.draft.source));
        self.fail(id, FailureKind::Declined, message);
    }

    fn install_proposal(&mut self, id: CallId, permit: Permit, review: Review) {
        let deadline = self.now + self.call_timeout_ms() + START_LIMIT_MS;
        self.calls.open.entry(id).and_modify(|call| {
            (call.stage, call.deadline) = (Stage::Proposing(Proposing::Installing), deadline);
        });
        let (installer, review) = (Installer::Call(id), Box::new(review));
        let install = Touch::InstallScript { installer, review, trusts_saves: false };
        self.effects.push(Effect::Touch(permit, install));
    }

    pub(crate) fn end_proposal(&mut self, id: CallId, outcome: Result<Added, String>) {
        let finished = |added| {
            let content = json!({ "content": [{ "type": "text", "text": describe(added) }] });
            Finished { result: Json::of(&content), is_error: false }
        };
        let failed = |why| {
            Failure::new(FailureKind::Other, format!("It was approved, but that failed. {why}"))
        };
        self.end(id, outcome.map(finished).map_err(failed), None);
    }
}

fn failure_of(refusal: Refusal) -> Failure {
    match refusal {
        Refusal::NotForCaller => Failure::new(FailureKind::NotAllowed, CONFINED),
        Refusal::ControlStopped => Failure::new(FailureKind::NotAllowed, STOPPED),
        _ => Failure::new(FailureKind::Declined, DECLINED),
    }
}

/// What a page could have written is in JSON quotes.
fn describe(Added { summary, replaced, hindrance, start, .. }: Added) -> String {
    let Start { has_run, errors, tools } = start;
    let fate = if replaced { ", in place of the script of that name" } else { "" };
    let mut lines = vec![format!("Installed {}{fate}.", json!(summary.name))];
    let warnings = summary.warnings.iter().take(NAMED_WARNINGS);
    lines.extend(warnings.map(|it| format!("Warning: Line {}: {}", it.line, it.message)));
    lines.extend(errors.iter().map(|error| {
        let site = error.origin.as_deref().unwrap_or_default();
        format!("Error on {site}: {}{}", error.place(), json!(error.message))
    }));
    lines.push(match hindrance {
        Some(hindrance) => format!("It does not run yet. Tell the user: {hindrance}"),
        None if !has_run => NOT_RUN.into(),
        None if tools.is_empty() => "It has run, and so far has no tools that you may use.".into(),
        None => format!("Its tools: {}", json!(tools)),
    });
    lines.join("\n")
}
