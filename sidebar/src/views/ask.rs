//! Questions that wait for the user: in any view of the panel, or in a window of their own.

use std::rc::Rc;

use gloo_timers::callback::Interval;
use js_sys::Date;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_inspector::words::pretty;
use tabmux_protocol::{
    Origin,
    call::Caller,
    question::{Decision, Question, Subject},
    site::Rule,
};
use web_sys::KeyboardEvent;

use crate::{
    dom,
    state::app,
    views::{scripts, tools},
    widgets::{armed, empty, long_text, text_button},
    worker,
};

const TICK_MS: u32 = 1_000;

pub fn banner() -> View {
    let first = first(|subject| !subject.needs_window());
    View::from(move || first.get_clone().map(|question| untrack(|| view(&question))))
}

pub fn window() -> View {
    let first = first(|_| true);
    let content = move || match first.get_clone() {
        Some(question) => {
            dom::focus(".question .deny".into());
            untrack(|| view(&question))
        }
        None => empty("No question is open", "You can close this window."),
    };
    div().class("view view-ask").children(content).into()
}

fn first(fits: fn(&Subject) -> bool) -> ReadSignal<Option<Rc<Question>>> {
    create_selector(move || {
        app().questions.with(|questions| questions.values().find(|it| fits(&it.subject)).cloned())
    })
}

fn view(question: &Question) -> View {
    match question.subject.clone() {
        Subject::Call { caller, origin, tool, arguments, annotations } => {
            let caller = match caller {
                Caller::Client(name) => format!("{name} (MCP client)"),
                Caller::Chat => "The chat".into(),
                Caller::Panel => "This panel".into(),
            };
            let tool = div().class("cluster").children((
                span().class("name").children(tool),
                tools::hints(annotations.as_ref()),
            ));
            let facts = (
                fact("Caller", caller),
                site(&origin),
                fact("Tool", tool),
                fact("Arguments", long_text(pretty(&arguments))),
            );
            card(question, "Allow this call?", facts.into(), "Allow once")
        }
        Subject::Rule { origin, rule } => {
            let effect = match rule {
                Rule::Allow => "Allow: agents may see and call its tools without asking.",
                Rule::Ask => "Ask: agents may see its tools, and you confirm each call.",
                Rule::Block => "Block: agents may neither see nor call its tools.",
            };
            let caller = "The tabmux command. If you did not run it, an agent may have.";
            let facts = (fact("Caller", caller), site(&origin), fact("New rule", effect));
            card(question, "Change this site's rule?", facts.into(), "Change rule")
        }
        Subject::Script(review) => scripts::review_for_command(question.id, *review),
    }
}

fn fact(name: &'static str, value: impl Into<View>) -> View {
    (dt().children(name), dd().children(value)).into()
}

fn site(origin: &Origin) -> View {
    fact("Site", strong().children(origin.to_string()))
}

/// `approval` is on the button that says yes.
fn card(question: &Question, heading: &'static str, facts: View, approval: &'static str) -> View {
    let Question { id, expires, .. } = *question;
    let decide = move |decision| worker::decide(id, decision);
    let armed = armed();
    let allow = text_button(approval, move || decide(Decision::Yes)).class("primary");
    let buttons = (
        small().class("grow").children((countdown(expires), others)),
        text_button("Deny", move || decide(Decision::No)).class("deny"),
        allow.bool_attr("disabled", move || !armed.get()),
    );
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            decide(Decision::No);
        }
    };
    section()
        .class("question stack")
        .attr("aria-label", "Question")
        .on(events::keydown, on_key)
        .children((
            div().attr("role", "alert").children(h2().children(heading)),
            dl().class("facts scroll").attr("tabindex", "0").children(facts),
            div().class("line").children(buttons),
        ))
        .into()
}

fn countdown(expires: f64) -> View {
    let now = create_signal(Date::now());
    let ticker = Interval::new(TICK_MS, move || now.set(Date::now()));
    on_cleanup(move || drop(ticker));
    View::from(move || format!("Denied in {:.0} s", (expires - now.get()).max(0.0) / 1000.0))
}

fn others() -> String {
    match app().questions.with(|questions| questions.len()) {
        0 | 1 => String::new(),
        count => format!(" · {} more waiting", count - 1),
    }
}
