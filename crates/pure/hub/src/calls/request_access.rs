//! `request_access`: an agent asks the user for a site.

use serde_json::json;
use tabmux_protocol::{
    CallId, Json, Origin, QuestionId, TabId,
    call::{Failure, FailureKind},
    limits::TITLE_CHARS,
    question::Subject,
    site::Rule,
    text::shortened,
};
use tabmux_toolset::{
    answers::STOPPED,
    control::REQUEST_ACCESS,
    request::{Arguments, RequestAccess},
};

use super::{Call, Finished, Stage};
use crate::{
    Effect, Hub, TabInfo,
    access::{Action, Conditional, Refusal, Verdict},
    questions::{Settlement, Waiter},
    visits::Purpose,
};

/// Also for a blocked site.
pub(super) const DECLINED: &str = "The user declined. Do not ask again unless they tell you to.";

pub struct Requesting {
    request: RequestAccess,
    /// Those that show the site, the likeliest first.
    tabs: Vec<TabInfo>,
    /// `None` until the browser has listed its tabs.
    pub question: Option<QuestionId>,
}

impl Call {
    fn requesting(&self) -> Option<&Requesting> {
        if let Stage::Requesting(requesting) = &self.stage { Some(requesting) } else { None }
    }
}

impl Hub {
    fn may_ask(&self, id: CallId, site: &Origin) -> Result<Conditional, Failure> {
        match self.access.decide(self.calls.open[&id].party(), Action::RequestAccess, site) {
            Verdict::Ask(conditional) => Ok(conditional),
            Verdict::Refuse(Refusal::NotForCaller) => Err(Failure::new(
                FailureKind::NotAllowed,
                format!("{site} is outside the sites that you are confined to."),
            )),
            Verdict::Refuse(_) | Verdict::Permit(_) => {
                Err(Failure::new(FailureKind::Declined, DECLINED))
            }
        }
    }

    pub(super) fn request_access(&mut self, id: CallId, arguments: &Json) -> Result<(), Failure> {
        let request = Arguments::of(arguments)?.request_access(self.profile.normalise)?;
        let site = request.page.origin.clone();
        self.calls.open.entry(id).and_modify(|it| {
            (it.entry.origin, it.entry.own_name) = (site.clone(), REQUEST_ACCESS.into())
        });
        if request.control && self.access.grants.is_stopped {
            return Err(Failure::new(FailureKind::NotAllowed, STOPPED));
        }
        self.may_ask(id, &site)?;
        let has_it = match request.control {
            true => {
                self.access.has_lasting_grant(&site)
                    || self.access.grants.stays.values().any(|it| *it == site)
            }
            false => self.access.records.get(&site).is_some_and(|record| record.rule.is_some()),
        };
        if has_it {
            self.tell_access(id, &site, request.control);
            return Ok(());
        }
        if self.access.grants.has_refused(&site, self.now) {
            return Err(Failure::new(FailureKind::Declined, DECLINED));
        }
        if self
            .calls
            .open
            .values()
            .filter_map(Call::requesting)
            .any(|it| it.request.page.origin == site)
        {
            return Err(Failure::new(
                FailureKind::Limit,
                "The user is being asked about that site already.",
            ));
        }
        self.set_stage(
            id,
            Stage::Requesting(Box::new(Requesting { request, tabs: Vec::new(), question: None })),
        );
        self.effects.push(Effect::ListTabs);
        Ok(())
    }

    pub(crate) fn put_access_requests(&mut self, all_tabs: &[TabInfo]) {
        for id in
            self.calls.matching(|call| call.requesting().is_some_and(|it| it.question.is_none()))
        {
            let Some(Call { stage: Stage::Requesting(requesting), entry, deadline, .. }) =
                self.calls.open.get_mut(&id)
            else {
                continue;
            };
            let Requesting { request: RequestAccess { page, reason, control }, tabs, question } =
                &mut **requesting;
            tabs.extend(
                all_tabs
                    .iter()
                    .filter(|tab| Origin::of_url(&tab.url).as_ref() == Some(&page.origin))
                    .cloned(),
            );
            tabs.sort_by_key(|tab| {
                std::cmp::Reverse((tab.url == page.url, tab.active, tab.last_accessed as u64))
            });
            let subject = Subject::Access {
                caller: entry.caller.clone(),
                origin: page.origin.clone(),
                reason: reason.clone(),
                control: *control,
                tab: tabs.first().map(|tab| shortened(&tab.title, TITLE_CHARS)),
            };
            match self.questions.ask(subject, *deadline, Waiter::Call(id)) {
                Ok(asked) => *question = Some(asked),
                Err(full) => self.fail(id, FailureKind::Limit, &full.message()),
            }
        }
    }

