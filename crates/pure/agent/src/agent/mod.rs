//! The loop: ask the model, run its calls one by one, ask again, until it has no more.

mod answers;
mod calls;
mod requests;

use tabmux_protocol::{Json, Origin, Scope, TabHandle};

use self::requests::Model;
use crate::{
    conversation::{CallState, Conversation, Entry, Fate, Front, Message, NoticeKind, Outcome},
    settings::{Endpoint, Limits},
    toolbox::{Choice, Toolbox},
    wire::{Reader, Request},
};

/// How things stand at this step.
pub struct Surroundings<'a> {
    pub endpoint: &'a Endpoint,
    pub limits: Limits,
    pub toolbox: Toolbox<'a>,
}

/// One is under way at a time. [`Agent::stop`] may take the place of any report.
pub enum Action {
    /// Report with [`Agent::receive`] and [`Agent::end_stream`], or with [`Agent::refuse`] or
    /// [`Agent::fail`].
    Fetch(Request),
    /// Nothing to report.
    Wait { seconds: u32, reason: String },
    /// Report with [`Agent::end_call`].
    Call { name: String, origin: Origin, arguments: Json, tab: Option<TabHandle>, scope: Scope },
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    /// Between actions, or waiting for the open call.
    Working,
    Backoff {
        seconds: u32,
        reason: String,
    },
    /// The last entry is the turn being read.
    Streaming(Box<Reader>),
}

#[derive(Default)]
pub struct Agent {
    conversation: Conversation,
    phase: Phase,
    /// Whole answers in this run.
    steps: usize,
    /// Waits since the last whole answer.
    retries: u32,
    model: Model,
    /// Tools that were found or called, newest last.
    wanted: Vec<String>,
}

impl Agent {
    /// Takes up a stored conversation, which may have been left in the middle of a run.
    pub fn restore(conversation: Conversation) -> Self {
        let mut agent = Self::watch(conversation);
        let unfinished = match agent.conversation.entries.last() {
            Some(Entry::Assistant(turn)) => !turn.complete || !turn.calls.is_empty(),
            Some(Entry::User(_)) => true,
            Some(Entry::Notice(_)) | None => false,
        };
        if unfinished {
            agent.halt(NoticeKind::Paused, "The panel was closed before this was finished.");
        }
        agent
    }

    /// Shows a conversation as it is, which another panel is running.
    pub fn watch(conversation: Conversation) -> Self {
        let wanted = conversation.calls().map(|call| call.name.clone()).collect();
        Self { conversation, wanted, ..Self::default() }
    }

    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.phase, Phase::Idle)
    }

    pub fn choose(&mut self, choice: Choice) {
        self.conversation.choice = choice;
    }

    pub fn send(&mut self, message: Message, front: Option<Front>) {
        self.stop();
        self.conversation.front = front;
        self.conversation.entries.push(Entry::User(message));
        self.start();
    }

    /// Goes on after a pause or a failure. A partial answer is asked for anew; no call runs again.
    pub fn resume(&mut self) {
        let entries = &mut self.conversation.entries;
        let halted =
            |last: &mut Entry| matches!(last, Entry::Notice(it) if it.kind != NoticeKind::Info);
        if entries.pop_if(halted).is_some() {
            entries.pop_if(|last| last.turn().is_some_and(|turn| !turn.complete));
            self.start();
        }
    }

    pub fn stop(&mut self) {
        if self.is_running() {
            self.halt(NoticeKind::Paused, "Stopped.");
        }
    }

    /// Ends the run with a message for the user.
    pub fn fail(&mut self, message: &str) {
        self.halt(NoticeKind::Failed, message);
    }

    /// What to do now that the last action has been reported; `None` once the run is over.
    pub fn next(&mut self, now: &Surroundings) -> Option<Action> {
        match std::mem::replace(&mut self.phase, Phase::Working) {
            Phase::Working => self.next_call(now).or_else(|| self.next_request(now)),
            Phase::Backoff { seconds, reason } => Some(Action::Wait { seconds, reason }),
            unchanged @ (Phase::Idle | Phase::Streaming(_)) => {
                self.phase = unchanged;
                None
            }
        }
    }

    fn start(&mut self) {
        (self.phase, self.steps, self.retries) = (Phase::Working, 0, 0);
    }

    /// Leaves a history that any provider accepts: no half-written call, and none without a result.
    fn halt(&mut self, kind: NoticeKind, text: &str) {
        self.leave_stream();
        self.trim_partial_turn();
        while let Some(call) = self.conversation.open_call() {
            call.state = CallState::Ended(match call.state {
                CallState::Running => Outcome::error(
                    Fate::Unknown,
                    "Stopped while it ran. It may or may not have taken effect.",
                ),
                _ => Outcome::error(Fate::NotRun, "Not run: the chat was stopped first."),
            });
        }
        self.conversation.note(kind, text);
        self.phase = Phase::Idle;
    }
}
