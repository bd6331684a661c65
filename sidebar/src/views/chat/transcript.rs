//! The messages. Each part follows only its own data, so streaming leaves the rest of the page be.

use std::mem::discriminant;

use sycamore::{prelude::*, web::tags::*};
use tabmux_agent::conversation::{Conversation, Entry, Message, Notice, NoticeKind, Turn};

use super::{ADD_TOOLS, MODEL, call, composer, markdown, session::Chat};
use crate::{
    route::Page,
    widgets::{Tone, empty, keyed, long_text, notice, text_button},
};

const ID: &str = "chat-transcript";

pub fn view(chat: Chat) -> View {
    let is_empty = chat.select(|conversation| conversation.entries.is_empty());
    let is_streaming = chat.select(|conversation| {
        conversation.entries.last().and_then(Entry::turn).is_some_and(|turn| !turn.complete)
    });
    let entries = move || {
        chat.opened.track();
        let count = chat.select(|conversation| conversation.entries.len());
        untrack(|| repeat(count, move |index| entry(chat, index)))
    };
    let log = div()
        .class("chat-log")
        .attr("role", "log")
        .attr("aria-label", "Conversation")
        // A screen reader then reads an answer once, when it is whole.
        .attr("aria-busy", move || is_streaming.get().then_some("true"))
        .children(entries);
    let content = div().children((move || is_empty.get().then(|| welcome(chat)), log));
    div().id(ID).class("scroll chat-scroll").attr("tabindex", "0").children(content).into()
}

/// The box is laid out from its end, which is therefore at 0 and stays in view as text grows.
pub fn scroll_to_end() {
    if let Some(transcript) = document().get_element_by_id(ID) {
        transcript.scroll_to_with_x_and_y(0.0, 0.0);
    }
}

fn repeat(count: ReadSignal<usize>, item: impl Fn(usize) -> View + 'static) -> View {
    keyed(move || Vec::from_iter(0..count.get()), item)
}

fn welcome(chat: Chat) -> View {
    if chat.endpoint().is_none() {
        let choose = text_button("Choose a model", || Page::Chat.open(MODEL)).class("primary");
        let text = "Use your own API key, or a model on this computer. It can call the tools of \
                    the sites that you allow.";
        return empty("Put an agent to work in your tabs", (text, div().children(choose)));
    }
    let add = text_button("Add tools to this site", || Page::Chat.open(ADD_TOOLS));
    let text = "The model can use the tools of allowed sites and local servers. It asks before \
                any that may change something.";
    empty("What should be done?", (text, div().children(add)))
}

fn entry(chat: Chat, index: usize) -> View {
    let kind = chat.select(move |conversation| conversation.entries.get(index).map(discriminant));
    let content = move || {
        kind.track();
        let shown =
            chat.agent.with_untracked(|agent| agent.conversation().entries.get(index).cloned());
        untrack(|| match shown {
            Some(Entry::User(message)) => user(message),
            Some(Entry::Assistant(_)) => assistant(chat, index),
            Some(Entry::Notice(_)) => remark(chat, index),
            None => View::default(),
        })
    };
    div().class("chat-entry").children(content).into()
}

fn speaker(name: &'static str) -> View {
    span().class("visually-hidden").children(name).into()
}

fn aside(title: &'static str, content: impl Into<View>) -> View {
    details().class("chat-aside").children((summary().children(title), content.into())).into()
}

fn user(Message { text, context }: Message) -> View {
    let context = (!context.is_empty()).then(|| aside("Sent with it", long_text(context)));
    div().class("chat-user").children((speaker("You: "), p().children(text), context)).into()
}

pub fn turn(conversation: &Conversation, index: usize) -> Option<&Turn> {
    conversation.entries.get(index)?.turn()
}

fn assistant(chat: Chat, index: usize) -> View {
    let part = |read: fn(&Turn) -> &String| {
        chat.select(move |it| turn(it, index).map(read).cloned().unwrap_or_default())
    };
    let (text, reasoning) = (part(|turn| &turn.text), part(|turn| &turn.reasoning));
    let reasons = create_selector(move || !reasoning.with(String::is_empty));
    let calls = chat.select(move |it| turn(it, index).map_or(0, |turn| turn.calls.len()));
    (
        speaker("Model: "),
        move || {
            reasons.get().then(|| aside("Reasoning", p().children(move || reasoning.get_clone())))
        },
        div().class("chat-text").children(move || markdown::render(&text.get_clone())),
        repeat(calls, move |position| call::view(chat, index, position)),
    )
        .into()
}

fn remark(chat: Chat, index: usize) -> View {
    let shown = chat.select(move |conversation| match conversation.entries.get(index) {
        Some(Entry::Notice(notice)) => Some(notice.clone()),
        _ => None,
    });
    let is_last = chat.select(move |conversation| conversation.entries.len() == index + 1);
    let resume = move || {
        chat.resume();
        composer::focus();
    };
    View::from(move || {
        shown.get_clone().map(|Notice { kind, text }| {
            let (tone, action) = match kind {
                NoticeKind::Info => (Tone::Info, None),
                NoticeKind::Paused => (Tone::Plain, Some("Continue")),
                NoticeKind::Failed => (Tone::Error, Some("Try again")),
            };
            let action = action.filter(|_| is_last.get() && !chat.is_elsewhere.get());
            let action = action.map(|action| View::from(text_button(action, resume)));
            notice(tone, (p().children(text), action))
        })
    })
}
