//! What requests leave out, so that they fit the model. The conversation itself keeps everything.

use tabmux_toolset::{
    builtin,
    control::{PAGE_ACT, PAGE_READ},
};

use crate::{
    conversation::{CallState, Entry, Outcome, ToolCall, Turn},
    head,
    outcome::cut,
    prompt::{self, Said},
};

const RECENT_IMAGES: usize = 8;
const SHORT_RESULT_LENGTH: usize = 1_000;
const FEWEST_TOOLS: usize = 8;
/// Enough to say what a `page_act` did.
const OUTLINE_START_LENGTH: usize = 200;
/// However large the context, old outlines cost more with each step and tell nothing.
const MOST_OUTLINE_TOKENS: usize = 24_000;

#[derive(Clone, Default)]
pub(crate) struct Omissions {
    /// The index of the first entry that is sent.
    start: usize,
    /// The model's turns before this entry are not sent, though the user's messages are.
    turns_from: usize,
    /// Outlines before this entry are dropped, but for the latest `page_read`.
    outlines_from: usize,
    /// Results before this entry are cut short.
    whole_results_from: usize,
    /// Opaque fields before this entry are dropped.
    opaque_from: usize,
    images: bool,
    tool_limit: Option<usize>,
}

fn calls_of(entry: &Entry) -> impl DoubleEndedIterator<Item = &ToolCall> {
    entry.turn().into_iter().flat_map(|turn| &turn.calls)
}

/// What a later look at the page outdates. Text that was read for its own sake is none.
fn outline_of(call: &ToolCall) -> Option<&str> {
    let is_of_controls = || {
        let mode = call.parse_arguments().ok().and_then(|mut it| it.remove("mode"));
        mode.is_none_or(|mode| mode == "outline" || mode == "selectors")
    };
    let text = &call.outcome().filter(|it| it.text.len() > 2 * OUTLINE_START_LENGTH)?.text;
    (call.name == PAGE_ACT || call.name == PAGE_READ && is_of_controls()).then_some(text)
}

/// The changes that `page_act` tells of build on it.
fn latest_reading(entries: &[Entry]) -> Option<usize> {
    let is_reading = |call: &ToolCall| call.name == PAGE_READ && outline_of(call).is_some();
    entries.iter().rposition(|entry| calls_of(entry).any(is_reading))
}

impl Omissions {
    pub fn tool_limit(&self, setting: usize) -> usize {
        self.tool_limit.map_or(setting, |limit| limit.min(setting))
    }

    pub fn takes_images(&self) -> bool {
        !self.images
    }

    fn first_turn(&self) -> usize {
        self.start.max(self.turns_from)
    }

    /// Keeps outlines to their share of the context. Many go at once, since each change to the
    /// history costs the provider's cache of it.
    pub fn shed_outlines(&mut self, entries: &[Entry], context: usize) {
        let share = MOST_OUTLINE_TOKENS.min(context / 4);
        if self.outlines(entries).iter().map(|(_, tokens)| tokens).sum::<usize>() > share {
            self.keep_outlines(entries, share / 3);
        }
    }

    /// Those that may yet go, newest first: each has its entry's index and its tokens.
    fn outlines(&self, entries: &[Entry]) -> Vec<(usize, usize)> {
        let kept = [latest_reading(entries), entries.iter().rposition(|it| it.turn().is_some())];
        let from = self.outlines_from.max(self.first_turn());
        let indexes = (from..entries.len()).rev().filter(|index| !kept.contains(&Some(*index)));
        let tokens = |index: usize| {
            calls_of(&entries[index]).filter_map(outline_of).map(prompt::tokens_in).sum()
        };
        indexes.map(|index| (index, tokens(index))).filter(|(_, tokens)| *tokens > 0).collect()
    }

    /// Whether any has gone.
    fn keep_outlines(&mut self, entries: &[Entry], room: usize) -> bool {
        let mut used = 0;
        let first_too_many = self.outlines(entries).into_iter().find(|(_, tokens)| {
            used += tokens;
            used > room
        });
        first_too_many.map(|(index, _)| self.outlines_from = index + 1).is_some()
    }

    /// Leaves out more, the least missed first, and says what. `None` when nothing more can go.
    pub fn make_room(&mut self, entries: &[Entry], tools: usize) -> Option<&'static str> {
        if self.keep_outlines(entries, 0) {
            return Some("earlier outlines of pages are left out");
        }
        let reading = latest_reading(entries);
        let has_long_result = |index: &usize| {
            let is_gone =
                |call: &ToolCall| self.drops_outline(*index, reading) && outline_of(call).is_some();
            let is_long = |it: &Outcome| {
                it.text.chars().count() > 2 * SHORT_RESULT_LENGTH || !it.images.is_empty()
            };
            calls_of(&entries[*index])
                .any(|call| !is_gone(call) && call.outcome().is_some_and(is_long))
        };
        let whole = self.whole_results_from.max(self.first_turn())..entries.len();
        let long: Vec<_> = whole.filter(has_long_result).collect();
        let later = self.start + 1..entries.len();
        let later: Vec<_> = later.filter(|at| matches!(entries[*at], Entry::User(_))).collect();
        let turns: Vec<_> =
            (self.first_turn()..entries.len()).filter(|at| entries[*at].turn().is_some()).collect();

