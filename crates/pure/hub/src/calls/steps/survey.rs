//! Each look that a run takes at its tab passes the gate, frame by frame.

use std::collections::BTreeSet;

use tabmux_control::{Frame, Page, Sight, words::quoted};
use tabmux_protocol::{CallId, Origin, call::FailureKind, question::Subject};

use super::{Wait, request::no_such_tab};
use crate::{
    Effect, Hub, Survey, TabInfo,
    access::{Ground, Verdict},
    agent_view::address_and_title,
    calls::{Call, Stage, placing::BLANK},
    control::Document,
    questions::{Settlement, Waiter},
};

impl Hub {
    /// `None` if the call has ended, or must wait for the user.
    pub(super) fn sight(&mut self, id: CallId, survey: Option<Survey>) -> Option<Sight> {
        let work = self.calls.work_mut(id)?;
        let (tab, is_first, asked_on) = (work.tab, work.documents.is_empty(), work.asked_on.take());
        let mut documents = survey.as_ref().map(Survey::documents).unwrap_or_default();
        let is_recipe = work.recipe().is_some();
        // A tab that was opened for the site holds nothing yet, and can only be sent there.
        if let Some(job) = work.recipe().filter(|job| job.is_in_own_tab)
            && let (Some(survey), [top]) = (&survey, &mut documents[..])
            && survey.frames.iter().all(|frame| BLANK.starts_with(&frame.url))
        {
            top.site = Some(job.permit.origin().clone());
        }
        let top = documents.first();
        if asked_on.is_some_and(|asked| top.is_none_or(|top| top.id != asked)) {
            self.cut_short(
                id,
                FailureKind::Unavailable,
                "The page went away before the user answered.",
            );
            return None;
        }
        let site = top.and_then(|top| top.site.clone());
        if top.is_some() {
            self.end_stay_if_left(tab, site.as_deref().unwrap_or_default());
        }
        let mut shown: Vec<&Document> = Vec::new();
        let mut left_out = Vec::new();
        let mut parents = BTreeSet::from([None]);
        for document in &documents {
            let Some(site) =
                document.site.as_ref().filter(|_| parents.contains(&document.parent.as_ref()))
            else {
                continue;
            };
            let was_asked = self.calls.work_mut(id)?.answers.contains_key(site);
            match self.work_verdict(id, site)? {
                Verdict::Permit(_) => {
                    parents.insert(Some(&document.id));
                    shown.push(document);
                }
                Verdict::Ask(conditional) if !was_asked => {
                    self.ask_about_work(id, conditional.ground, document, top?);
                    return None;
                }
                Verdict::Ask(_) | Verdict::Refuse(_) => left_out.push(site),
            }
        }
        match survey {
            Some(survey) if !shown.is_empty() => {
                Some(Sight::Page(self.page(id, &survey, &shown, &left_out)?))
            }
            Some(_) if is_recipe => {
                let site = self.name_site(self.calls.open[&id].party(), site.as_ref());
                let place = site.as_deref().unwrap_or("another site");
                Some(Sight::Elsewhere(format!(
                    "The tab has gone on to {place}: the user may have to sign in."
                )))
            }
            _ if is_first && !is_recipe => {
                self.end(id, Err(no_such_tab()), None);
                None
            }
            None => Some(Sight::Closed),
            Some(_) => {
                let place = self.foreign_place(self.calls.open[&id].party(), site.as_ref());
                Some(Sight::Elsewhere(format!("The tab is now at {place}")))
            }
        }
    }