    pub(super) fn settle_access_request(&mut self, id: CallId, settlement: Settlement) {
        let Some(Stage::Requesting(requesting)) = self.take_stage(id) else { return };
        let Requesting { request: RequestAccess { page, control, .. }, tabs, .. } = *requesting;
        let site = page.origin;
        let (permit, always) = match (settlement, self.may_ask(id, &site)) {
            (Settlement::Agreed { consent, always }, Ok(conditional)) => {
                (conditional.meet(&consent), always)
            }
            (Settlement::Unanswered, _) => {
                self.access.grants.refusals.insert(site, self.now);
                let message = format!(
                    "The user did not answer {}. They can give access in the Tabmux panel.",
                    self.time_limit()
                );
                return self.fail(id, FailureKind::Declined, &message);
            }
            _ => {
                self.access.grants.refusals.insert(site, self.now);
                return self.fail(id, FailureKind::Declined, DECLINED);
            }
        };
        match (control, always, tabs.first()) {
            (false, ..) => {
                self.access.records.edit(&site).rule.get_or_insert(Rule::Allow);
                self.site_changed(&site);
            }
            (true, true, _) => self.set_lasting_control(&site, true),
            (true, false, Some(tab)) => self.set_stay(tab.id, site.clone(), true),
            (true, false, None) => {
                let deadline = self.now + self.call_timeout_ms();
                self.calls
                    .open
                    .entry(id)
                    .and_modify(|call| (call.stage, call.deadline) = (Stage::Opening, deadline));
                return self.start_visit(permit, page.url, None, Purpose::OpenPage(id));
            }
        }
        tabs.iter().for_each(|tab| self.follow_if_granted(tab));
        self.tell_access(id, &site, control);
    }

    /// The tab that was opened for the user's grant has loaded.
    pub(super) fn grant_opened_tab(&mut self, id: CallId, tab: TabId) {
        let site = self.calls.open[&id].entry.origin.clone();
        let reached = self.tabs.get(&tab).and_then(|tab| Origin::of_url(&tab.info.url));
        if reached.as_ref() == Some(&site) && self.may_ask(id, &site).is_ok() {
            self.set_stay(tab, site.clone(), true);
            return self.tell_access(id, &site, true);
        }
        let place = self.foreign_place(self.calls.open[&id].party(), reached.as_ref());
        let message = format!(
            "The user agreed and may have to sign in, since the new tab went on to {place}"
        );
        self.fail(id, FailureKind::Unavailable, &message);
    }

    fn tell_access(&mut self, id: CallId, site: &Origin, control: bool) {
        let party = self.calls.open[&id].party();
        let is_controlled = |tab: &TabInfo| {
            Origin::of_url(&tab.url).as_ref() == Some(site)
                && self.access.permit(party, Action::SeeControlled(tab.id), site).is_some()
        };
        let tabs =
            self.tabs_by_focus().into_iter().map(|tab| &tab.info).filter(|tab| is_controlled(tab));
        let tabs: Vec<_> =
            tabs.map(|tab| (tab.id, self.describe_tab(party, tab.id))).take(5).collect();
        let names: Vec<_> = tabs.iter().map(|(_, words)| words.as_str()).collect();
        let text = match (control, names.is_empty()) {
            (false, _) => format!(
                "Granted: the tools of {site} are yours, if its pages have any. To read and work its pages, ask with control: true."
            ),
            (true, true) => format!(
                "Granted: you control {site}. No tab shows it: use open_page, then page_read."
            ),
            (true, false) => {
                format!("Granted: you control {}. Use page_read and page_act.", names.join(", "))
            }
        };
        self.calls.open.entry(id).and_modify(|call| call.tab = tabs.first().map(|(tab, _)| *tab));
        self.publish();
        let result = Json::of(&json!({ "content": [{ "type": "text", "text": text }] }));
        self.end(id, Ok(Finished { result, is_error: false }), None);
    }
}