        if let [.., older, _] = long[..] {
            self.whole_results_from = older + 1;
            Some("earlier tool results are cut short")
        } else if let Some(middle) = later.get(later.len() / 2) {
            self.start = *middle;
            Some("the oldest messages are left out")
        } else if turns.len() > 2 {
            self.turns_from = turns[turns.len() / 2];
            Some("the earliest steps are left out")
        } else if let [last] = long[..] {
            self.whole_results_from = last + 1;
            Some("the latest tool result is cut short")
        } else if tools > FEWEST_TOOLS {
            self.tool_limit = Some(FEWEST_TOOLS.max(tools / 2));
            Some("fewer tools are listed, and the model can search for the rest")
        } else {
            None
        }
    }

    fn drops_outline(&self, index: usize, latest_reading: Option<usize>) -> bool {
        index < self.outlines_from && Some(index) != latest_reading
    }

    /// Whether there were any to drop.
    pub fn drop_images(&mut self, entries: &[Entry]) -> bool {
        let mut outcomes = entries.iter().flat_map(calls_of).filter_map(ToolCall::outcome);
        outcomes.any(|it| !it.images.is_empty()) && !std::mem::replace(&mut self.images, true)
    }

    /// Whether there were any to drop.
    pub fn drop_opaque(&mut self, entries: &[Entry]) -> bool {
        let from = std::mem::replace(&mut self.opaque_from, entries.len());
        entries.iter().skip(from).filter_map(Entry::turn).any(|turn| !turn.opaque.is_empty())
    }

    /// The messages to send to `author`.
    pub fn history(&self, entries: &[Entry], author: &str) -> Vec<Said> {
        let (mut history, reading) = (Vec::new(), latest_reading(entries));
        let mut images_left = if self.images { 0 } else { RECENT_IMAGES };
        let mut skipped = 0;
        for (index, entry) in entries.iter().enumerate().skip(self.start).rev() {
            match entry {
                Entry::User(message) => {
                    let mut text = match &*message.context {
                        "" => message.text.clone(),
                        context => format!("<context>\n{context}\n</context>\n\n{}", message.text),
                    };
                    // Or the model would do them again.
                    if let steps @ 1.. = std::mem::take(&mut skipped) {
                        text += &format!(
                            "\n\n[Your first {steps} steps for this were done, and are left out here.]"
                        );
                    }
                    history.push(Said::User(text));
                }
                Entry::Assistant(turn) if turn.calls.is_empty() && turn.text.trim().is_empty() => {}
                Entry::Assistant(_) if index < self.turns_from => skipped += 1,
                Entry::Assistant(turn) => {
                    let keeps_opaque = turn.author == author && index >= self.opaque_from;
                    let opaque = |fields: &serde_json::Map<_, _>| {
                        if keeps_opaque { fields.clone() } else { Default::default() }
                    };
                    let mut abridged = |call: &ToolCall| ToolCall {
                        id: call.id.clone(),
                        name: call.name.clone(),
                        arguments: call.arguments.clone(),
                        opaque: opaque(&call.opaque),
                        state: call.outcome().map_or(CallState::Queued, |outcome| {
                            CallState::Ended(self.result(
                                call,
                                outcome,
                                (index, reading),
                                &mut images_left,
                            ))
                        }),
                        ..ToolCall::default()
                    };
                    let mut calls: Vec<_> = turn.calls.iter().rev().map(&mut abridged).collect();
                    calls.reverse();
                    let (text, reasoning) = (turn.text.clone(), turn.reasoning.clone());
                    history.push(Said::Assistant(Turn {
                        text,
                        reasoning,
                        calls,
                        opaque: opaque(&turn.opaque),
                        ..Turn::default()
                    }));
                }
                Entry::Notice(_) => {}
            }
        }
        history.reverse();
        history
    }

    fn result(
        &self,
        call: &ToolCall,
        outcome: &Outcome,
        (index, reading): (usize, Option<usize>),
        images_left: &mut usize,
    ) -> Outcome {
        let is_short = index < self.whole_results_from;
        let is_outdated = self.drops_outline(index, reading) && outline_of(call).is_some();
        let mut text = match (is_outdated, is_short) {
            (true, _) => head(&outcome.text, OUTLINE_START_LENGTH).to_owned(),
            (_, true) => cut(&outcome.text, SHORT_RESULT_LENGTH),
            _ => outcome.text.clone(),
        };
        // The other built-in tools quote titles and descriptions.
        if call.sources().next().is_some()
            || builtin::NAMES.contains(&&*call.name) && !outcome.is_error
        {
            text = prompt::untrusted(&text, call.sources());
        }
        if is_outdated {
            text.push_str(
                "\n[The rest of this old outline is left out. Read the page if you need it.]",
            );
        }
        let shows_images = !is_short && outcome.images.len() <= *images_left;
        if !shows_images && !outcome.images.is_empty() {
            text.push_str("\n[The images of this result are not shown to you.]");
        }
        let images = if shows_images { outcome.images.clone() } else { Vec::new() };
        *images_left -= images.len();
        Outcome { text, images, is_error: outcome.is_error, fate: outcome.fate }
    }
}