    fn page(
        &mut self,
        id: CallId,
        survey: &Survey,
        shown: &[&Document],
        left_out: &[&Origin],
    ) -> Option<Page> {
        let (tab, top) = (survey.tab.id, shown[0]);
        let is_recipe = self.calls.work_mut(id)?.recipe().is_some();
        self.follow_if_granted(&survey.tab);
        if is_recipe && !self.tabs.contains_key(&tab) {
            self.track_tab(survey.tab.clone());
        }
        if self.calls.open[&id].tab.is_none() {
            self.begin_work(id, top.site.clone()?);
        }
        let sites = shown.iter().filter_map(|it| Some((it.id.clone(), it.site.clone()?)));
        self.calls.work_mut(id)?.documents.extend(sites);
        let now = self.now;
        let worked = self.note_work(tab, self.calls.open[&id].entry.caller.clone());
        if worked.document.replace(top.id.clone()).is_some_and(|earlier| earlier != top.id) {
            worked.journal.document_since = now;
        }
        let busy_since = worked.journal.busy_since(now);
        let asks_to_stay =
            worked.journal.dialog.as_ref().is_some_and(|(_, it)| it.starts_with("beforeunload"));
        let frame = survey.frames.iter().find(|frame| frame.document == top.id)?;
        // The tab's record is read apart from its frames, and may be of the page before or after.
        let is_same_site = Origin::of_url(&survey.tab.url) == top.site;
        let title = if is_same_site { survey.tab.title.clone() } else { String::new() };
        let (url, title) =
            address_and_title(&TabInfo { url: frame.url.clone(), title, ..TabInfo::default() });
        self.calls.work_mut(id)?.url.clone_from(&frame.url);
        let dialog = self.dialog_in(tab, |site| self.work_permit(id, site).is_some());
        Some(Page {
            url: frame.url.clone(),
            heading: if is_recipe { url } else { format!("{url} {}", quoted(&title)) },
            frames: shown
                .iter()
                .map(|it| Frame { document: it.id.clone(), parent: it.parent.clone() })
                .collect(),
            left_out: self.left_out_frames(self.calls.open[&id].party(), left_out.iter().copied()),
            is_navigating: survey.is_navigating,
            is_asleep: survey.tab.is_asleep(),
            has_failed: frame.has_failed,
            dialog: if is_recipe { dialog.map(|_| "A dialog is open.".into()) } else { dialog },
            asks_to_stay,
            busy_since,
        })
    }

    fn begin_work(&mut self, id: CallId, site: Origin) {
        let call = &self.calls.open[&id];
        let Some(tab) = call.work().map(|work| work.tab) else { return };
        let tools = self.visible_tools(call.party(), tab).into_iter().map(str::to_owned).collect();
        let next_ref = self.control.tabs.get(&tab).map_or(0, |it| it.next_ref).max(1);
        let Some(Call { stage: Stage::Working(work), entry, tab: own_tab, .. }) =
            self.calls.open.get_mut(&id)
        else {
            return;
        };
        work.run.start_refs_at(next_ref);
        (work.tools_before, *own_tab) = (tools, Some(tab));
        (entry.origin, entry.arguments) = (site, work.logged_arguments());
        self.effects.push(Effect::Log(Box::new(entry.clone())));
    }

    fn ask_about_work(&mut self, id: CallId, ground: Ground, document: &Document, top: &Document) {
        let Some(Call { stage: Stage::Working(work), entry, deadline, .. }) =
            self.calls.open.get_mut(&id)
        else {
            return;
        };
        let site = document.site.clone().unwrap_or_default();
        if entry.origin.is_empty() {
            entry.origin = site.clone();
        }
        let left = work.run.proposal[work.run.progress().done..].to_vec();
        let steps =
            if left.is_empty() { vec!["read the page that the steps led to".into()] } else { left };
        let question = match ground {
            Ground::ChatWrites | Ground::ChatCarries => Ok(self.ask_in_chat(id, &site, steps)),
            Ground::Rule => {
                let subject =
                    Subject::Steps { caller: entry.caller.clone(), origin: site.clone(), steps };
                self.questions.ask(subject, *deadline, Waiter::Call(id))
            }
        };
        match question {
            Ok(question) => {
                let Some(work) = self.calls.work_mut(id) else { return };
                work.wait = Wait::User { question, site, is_top: document.id == top.id };
                work.asked_on = Some(top.id.clone());
            }
            Err(full) => self.cut_short(id, FailureKind::Limit, &full.message()),
        }
    }

    pub(in crate::calls) fn settle_work(
        &mut self,
        id: CallId,
        settlement: Settlement,
        is_in_chat: bool,
    ) {
        let deadline = self.now + self.call_timeout_ms();
        let Some(work) = self.calls.work_mut(id) else { return };
        let Wait::User { site, is_top, .. } = std::mem::replace(&mut work.wait, Wait::Turn) else {
            return;
        };
        match settlement {
            Settlement::Agreed { consent, always } => {
                work.answers.insert(site.clone(), Some(consent));
                if always && is_in_chat {
                    self.trust_in_chat(&site);
                }
            }
            Settlement::Declined if !is_top => drop(work.answers.insert(site, None)),
            Settlement::Unanswered => {
                let cause = format!("The user did not answer {}.", self.time_limit());
                return self.cut_short(id, FailureKind::Declined, &cause);
            }
            Settlement::Declined | Settlement::Withdrawn => {
                let cause = "The user declined the call. Do not try it again unless they ask.";
                return self.cut_short(id, FailureKind::Declined, cause);
            }
        }
        self.calls.open.entry(id).and_modify(|call| call.deadline = deadline);
        self.ask_for_survey(id);
    }
}
