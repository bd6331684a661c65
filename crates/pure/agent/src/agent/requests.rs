//! The next request: in a format that the model speaks, and within its context.

use tabmux_toolset::control::PAGE_SCREENSHOT;

use super::{Action, Agent, Phase, Surroundings};
use crate::{
    conversation::{Entry, NoticeKind, Turn},
    omissions::Omissions,
    prompt,
    wire::{Format, Reader, Request},
};

/// What has been learnt of the model that is in use.
#[derive(Default)]
pub(super) struct Model {
    /// Its address and name.
    identity: String,
    /// The setting that the omissions were made for.
    context_setting: usize,
    pub format: Format,
    pub omissions: Omissions,
    /// The tools and the tokens of the last request.
    pub offered: usize,
    pub sent_tokens: usize,
    /// The tokens of a request that was too long, until a shorter one has been answered.
    pub refused_tokens: Option<usize>,
    /// Less than the setting says, by the provider's refusals.
    pub learnt_room: Option<usize>,
}

impl Agent {
    pub(super) fn next_request(&mut self, now: &Surroundings) -> Option<Action> {
        if self.steps >= now.limits.steps {
            let limit = now.limits.steps;
            self.halt(NoticeKind::Paused, &format!("Paused at the step limit of {limit}."));
            return None;
        }
        let endpoint = now.endpoint;
        let (identity, context_setting) =
            (format!("{:?} {}", endpoint.provider, endpoint.author()), endpoint.context_tokens());
        if (&self.model.identity, self.model.context_setting) != (&identity, context_setting) {
            let format = Format::of(endpoint.provider);
            self.model = Model { identity, context_setting, format, ..Model::default() };
        }
        let room = endpoint.prompt_tokens().min(self.model.learnt_room.unwrap_or(usize::MAX));
        let author = self.model.format.author(endpoint);
        self.model.omissions.shed_outlines(&self.conversation.entries, room);
        let (history, tools) = loop {
            let Model { omissions, offered, sent_tokens, .. } = &mut self.model;
            let mut tools =
                now.toolbox.offers(omissions.tool_limit(now.limits.tools), &self.wanted);
            tools.retain(|tool| omissions.takes_images() || tool.name != PAGE_SCREENSHOT);
            let history = omissions.history(&self.conversation.entries, &author);
            (*offered, *sent_tokens) = (tools.len(), prompt::tokens(&history, &tools));
            if *sent_tokens <= room || !self.make_room() {
                break (history, tools);
            }
        };
        self.conversation.entries.push(Entry::Assistant(Turn { author, ..Turn::default() }));
        self.phase = Phase::Streaming(Box::new(Reader::new(self.model.format)));
        Some(Action::Fetch(Request::chat(endpoint, self.model.format, &history, tools)))
    }

    /// Whether anything more could be left out.
    pub(super) fn make_room(&mut self) -> bool {
        let loss = self.model.omissions.make_room(&self.conversation.entries, self.model.offered);
        loss.map(|loss| {
            self.conversation.inform(format!("The model's context is full, so {loss}."))
        })
        .is_some()
    }
}
