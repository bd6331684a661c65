//! A call of page control, or of a recipe. It is bound to a tab, waits its turn there, and drives a [`Run`], each of
//! whose primitives needs a permit of its own.

mod job;
mod request;
mod survey;

use std::collections::{BTreeMap, BTreeSet};

use tabmux_control::{Fault, Given, Need, Primitive, Run, Turn};
use tabmux_protocol::{
    CallId, DocumentId, Json, Origin, QuestionId, TabId, Timestamp,
    call::{FailureKind, Update},
    control::Command,
};
use tabmux_toolset::answers::STOPPED;

use self::job::Job;
pub use self::job::RecipeJob;
use super::{Call, Calls, Stage};
use crate::{
    Effect, Errand, Hub, Permit, Survey, Ticket, Touch,
    access::{Action, Ground, Refusal, Verdict},
    questions::Consent,
};

/// How long a page or the browser may take over one primitive.
const ANSWER_LIMIT_MS: f64 = 10_000.0;
const REQUEST_LIMIT_MS: f64 = 30_000.0;

pub struct Work {
    run: Run,
    tab: TabId,
    job: Job,
    /// Of the last page that it was shown.
    url: String,
    wait: Wait,
    serial: u32,
    /// The documents that it has been shown, with their sites.
    documents: BTreeMap<DocumentId, Origin>,
    /// What the user has said of this call on each site. `None` is a no.
    answers: BTreeMap<Origin, Option<Consent>>,
    /// The page that the user has just been asked about.
    asked_on: Option<DocumentId>,
    reported_steps: usize,
    tools_before: BTreeSet<String>,
}

#[derive(Clone)]
enum Wait {
    /// For the calls before it in its tab.
    Turn,
    Survey {
        until: Timestamp,
    },
    Answer {
        until: Timestamp,
    },
    Pause {
        until: Timestamp,
    },
    User {
        question: QuestionId,
        site: Origin,
        is_top: bool,
    },
}

impl Work {
    pub(super) fn question(&self) -> Option<QuestionId> {
        if let Wait::User { question, .. } = self.wait { Some(question) } else { None }
    }
}

impl Call {
    fn work(&self) -> Option<&Work> {
        if let Stage::Working(work) = &self.stage { Some(work) } else { None }
    }
}

impl Calls {
    fn work_mut(&mut self, id: CallId) -> Option<&mut Work> {
        if let Stage::Working(work) = &mut self.open.get_mut(&id)?.stage {
            Some(work)
        } else {
            None
        }
    }

    pub fn works_in(&self, tab: TabId) -> bool {
        self.open.values().any(|call| call.tab == Some(tab) && call.work().is_some())
    }

    pub fn runs_recipe_on(&self, tab: TabId, site: &Origin) -> bool {
        let mut works = self.open.values().filter_map(Call::work).filter(|work| work.tab == tab);
        works.any(|work| work.recipe().is_some_and(|job| job.permit.origin() == site))
    }

    fn awaits(&mut self, ticket: Ticket, is_it: fn(&Wait) -> bool) -> bool {
        self.work_mut(ticket.call)
            .is_some_and(|work| work.serial == ticket.serial && is_it(&work.wait))
    }
}

impl Hub {
    pub(super) fn advance_work(&mut self, id: CallId) {
        let Some(work) = self.calls.open[&id].work() else { return };
        let mut earlier = self.calls.open.range(..id).filter_map(|(_, call)| call.work());
        let has_turn =
            matches!(work.wait, Wait::Turn) && !earlier.any(|other| other.tab == work.tab);
        match work.wait.clone() {
            _ if has_turn => self.drive(id, Given::Nothing),
            Wait::Pause { until } if self.is_due(until) => self.drive(id, Given::Nothing),
            Wait::Answer { until } if self.is_due(until) => {
                self.drive(id, Given::Outcome(Err(Fault::Silent)))
            }
            Wait::Survey { until } if self.is_due(until) => {
                self.cut_short(id, FailureKind::Unavailable, "The browser does not answer.");
            }
            _ => {}
        }
    }

    pub(crate) fn take_survey(&mut self, ticket: Ticket, survey: Option<Survey>) {
        if self.calls.awaits(ticket, |wait| matches!(wait, Wait::Survey { .. }))
            && let Some(sight) = self.sight(ticket.call, survey)
        {
            self.drive(ticket.call, Given::Sight(sight));
        }
    }

