//! One tool call in the transcript, and the question that may come before it.

use serde_json::Value;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_agent::conversation::{CallState, Conversation, Outcome, Target, ToolCall};
use tabmux_protocol::question::Decision;
use web_sys::MouseEvent;

use super::{composer, session::Chat, site_name, transcript::turn};
use crate::{
    views::ask,
    widgets::{Tone, badge, long_text},
};

const PREVIEW_LENGTH: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Waiting,
    Asking,
    Running,
    Done,
    Failed,
}

impl Status {
    fn of(call: &ToolCall) -> Self {
        match &call.state {
            CallState::Queued => Self::Waiting,
            CallState::Asking => Self::Asking,
            CallState::Running => Self::Running,
            CallState::Ended(outcome) if outcome.is_error => Self::Failed,
            CallState::Ended(_) => Self::Done,
        }
    }

    fn badge(self) -> View {
        match self {
            Self::Waiting => badge(Tone::Plain, "Waiting"),
            Self::Asking => badge(Tone::Warning, "Asks"),
            Self::Running => badge(Tone::Info, "Running"),
            Self::Done => badge(Tone::Good, "Done"),
            Self::Failed => badge(Tone::Error, "Failed"),
        }
    }
}

/// The call at `position` in the entry at `index`.
pub fn view(chat: Chat, index: usize, position: usize) -> View {
    fn find(conversation: &Conversation, index: usize, position: usize) -> Option<&ToolCall> {
        turn(conversation, index)?.calls.get(position)
    }
    let shown = chat.select(move |conversation| {
        let call = find(conversation, index, position)?;
        Some((Status::of(call), call.name.clone(), call.arguments.len()))
    });
    let open = create_signal(false);
    let content = move || {
        shown.track();
        let call =
            chat.agent.with_untracked(|it| find(it.conversation(), index, position).cloned());
        call.map(|call| untrack(|| card(chat, call, open)))
    };
    div().children(content).into()
}

/// `open` outlives the card, which is built anew as the call moves on.
fn card(chat: Chat, call: ToolCall, open: Signal<bool>) -> View {
    let status = Status::of(&call);
    let target =
        call.target.clone().unwrap_or(Target { tool: call.name.clone(), ..Target::default() });
    let heading = span().class("line").children((
        code().class("clip").children(target.tool.clone()),
        span().class("grow clip muted").children(site_name(&target.origin)),
        status.badge(),
    ));
    // The parsed form is what will run, whatever duplicate keys or escapes the model wrote.
    let parsed = call.parse_arguments().map(Value::Object);
    let arguments = parsed.map_or(call.arguments.clone(), |arguments| format!("{arguments:#}"));
    if status == Status::Asking {
        return question(chat, target, heading.into(), arguments);
    }
    let gist =
        call.outcome().filter(|outcome| outcome.is_error).map_or(&call.arguments, |it| &it.text);
    let gist: String = gist.chars().take(PREVIEW_LENGTH).collect();
    let summary = summary().children((heading, span().class("chat-gist clip").children(gist)));
    let body = (part("Arguments", long_text(arguments)), call.outcome().map(outcome));
    details()
        .class("chat-call")
        .open(open.get())
        .children((summary.on(events::click, move |_| open.set_fn(|open| !open)), body))
        .into()
}

fn part(title: &'static str, content: impl Into<View>) -> View {
    let content = div().attr("tabindex", "0").children(content);
    div().class("chat-part").children((small().children(title), content)).into()
}

/// Exactly what the model was given.
fn outcome(outcome: &Outcome) -> View {
    let images = outcome
        .images
        .iter()
        .map(|image| img().src(image.data_url()).alt("An image in the result").into());
    part("Result", (long_text(outcome.text.clone()), images.collect::<Vec<View>>()))
}

fn question(chat: Chat, target: Target, heading: View, arguments: String) -> View {
    let choice = |text: &'static str, decision| {
        button().r#type("button").children(text).on(events::click, move |event: MouseEvent| {
            // The second half of a double click would land on the next question.
            if event.detail() > 1 {
                return;
            }
            chat.decide(decision);
            composer::focus();
        })
    };
    let steps = chat.steps.get_clone();
    let warning = match target.consequential {
        _ if !steps.is_empty() => "will take these steps as your own.",
        true => "says that this tool has consequences that may not be undone.",
        false => "does not say that this tool only reads.",
    };
    let choices = div().class("cluster").children((
        choice("Run", Decision::Yes).class("primary"),
        choice("Always on this site", Decision::Always),
        choice("Decline", Decision::No),
    ));
    div()
        .class("chat-call chat-question")
        .attr("role", "group")
        .attr("aria-label", format!("Run {}?", target.tool))
        .children((
            heading,
            match steps.is_empty() {
                true => pre().attr("tabindex", "0").children(arguments).into(),
                false => ask::step_list(steps),
            },
            p().children(format!("{} {warning}", site_name(&target.origin))),
            choices,
        ))
        .into()
}
