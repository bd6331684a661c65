//! Where the user writes, chooses which tools the model gets, and sees what a run is doing.

use std::collections::BTreeSet;

use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use tabmux_agent::{conversation::Message, toolbox::Choice};
use tabmux_protocol::Origin;
use web_sys::KeyboardEvent;

use super::{
    MODEL,
    call::is_asked_by_rule,
    session::{Chat, ELSEWHERE, with_toolbox},
    site_name, transcript,
};
use crate::{
    active_tab, dom,
    route::Page,
    widgets::{dropdown, text_button},
};

const ID: &str = "chat-message";

pub fn focus() {
    dom::focus(format!("#{ID}"));
}

pub fn view(chat: Chat) -> View {
    let (draft, running) = (chat.draft, create_selector(move || chat.is_running()));
    let send = move || {
        let text = draft.with(|draft| draft.trim().to_owned());
        if chat.endpoint().is_none() {
            Page::Chat.open(MODEL);
        } else if !text.is_empty() && !running.get() && !chat.is_elsewhere.get() {
            let context =
                with_toolbox(&chat.choice(), active_tab::id(), |tools| tools.describe_front());
            chat.send(Message { text, context });
            transcript::scroll_to_end();
        }
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        _ if event.is_composing() => {}
        "Enter" if !event.shift_key() => {
            event.prevent_default();
            send();
        }
        "Escape" => chat.stop(),
        _ => {}
    };
    let message = textarea()
        .id(ID)
        .attr("aria-label", "Message")
        .placeholder("Ask for something to be done")
        .bind(bind::value, draft)
        .on(events::keydown, on_key);
    // One button for both, so that it keeps the focus.
    let caption = move || String::from(if running.get() { "Stop" } else { "Send" });
    let action = text_button(caption, move || if running.get() { chat.stop() } else { send() })
        .class(move || if running.get() { "danger" } else { "primary" })
        .attr("aria-disabled", move || chat.is_elsewhere.get().to_string());
    let activity = move || match (running.get(), chat.is_elsewhere.get()) {
        (true, _) if is_asked_by_rule() => "Waiting for your answer".into(),
        (true, _) => chat.activity.get_clone(),
        (_, true) => ELSEWHERE.into(),
        _ => String::new(),
    };
    let scope = chat.select(|conversation| conversation.choice.clone());
    let chooses_sites = create_selector(move || scope.with(|it| matches!(it, Choice::Sites(_))));
    div()
        .class("chat-composer")
        .children((
            p().class("chat-activity").attr("role", "status").children(activity),
            message,
            move || chooses_sites.get().then(|| untrack(|| site_choice(chat, scope))),
            div().class("line").children((scope_choice(chat, scope), counts(chat, scope), action)),
        ))
        .into()
}

fn scope_choice(chat: Chat, scope: ReadSignal<Choice>) -> View {
    let no_sites = || Choice::Sites(BTreeSet::new());
    let choices =
        [("All sites", Choice::All), ("This tab", Choice::Tab), ("Chosen sites", no_sites())];
    let current = move || match scope.get_clone() {
        Choice::Sites(_) => no_sites(),
        other => other,
    };
    let choose = move |scope| chat.agent.update(|agent| agent.choose(scope));
    dropdown(choices.map(|(name, scope)| (name.into(), scope)).into(), current, choose)
        .attr("aria-label", "Use the tools of")
        .into()
}

fn site_choice(chat: Chat, scope: ReadSignal<Choice>) -> View {
    let chosen = move || match scope.get_clone() {
        Choice::Sites(origins) => origins,
        _ => BTreeSet::new(),
    };
    let origins = create_selector(move || {
        let mut origins = chosen();
        with_toolbox(&Choice::All, None, |toolbox| {
            origins.extend(toolbox.tools().map(|tool| tool.origin.clone()));
            origins.extend(toolbox.controlled_tabs().map(|tab| tab.origin.clone()));
        });
        origins
    });
    let choice = move |origin: Origin| -> View {
        let name = site_name(&origin);
        let is_chosen = {
            let origin = origin.clone();
            move || chosen().contains(&origin)
        };
        let toggle = move |_| {
            let origins = &chosen() ^ &BTreeSet::from([origin.clone()]);
            chat.agent.update(|agent| agent.choose(Choice::Sites(origins)));
        };
        let control =
            input().r#type("checkbox").prop("checked", is_chosen).on(events::change, toggle);
        label().class("check").children((control, name)).into()
    };
    div()
        .class("chat-sites")
        .attr("role", "group")
        .attr("aria-label", "Chosen sites")
        .children(move || origins.get_clone().into_iter().map(choice).collect::<Vec<_>>())
        .into()
}

fn counts(chat: Chat, scope: ReadSignal<Choice>) -> View {
    let tools =
        move || match with_toolbox(&scope.get_clone(), active_tab::id(), |it| it.tools().len()) {
            1 => "1 tool".to_owned(),
            count => format!("{count} tools"),
        };
    let usage = chat.select(|conversation| conversation.usage);
    let tokens = move || match usage.get() {
        usage if usage.input == 0 => String::new(),
        usage => format!(" · {} in, {} out", short(usage.input), short(usage.output)),
    };
    let exact = move || {
        let usage = usage.get();
        format!("Tokens in this conversation: {} in, {} out", usage.input, usage.output)
    };
    small().class("grow clip").title(exact).children((tools, tokens)).into()
}

fn short(tokens: u64) -> String {
    match tokens {
        ..1_000 => tokens.to_string(),
        1_000..1_000_000 => format!("{:.1}k", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    }
}
