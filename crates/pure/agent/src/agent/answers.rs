//! What becomes of a request: a whole answer, part of one, or a refusal.

use std::collections::BTreeSet;

use super::{Agent, Phase, requests::Model};
use crate::{
    conversation::Entry,
    settings::{Endpoint, Provider},
    trouble::{Cause, Refusal},
    wire::{Ending, Received},
};

const RETRIES: u32 = 3;
const LONGEST_WAIT_SECONDS: u32 = 60;
/// Fewer tokens than this are only the part of a prompt that was not cached.
const SMALLEST_CONTEXT: usize = 1_000;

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

    /// An answer that was whole before its connection broke stands.
    pub fn end_stream(&mut self, endpoint: &Endpoint, has_broken: bool) {
        let Some(received) = self.leave_stream() else { return };
        let host = endpoint.host();
        self.warn_if_cut(&received, endpoint);
        match received.ending {
            Some(Ending::Finished) => self.finish_turn(),
            Some(Ending::Length) => self.fail("The answer reached the model's length limit. You can raise Answer in the model settings."),
            Some(Ending::Malformed) => {
                const CAUSE: &str = "The model wrote a tool call that its provider could not read.";
                self.conversation.entries.pop();
                if !self.back_off(1, CAUSE.into()) {
                    self.fail(CAUSE);
                }
            }
            Some(Ending::Filtered) => self.fail("The provider declined to finish this answer."),
            Some(Ending::Error { status, body }) => {
                let our_origin = "chrome-extension://*".into();
                self.refuse(&Refusal { status, retry_after: None, body, our_origin }, endpoint);
            }
            Some(Ending::Unreadable) => {
                self.fail(&format!("{host} sent something that is not in its API's format."));
            }
            None if received.began || has_broken => {
                self.fail(&format!("The connection to {host} broke before the answer was whole."));
            }
            None if self.model.format.fall_back(endpoint) => self.trim_partial_turn(),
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
        if has_begun || !self.recover(cause, refusal, endpoint) {
            if cause == Cause::ContextFull {
                (self.model.omissions, self.model.refused_tokens) = Default::default();
            }
            self.fail(&refusal.explain(endpoint));
        }
    }

    fn recover(&mut self, cause: Cause, refusal: &Refusal, endpoint: &Endpoint) -> bool {
        let Model { format, omissions, refused_tokens, sent_tokens, .. } = &mut self.model;
        match cause {
            Cause::RateLimit | Cause::Overloaded => {
                let seconds = refusal.wait().unwrap_or(2 << self.retries);
                let state = if cause == Cause::RateLimit { "limiting requests" } else { "busy" };
                self.back_off(
                    seconds,
                    format!("{} is {state} ({}).", endpoint.host(), refusal.status),
                )
            }
            Cause::NotFound => format.fall_back(endpoint),
            Cause::NoReasoning => format.give_up_reasoning(),
            Cause::StaleSignature => omissions.drop_opaque(&self.conversation.entries),
            Cause::ContextFull => {
                *refused_tokens = Some(*sent_tokens);
                self.make_room()
            }
            Cause::Images if omissions.drop_images(&self.conversation.entries) => {
                self.conversation.inform(
                    "The model did not accept an image, so it gets results without them.".into(),
                );
                true
            }
            _ => false,
        }
    }

    /// Whether to try again.
    fn back_off(&mut self, seconds: u32, reason: String) -> bool {
        (self.phase, self.retries) = (Phase::Backoff { seconds, reason }, self.retries + 1);
        self.retries <= RETRIES && seconds <= LONGEST_WAIT_SECONDS
    }

    /// Ollama drops the start of a prompt that is too long, and says nothing.
    fn warn_if_cut(&mut self, received: &Received, endpoint: &Endpoint) {
        let (counted, sent) = (received.usage.input as usize, self.model.sent_tokens);
        if endpoint.provider == Provider::Ollama
            && counted >= SMALLEST_CONTEXT
            && sent > counted * 2
        {
            self.conversation.inform(
                "Ollama seems to have cut the prompt, so the model has lost the start of it. Restart \
                 Ollama with a larger OLLAMA_CONTEXT_LENGTH, and give that as Context in the model settings."
                    .into(),
            );
        }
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
        let room = self
            .model
            .refused_tokens
            .take()
            .map(|refused| self.model.sent_tokens.max(refused / 4 * 3));
        self.model.learnt_room = room.or(self.model.learnt_room);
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
