//! The one queue of questions for the user: calls, rules, recipes, userscripts and the chat's confirmations.

use std::collections::BTreeMap;

use tabmux_protocol::{
    CallId, QuestionId, Timestamp,
    limits::OPEN_QUESTIONS,
    question::{Decision, Question, Subject},
};

use crate::{AfterSaving, Asker, Effect, Hub, access::Conditional, recipes::Submission};

pub const REVIEW_LIMIT_MS: f64 = 300_000.0;

/// The user's yes. Only this module can make one.
pub struct Consent(());

#[derive(Default)]
pub struct Questions {
    open: BTreeMap<QuestionId, Open>,
    last_id: QuestionId,
    has_window: bool,
}

struct Open {
    /// `None` for a confirmation, which the chat shows in its transcript for as long as it takes.
    shown: Option<Question>,
    waiter: Waiter,
}

/// What goes on once the question is settled.
pub enum Waiter {
    Call(CallId),
    /// A command's request to do what the subject says.
    Request(Asker, Conditional),
    Recipes(Box<Submission>, Conditional),
}

pub enum Settlement {
    Agreed { consent: Consent, always: bool },
    Declined,
    Unanswered,
    Withdrawn,
}

pub struct QueueFull;

impl QueueFull {
    pub fn message(&self) -> String {
        format!("The limit of {OPEN_QUESTIONS} questions that wait for the user is reached.")
    }
}

impl Questions {
    pub fn shown(&self) -> impl Iterator<Item = &Question> {
        self.open.values().filter_map(|open| open.shown.as_ref())
    }

    pub fn get(&self, id: QuestionId) -> Option<&Question> {
        self.open.get(&id)?.shown.as_ref()
    }

    pub fn has_script(&self) -> bool {
        self.shown().any(|question| matches!(question.subject, Subject::Script(_)))
    }

    /// Puts it before the user, in each panel or in a window.
    pub fn ask(
        &mut self,
        subject: Subject,
        expires: Timestamp,
        waiter: Waiter,
    ) -> Result<QuestionId, QueueFull> {
        if self.shown().count() >= OPEN_QUESTIONS {
            return Err(QueueFull);
        }
        let id = self.last_id.advance();
        self.open.insert(id, Open { shown: Some(Question { id, expires, subject }), waiter });
        Ok(id)
    }

    pub fn ask_in_chat(&mut self, call: CallId) -> QuestionId {
        let id = self.last_id.advance();
        self.open.insert(id, Open { shown: None, waiter: Waiter::Call(call) });
        id
    }

    /// For a call that has ended in another way.
    pub fn retract(&mut self, id: QuestionId) {
        self.open.remove(&id);
    }

    fn matching(&self, matches: impl Fn(&Open) -> bool) -> Vec<QuestionId> {
        self.open.iter().filter(|(_, open)| matches(open)).map(|(id, _)| *id).collect()
    }
}

impl Hub {
    /// Whether the question was still open.
    pub(crate) fn decide(&mut self, id: QuestionId, decision: Decision) -> bool {
        let agreed =
            Settlement::Agreed { consent: Consent(()), always: decision == Decision::Always };
        self.settle(id, if decision == Decision::No { Settlement::Declined } else { agreed })
    }

    fn settle(&mut self, id: QuestionId, settlement: Settlement) -> bool {
        let Some(Open { shown, waiter }) = self.questions.open.remove(&id) else { return false };
        match (waiter, shown) {
            (Waiter::Call(call), shown) => self.settle_call(call, settlement, shown.is_none()),
            (Waiter::Request(asker, conditional), Some(question)) => {
                self.settle_request(asker, question.subject, conditional, settlement);
            }
            (Waiter::Recipes(proposal, conditional), _) => {
                self.settle_review(*proposal, conditional, settlement);
            }
            (Waiter::Request(..), None) => unreachable!("only a call is confirmed in the chat"),
        }
        true
    }

    pub(crate) fn withdraw_questions(&mut self, withdrawn: impl Fn(Asker) -> bool) {
        let is_meant = |open: &Open| match &open.waiter {
            Waiter::Request(by, _) => withdrawn(*by),
            Waiter::Recipes(it, _) => {
                matches!(it.then, AfterSaving::Answer(by, _) if withdrawn(by))
            }
            Waiter::Call(_) => false,
        };
        for id in self.questions.matching(is_meant) {
            self.settle(id, Settlement::Withdrawn);
        }
    }

    pub(crate) fn expire_questions(&mut self) {
        let limits: Vec<_> = self.questions.shown().map(|it| (it.id, it.expires)).collect();
        for (id, expires) in limits {
            if self.is_due(expires) {
                self.settle(id, Settlement::Unanswered);
            }
        }
    }

    fn needs_window(&self, question: &Question) -> bool {
        question.subject.needs_window() || !self.publisher.has_panel_in_view()
    }

    /// Closing the window is a no to all that it alone showed.
    pub(crate) fn note_window_closed(&mut self) {
        self.questions.has_window = false;
        let was_there = |open: &Open| open.shown.as_ref().is_some_and(|it| self.needs_window(it));
        for id in self.questions.matching(was_there) {
            self.settle(id, Settlement::Declined);
        }
    }

    pub(crate) fn keep_questions_in_sight(&mut self) {
        let unseen = self.questions.shown().find(|question| self.needs_window(question));
        let effect = match (self.questions.has_window, unseen) {
            (false, Some(it)) => Effect::OpenQuestionWindow { large: it.subject.is_long() },
            (true, _) if self.questions.shown().next().is_none() => Effect::CloseQuestionWindow,
            _ => return,
        };
        self.questions.has_window ^= true;
        self.effects.push(effect);
    }
}
