//! Questions that wait for the user: in any view of the panel, or in a window of their own.

use gloo_timers::callback::Interval;
use js_sys::Date;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_inspector::words::pretty;
use tabmux_protocol::{
    call::Caller,
    panel::{PanelRequest, Question, Subject},
    site::Rule,
};
use web_sys::KeyboardEvent;

use crate::{
    dom, link,
    state::app,
    views::tools,
    widgets::{armed, empty, long_text, text_button},
};

const TICK_MS: u32 = 1_000;

pub fn banner() -> View {
    let first = first();
    View::from(move || first.get_clone().map(|question| untrack(|| card(question))))
}

pub fn window() -> View {
    let first = first();
    let content = move || match first.get_clone() {
        Some(question) => {
            dom::focus(".question .deny".into());
            untrack(|| card(question))
        }
        None => empty("No question is open", "You can close this window."),
    };
    div().class("view view-ask").children(content).into()
}

fn first() -> ReadSignal<Option<Question>> {
    create_selector(|| app().questions.with(|questions| questions.first().cloned()))
}

fn card(Question { id, origin, expires, subject }: Question) -> View {
    let decide = move |yes| link::send(PanelRequest::Decide { question: id, yes });
    let armed = armed();
    let (heading, facts, approval) = describe(origin, subject);
    let allow = text_button(approval, move || decide(true)).class("primary");
    let buttons = (
        small().class("grow").children((countdown(expires), others)),
        text_button("Deny", move || decide(false)).class("deny"),
        allow.bool_attr("disabled", move || !armed.get()),
    );
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            decide(false);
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

/// The heading, the facts, and the words on the button that says yes.
fn describe(origin: String, subject: Subject) -> (&'static str, View, &'static str) {
    let fact =
        |name: &'static str, value: View| View::from((dt().children(name), dd().children(value)));
    let site = fact("Site", strong().children(origin).into());
    match subject {
        Subject::Call { caller, tool, arguments, annotations } => {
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
                fact("Caller", caller.into()),
                site,
                fact("Tool", tool.into()),
                fact("Arguments", long_text(pretty(&arguments))),
            );
            ("Allow this call?", facts.into(), "Allow once")
        }
        Subject::Rule(rule) => {
            let effect = match rule {
                Rule::Allow => "Allow: agents may see and call its tools without asking.",
                Rule::Ask => "Ask: agents may see its tools, and you confirm each call.",
                Rule::Block => "Block: agents may neither see nor call its tools.",
            };
            let caller = "The tabmux command. If you did not run it, an agent may have.";
            let facts = (fact("Caller", caller.into()), site, fact("New rule", effect.into()));
            ("Change this site's rule?", facts.into(), "Change rule")
        }
    }
}

fn countdown(expires: f64) -> View {
    let now = create_signal(Date::now());
    let ticker = Interval::new(TICK_MS, move || now.set(Date::now()));
    on_cleanup(move || drop(ticker));
    View::from(move || format!("Denied in {:.0} s", (expires - now.get()).max(0.0) / 1000.0))
}

fn others() -> String {
    match app().questions.with(Vec::len) {
        0 | 1 => String::new(),
        count => format!(" · {} more waiting", count - 1),
    }
}