    pub(crate) fn take_performance(&mut self, ticket: Ticket, outcome: Result<Json, Fault>) {
        if self.calls.awaits(ticket, |wait| matches!(wait, Wait::Answer { .. })) {
            self.drive(ticket.call, Given::Outcome(outcome));
        }
    }

    /// A page answers nothing while it shows a dialog.
    pub(crate) fn interrupt_work(&mut self, tab: TabId) {
        let is_held = |work: &Work| work.tab == tab && matches!(work.wait, Wait::Answer { .. });
        for id in self.calls.matching(|call| call.work().is_some_and(is_held)) {
            self.drive(id, Given::Outcome(Err(Fault::Dialog)));
        }
    }

    fn drive(&mut self, id: CallId, mut given: Given) {
        while let Some(work) = self.calls.work_mut(id) {
            let turn = work.run.resume(self.now, given);
            self.take_progress(id);
            given =
                match turn {
                    Turn::Ends(report) => return self.end_work(id, report),
                    Turn::Needs(Need::Survey) => return self.ask_for_survey(id),
                    Turn::Needs(Need::Pause(milliseconds)) => {
                        let until = self.now + milliseconds.max(1.0);
                        self.await_until(id, until, Wait::Pause { until });
                        return;
                    }
                    Turn::Needs(Need::Notes) => {
                        let call = &self.calls.open[&id];
                        let tab = call.tab.unwrap_or_default();
                        Given::Notes(self.notes_for(call.party(), tab, |site| {
                            self.work_permit(id, site).is_some()
                        }))
                    }
                    Turn::Needs(Need::Do(document, primitive)) => {
                        match self.send_errand(id, document, primitive) {
                            Ok(()) => return,
                            Err(fault) => Given::Outcome(Err(fault)),
                        }
                    }
                };
        }
    }

    fn await_until(&mut self, id: CallId, until: Timestamp, wait: Wait) -> Option<(Ticket, TabId)> {
        self.is_due(until);
        let work = self.calls.work_mut(id)?;
        (work.wait, work.serial) = (wait, work.serial + 1);
        Some((Ticket { call: id, serial: work.serial }, work.tab))
    }

    fn ask_for_survey(&mut self, id: CallId) {
        let until = self.now + ANSWER_LIMIT_MS;
        let asked = self.await_until(id, until, Wait::Survey { until });
        self.effects.extend(asked.map(|(ticket, tab)| Effect::Survey(ticket, tab)));
    }

    fn work_verdict(&self, id: CallId, site: &Origin) -> Option<Verdict> {
        let call = &self.calls.open[&id];
        let work = call.work()?;
        // Its call is judged again at each change of a rule.
        if let Some(RecipeJob { permit, .. }) = work.recipe() {
            let is_own = permit.origin() == site;
            return Some(if is_own {
                Verdict::Permit(permit.clone())
            } else {
                Verdict::Refuse(Refusal::NoControl)
            });
        }
        Some(
            match self.access.decide(call.party(), Action::Control(work.tab, work.job.tool()), site)
            {
                Verdict::Ask(conditional) => {
                    // The chat confirms a call, where the other grounds demand a yes for their own site.
                    let is_for_call = conditional.ground == Ground::ChatWrites;
                    let mut answers =
                        work.answers.iter().filter(|(asked, _)| is_for_call || *asked == site);
                    match answers.find_map(|(_, consent)| consent.as_ref()) {
                        Some(consent) => Verdict::Permit(conditional.meet(consent)),
                        None => Verdict::Ask(conditional),
                    }
                }
                verdict => verdict,
            },
        )
    }

    fn work_permit(&self, id: CallId, site: &Origin) -> Option<Permit> {
        if let Verdict::Permit(permit) = self.work_verdict(id, site)? { Some(permit) } else { None }
    }

