//! Questions that wait for the user: in any view of the panel, or in a window of their own.

use std::{cell::Cell, rc::Rc};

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
    recipe::RecipeReview,
    site::Rule,
};
use web_sys::KeyboardEvent;

use crate::{
    dom,
    state::app,
    views::{recipes, scripts, tools},
    widgets::{armed, empty, long_text, prose, text_button},
    worker,
};

const TICK_MS: u32 = 1_000;
const FOLLOWS_WITHIN_MS: f64 = 500.0;
const COMMAND: &str = "The tabmux command. If you did not run it, an agent may have.";
const CONTROL: &str = "Agents may read its pages and act there as you.";

thread_local! {
    static DECIDED_AT: Cell<f64> = const { Cell::new(0.0) };
}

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
        Subject::Call { caller, origin, tool, arguments, annotations, description, tab } => {
            let tool = div().class("cluster").children((
                span().class("name").children(tool),
                tools::hints(annotations.as_ref()),
            ));
            let facts = (
                who(caller),
                site(&origin),
                tab.map(|title| fact("Tab", title)),
                fact("Tool", tool),
                description
                    .clone()
                    .filter(|it| !it.is_empty())
                    .map(|it| fact("It says", prose(it))),
                fact("Arguments", long_text(pretty(&arguments))),
            );
            let approvals = [("Always allow", Decision::Always), ("Allow once", Decision::Yes)];
            card(
                question,
                "Allow this call?",
                facts.into(),
                &approvals[usize::from(description.is_none())..],
            )
        }
        Subject::Rule { origin, tool: Some(tool), rule } => {
            let effect = match rule {
                Rule::Allow => "Allow: agents may call it without asking.",
                Rule::Ask => "Ask: agents may see it, and you confirm each call.",
                Rule::Block => "Block: agents may neither see nor call it.",
            };
            let facts = (
                fact("Caller", COMMAND),
                site(&origin),
                fact("Tool", tool),
                fact("New rule", effect),
            );
            card(
                question,
                "Change this tool's rule?",
                facts.into(),
                &[("Change rule", Decision::Yes)],
            )
        }
        Subject::Rule { origin, tool: None, rule } => {
            let effect = match rule {
                Rule::Allow => "Allow: agents may see and call its tools without asking.",
                Rule::Ask => "Ask: agents may see its tools, and you confirm each call.",
                Rule::Block => "Block: agents may neither see nor call its tools.",
            };
            let facts = (fact("Caller", COMMAND), site(&origin), fact("New rule", effect));
            card(
                question,
                "Change this site's rule?",
                facts.into(),
                &[("Change rule", Decision::Yes)],
            )
        }
        Subject::Control { origin } => {
            let facts = (fact("Caller", COMMAND), site(&origin), fact("Control", CONTROL));
            card(
                question,
                "Let agents control this site?",
                facts.into(),
                &[("Give control", Decision::Yes)],
            )
        }
        Subject::Access { caller, origin, reason, control, tab } => {
            let facts = (who(caller), site(&origin), fact("Its reason", q().children(reason)));
            if !control {
                let facts =
                    (facts, fact("Access", "Agents may see and call its tools without asking."));
                return card(
                    question,
                    "Allow this site's tools?",
                    facts.into(),
                    &[("Allow", Decision::Yes)],
                );
            }
            let once = if tab.is_some() { "In this tab" } else { "In a new tab" };
            let facts = (facts, tab.map(|title| fact("Tab", title)), fact("Control", CONTROL));
            let approvals = [("Always", Decision::Always), (once, Decision::Yes)];
            card(question, "Let agents control this site?", facts.into(), &approvals)
        }
        Subject::Steps { caller, origin, steps } => {
            let facts = (who(caller), site(&origin), fact("Steps", step_list(steps)));
            card(question, "Allow these steps?", facts.into(), &[("Allow once", Decision::Yes)])
        }
        Subject::Recipes(RecipeReview { caller, site: origin, tools }) => {
            let heading = if tools.len() == 1 { "Save this tool?" } else { "Save these tools?" };
            let has_rule =
                app().site(&origin).is_some_and(|it| it.rule.is_some()) || origin.is_loopback();
            let access = (!has_rule)
                .then(|| fact("Access", "Agents see this site's tools only once you allow it."));
            let caller = caller.map_or_else(|| fact("Caller", COMMAND), who);
            let tools: Vec<_> = tools.into_iter().map(recipes::facts).collect();
            let approvals = [("Save and allow site", Decision::Always), ("Save", Decision::Yes)];
            card(
                question,
                heading,
                (caller, site(&origin), access, tools).into(),
                &approvals[usize::from(has_rule)..],
            )
        }
        Subject::Script(review) => scripts::review_for_command(question.id, *review),
    }
}

pub fn fact(name: &'static str, value: impl Into<View>) -> View {
    (dt().children(name), dd().children(value)).into()
}

fn who(caller: Caller) -> View {
    let name = match caller {
        Caller::Client(name) => format!("{name} (MCP client)"),
        Caller::Chat => "The chat".into(),
        Caller::Panel => "This panel".into(),
    };
    fact("Caller", name)
}

pub fn step_list(steps: Vec<String>) -> View {
    let items: Vec<View> = steps.into_iter().map(|step| li().children(step).into()).collect();
    ol().class("steps").children(items).into()
}

fn site(origin: &Origin) -> View {
    fact("Site", strong().children(origin.to_string()))
}

/// `approvals` are the buttons that say yes.
fn card(
    question: &Question,
    heading: &'static str,
    facts: View,
    approvals: &[(&'static str, Decision)],
) -> View {
    let Question { id, expires, .. } = *question;
    let armed = armed();
    // A second Esc, meant for the last question, must not deny this one unread.
    let follows = Date::now() - DECIDED_AT.get() < FOLLOWS_WITHIN_MS;
    let is_awake = move || armed.get() || !follows;
    let decide = move |decision| {
        if is_awake() {
            DECIDED_AT.set(Date::now());
            worker::decide(id, decision);
        }
    };
    let approve = |&(text, decision): &(&'static str, Decision)| {
        let button = text_button(text, move || decide(decision));
        let button = if decision == Decision::Yes { button.class("primary") } else { button };
        View::from(button.bool_attr("disabled", move || !armed.get()))
    };
    let buttons = (
        small().class("grow").children((countdown(expires), others)),
        text_button("Deny", move || decide(Decision::No))
            .class("deny")
            .attr("aria-disabled", move || (!is_awake()).to_string()),
        approvals.iter().map(approve).collect::<Vec<_>>(),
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
            div().class("cluster answers").children(buttons),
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
