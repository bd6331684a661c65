//! One tool call in the transcript, and the question that may come before it.

use serde_json::Value;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_agent::conversation::{CallState, Conversation, Fate, Outcome, Target, ToolCall};
use tabmux_protocol::{call::Caller, chat::Confirmation, question::Decision};

use super::{
    composer, port,
    session::{Chat, confirmation},
    site_name,
    transcript::turn,
};
use crate::{
    state::app,
    views::ask,
    widgets::{Tone, badge, long_text, notice, text_button},
};

const PREVIEW_LENGTH: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Waiting,
    Asking,
    Running,
    Done,
    Failed,
    Ended(Fate),
}

impl Status {
    fn of(call: &ToolCall) -> Self {
        match &call.state {
            CallState::Queued => Self::Waiting,
            CallState::Asking => Self::Asking,
            CallState::Running if is_asked_by_rule() => Self::Asking,
            CallState::Running => Self::Running,
            CallState::Ended(Outcome { fate: Some(fate), .. }) => Self::Ended(*fate),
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
            Self::Ended(Fate::Declined) => badge(Tone::Plain, "Declined"),
            Self::Ended(Fate::NotRun) => badge(Tone::Plain, "Not run"),
            Self::Ended(Fate::Unknown) => badge(Tone::Warning, "Outcome unknown"),
        }
    }
}

/// Whether the running call waits for a question that stands above the view, or in its own window.
pub fn is_asked_by_rule() -> bool {
    app().questions.with(|all| all.values().any(|it| it.subject.caller() == Some(&Caller::Chat)))
}

/// The call at `position` in the entry at `index`.
pub fn view(chat: Chat, index: usize, position: usize) -> View {
    fn find(conversation: &Conversation, index: usize, position: usize) -> Option<&ToolCall> {
        turn(conversation, index)?.calls.get(position)
    }
    let shown = chat.select(move |conversation| {
        let call = find(conversation, index, position)?;
        Some((Status::of(call), call.name.clone(), call.target.clone(), call.arguments.len()))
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
        call.target.clone().unwrap_or_else(|| match port::catalog().tools.get(&call.name) {
            Some(tool) => Target {
                origin: tool.origin.clone(),
                tool: tool.own_name.clone(),
                consequential: false,
            },
            None => Target { tool: call.name.clone(), ..Target::default() },
        });
    let heading = span().class("line").children((
        code().class("clip").children(target.tool.clone()),
        span().class("grow clip muted").children(site_name(&target.origin)),
        status.badge(),
    ));
    // The parsed form is what will run, whatever duplicate keys or escapes the model wrote.
    let parsed = call.parse_arguments().map(Value::Object);
    let arguments = parsed.map_or(call.arguments.clone(), |arguments| format!("{arguments:#}"));
    if let Some(asked) = confirmation().get_clone().filter(|_| call.state == CallState::Asking) {
        return question(chat, asked, target, heading.into(), arguments);
    }
    // The words of any other error are meant for the model.
    let gist =
        call.outcome().filter(|_| status == Status::Failed).map_or(&call.arguments, |it| &it.text);
    let gist: String = gist.chars().take(PREVIEW_LENGTH).collect();
    let summary = summary().children((heading, span().class("chat-gist clip").children(gist)));
    // A long run has a hundred of these, each with a page's outline or picture.
    let body = move || {
        open.get().then(|| {
            View::from((
                part("Arguments", long_text(arguments.clone())),
                call.outcome().map(outcome),
            ))
        })
    };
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

fn outcome(outcome: &Outcome) -> View {
    let images = outcome
        .images
        .iter()
        .map(|image| img().src(image.data_url()).alt("An image in the result").into());
    part("Result", (long_text(outcome.text.clone()), images.collect::<Vec<View>>()))
}

fn question(
    chat: Chat,
    asked: Confirmation,
    target: Target,
    heading: View,
    arguments: String,
) -> View {
    let Confirmation { site, steps, carried_from, .. } = asked;
    let choice = |text: &'static str, decision| {
        text_button(text, move || {
            chat.decide(decision);
            composer::focus();
        })
    };
    let is_trusted = app().site(&site).is_some_and(|site| site.chat_trusted);
    let carried = (!carried_from.is_empty()).then(|| {
        let others: Vec<_> = carried_from.iter().map(site_name).collect();
        let text = format!(
            "The model has read {}. What it found there may have led to this, and may be passed on to {}.",
            others.join(", "),
            site_name(&site)
        );
        notice(Tone::Warning, text)
    });
    let warning = match target.consequential {
        _ if !steps.is_empty() => "will take these steps as your own.",
        true => "says that this tool has consequences that may not be undone.",
        false => "does not say that this tool only reads.",
    };
    let choices = div().class("cluster").children((
        choice("Run", Decision::Yes).class("primary"),
        (!is_trusted).then(|| View::from(choice("Always on this site", Decision::Always))),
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
            p().children(format!("{} {warning}", site_name(&site))),
            carried,
            choices,
        ))
        .into()
}