    fn send_errand(
        &mut self,
        id: CallId,
        document: DocumentId,
        primitive: Primitive,
    ) -> Result<(), Fault> {
        let work = self.calls.open[&id].work().ok_or(Fault::Gone)?;
        let site = work.documents.get(&document).ok_or(Fault::Gone)?;
        let permit = self.work_permit(id, site).ok_or(Fault::Gone)?;
        let (tab, next_ref) = (work.tab, work.run.progress().next_ref);
        let dialog = self.control.tabs.get(&tab).and_then(|it| it.journal.dialog.as_ref());
        let primitive = match (primitive, dialog) {
            (Primitive::Page(_) | Primitive::Input(_) | Primitive::Capture(_), Some(_)) => {
                return Err(Fault::Gone);
            }
            (Primitive::Answer(_), Some((site, _))) if self.work_permit(id, site).is_none() => {
                return Err(Fault::NotAllowed(self.dialog_in(tab, |_| false).unwrap_or_default()));
            }
            (Primitive::Goto(url), _) => Primitive::Goto(self.permit_destination(id, &url)?),
            (primitive, _) => primitive,
        };
        if primitive == Primitive::Engage {
            self.control
                .tabs
                .entry(tab)
                .and_modify(|it| _ = it.journal.watched_since.get_or_insert(self.now));
        }
        let is_request = matches!(primitive, Primitive::Page(Command::Request(_)));
        let deadline = self.now + if is_request { REQUEST_LIMIT_MS } else { ANSWER_LIMIT_MS };
        let (ticket, _) =
            self.await_until(id, deadline, Wait::Answer { until: deadline }).ok_or(Fault::Gone)?;
        self.calls.open.entry(id).and_modify(|call| call.note_source(&permit));
        let errand = Errand { ticket, tab, document, next_ref, deadline, primitive };
        self.effects.push(Effect::Touch(permit, Touch::Control(Box::new(errand))));
        Ok(())
    }

    fn permit_destination(&self, id: CallId, url: &str) -> Result<String, Fault> {
        let url = (self.profile.normalise)(url);
        let Some((site, url)) = url.and_then(|url| Some((Origin::of_url(&url)?, url))) else {
            return Err(Fault::NotAllowed("That is no web page's URL or path.".into()));
        };
        Err(Fault::NotAllowed(match self.work_verdict(id, &site) {
            Some(Verdict::Permit(_)) => return Ok(url),
            Some(Verdict::Ask(_)) => {
                format!("The user confirms each call on {site}. Use open_page to go there.")
            }
            _ => format!("{site} is not under control. request_access asks the user for it."),
        }))
    }

    fn take_progress(&mut self, id: CallId) {
        let Some(Call { stage: Stage::Working(work), asker, entry, tab: Some(tab), .. }) =
            self.calls.open.get_mut(&id)
        else {
            return;
        };
        let (tab, caller, names) = (*tab, entry.caller.clone(), work.run.take_names());
        let of_site =
            |(document, happening)| Some((work.documents.get(&document)?.clone(), happening));
        let happenings: Vec<_> =
            work.run.take_happenings().into_iter().filter_map(of_site).collect();
        let (next_ref, done) = (work.run.progress().next_ref, work.run.progress().done);
        for index in std::mem::replace(&mut work.reported_steps, done)..done {
            let steps = &work.run.progress().steps;
            let (progress, total, message) =
                (index as f64 + 1.0, Some(steps.len() as f64), Some(steps[index].clone()));
            self.effects
                .push(Effect::Update(*asker, Update::Progress { progress, total, message }));
        }
        let worked = self.note_work(tab, caller);
        worked.next_ref = worked.next_ref.max(next_ref);
        worked.learn_names(names);
        happenings
            .into_iter()
            .for_each(|(site, happening)| self.note_happening(tab, site, happening));
    }

    /// Ends the work that has seen a site which it may see no longer.
    pub(super) fn revoke_work(&mut self) {
        let is_stopped = self.access.grants.is_stopped;
        for id in self.calls.matching(|call| call.work().is_some()) {
            let Some(work) = self.calls.open[&id].work() else { continue };
            let asked = if let Wait::User { site, .. } = &work.wait { Some(site) } else { None };
            let is_refused = |site| matches!(self.work_verdict(id, site), Some(Verdict::Refuse(_)));
            if is_stopped || work.documents.values().chain(asked).any(is_refused) {
                let cause =
                    if is_stopped { STOPPED } else { "The user withdrew access during the call." };
                self.cut_short(id, FailureKind::NotAllowed, cause);
            }
        }
    }
}
