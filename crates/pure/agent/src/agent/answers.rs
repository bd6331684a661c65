//! What becomes of a request: a whole answer, part of one, or a refusal.

use std::collections::BTreeSet;

use super::{Agent, Phase};
use crate::{
    conversation::{Entry, NoticeKind},
    prompt::Omissions,
    settings::Endpoint,
    trouble::{Cause, Refusal},
    wire::{Ending, Received},
};

const RETRIES: u32 = 3;
const LONGEST_WAIT_SECONDS: u32 = 60;

impl Agent {
    /// Whether more is expected. Some servers leave the connection open after their last event.
    pub fn receive(&mut self, bytes: &[u8]) -> bool {
        let (Phase::Streaming(reader), Some(turn)) =
            (&mut self.phase, self.conversation.last_turn())
        else {
            return false;
        };
        reader.read(bytes, turn);
        !reader.received.closed
    }

    /// For a broken connection too: what was received shows whether the answer is whole.
    pub fn end_stream(&mut self, endpoint: &Endpoint) {
        let Some(received) = self.leave_stream() else { return };
        let host = endpoint.host();
        match received.ending {
            Some(Ending::Finished) => self.finish_turn(),
            Some(Ending::Length) => self.fail("The answer reached the model's length limit."),
            Some(Ending::Filtered) => self.fail("The provider declined to finish this answer."),
            Some(Ending::Error { status, body }) => {
                let our_origin = "chrome-extension://*".into();
                self.refuse(&Refusal { status, retry_after: None, body, our_origin }, endpoint);
            }
            Some(Ending::Unreadable) => {
                self.fail(&format!("{host} sent something that is not in its API's format."));
            }
            None if received.began => {
                self.fail(&format!("The connection to {host} broke before the answer was whole."));
            }
            None => self.fail(&format!(
                "{host} did not send a stream of events. Check the base URL in the model settings."
            )),
        }
    }

    /// Asks again where waiting or a smaller request can help, and else ends the run.
    pub fn refuse(&mut self, refusal: &Refusal, endpoint: &Endpoint) {
        if !self.is_running() {
            return;
        }
        self.leave_stream();
        self.trim_partial_turn();
        let cause = refusal.cause(endpoint);
        // The user has seen part of an answer, so asking again is left to them.
        let has_begun = self.conversation.entries.last().and_then(Entry::turn);
        let has_begun = has_begun.is_some_and(|turn| !turn.complete);
        if has_begun || !self.recover(cause, refusal, endpoint.host()) {
            if cause == Cause::ContextFull {
                self.omissions = Omissions::default();
            }
            self.fail(&refusal.explain(endpoint));
        }
    }

    fn recover(&mut self, cause: Cause, refusal: &Refusal, host: &str) -> bool {
        let entries = &self.conversation.entries;
        let notice = match cause {
            Cause::RateLimit | Cause::Overloaded => {
                let seconds = refusal.retry_after.unwrap_or(2 << self.retries);
                let state = if cause == Cause::RateLimit { "limiting requests" } else { "busy" };
                let reason = format!("{host} is {state} ({}).", refusal.status);
                self.phase = Phase::Backoff { seconds, reason };
                self.retries += 1;
                return self.retries <= RETRIES && seconds <= LONGEST_WAIT_SECONDS;
            }
            Cause::StaleSignature => return self.omissions.drop_opaque(entries),
            Cause::ContextFull => match self.omissions.make_room(entries, self.offered) {
                Some(loss) => format!("The model's context is full, so {loss}."),
                None => return false,
            },
            Cause::Images if self.omissions.drop_images(entries) => {
                "The model did not accept an image, so it gets results without them.".into()
            }
            _ => return false,
        };
        if !matches!(entries.last(), Some(Entry::Notice(last)) if last.text == notice) {
            self.conversation.note(NoticeKind::Info, notice);
        }
        true
    }

    fn finish_turn(&mut self) {
        let position = self.conversation.entries.len();
        let earlier = self.conversation.calls().filter(|call| call.outcome().is_some());
        let mut ids: BTreeSet<_> = earlier.map(|call| call.id.clone()).collect();
        let Some(turn) = self.conversation.last_turn() else { return };
        if turn.calls.is_empty() && turn.text.trim().is_empty() {
            return self.fail("The model gave an empty answer.");
        }
        // Some servers give no ids, or the same ones in every turn; others refuse such a history.
        for (index, call) in turn.calls.iter_mut().enumerate() {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = format!("call_{position}_{index}");
            }
        }
        turn.complete = true;
        self.phase = if turn.calls.is_empty() { Phase::Idle } else { Phase::Working };
        (self.steps, self.retries) = (self.steps + 1, 0);
    }

    /// Counts the tokens of the stream that was being read, if any.
    pub(super) fn leave_stream(&mut self) -> Option<Received> {
        let Phase::Streaming(reader) = &mut self.phase else { return None };
        let received = std::mem::take(&mut reader.received);
        self.phase = Phase::Working;
        let total = &mut self.conversation.usage;
        total.input = total.input.saturating_add(received.usage.input);
        total.output = total.output.saturating_add(received.usage.output);
        Some(received)
    }

    /// Of an answer that did not end, only the text is kept: its calls may be half written.
    pub(super) fn trim_partial_turn(&mut self) {
        if let Some(Entry::Assistant(turn)) = self.conversation.entries.last_mut()
            && !turn.complete
        {
            turn.calls.clear();
            turn.opaque.clear();
            if turn.text.trim().is_empty() {
                self.conversation.entries.pop();
            }
        }
    }
}
