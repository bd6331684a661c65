//! One tool, prompt or resource.

use std::rc::Rc;

use serde_json::Value;
use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{
    catalog::{Offer, Offers},
    words::site_label,
};
use tabmux_protocol::{
    Json,
    tool::{Problem, Severity, Source},
};

use super::runner;
use crate::{
    route::Page,
    views::sites,
    widgets::{Tone, badge, command, detail, empty, folded, json_tree, long_text, notice, prose},
};

pub fn view(offers: ReadSignal<Rc<Offers>>, key: String) -> View {
    let heading = key.clone();
    let live = create_selector(move || {
        offers.with(|offers| offers.values().flatten().find(|offer| offer.key == key).cloned())
    });
    // The form stays while its tool is away, as during a reload.
    let mut seen = None;
    let last = create_selector(move || {
        seen = live.get_clone().or(seen.take());
        seen.clone()
    });
    let is_known = create_selector(move || last.with(Option::is_some));
    let is_live = create_selector(move || live.with(Option::is_some));
    let body = move || match is_known.get() {
        true => untrack(|| {
            body(create_memo(move || last.get_clone().expect("it stays known")), is_live)
        }),
        false => empty("Not offered now", "Open the page or start the server that has it."),
    };
    let heading = move || last.get_clone().map_or(heading.clone(), |offer| offer.own_name.clone());
    detail(Page::Tools, span().class("name").children(heading), body)
}

fn body(offer: ReadSignal<Rc<Offer>>, is_live: ReadSignal<bool>) -> View {
    let away = move || {
        let text = "No page or server offers this now. What you typed is kept for its return.";
        (!is_live.get()).then(|| notice(Tone::Warning, text))
    };
    (
        div().class("part stack").children((move || about(&offer.get_clone()), away)),
        runner::view(offer, is_live),
        move || definition(&offer.get_clone()),
    )
        .into()
}

fn about(offer: &Offer) -> View {
    let site = span().class("muted").children(site_label(&offer.origin));
    let description = prose(offer.description.clone());
    let Some(tool) = &offer.tool else {
        let kind = badge(Tone::Plain, offer.kind.noun());
        return (div().class("cluster").children((site, kind)), description).into();
    };
    let source = match &tool.definition.source {
        Source::Script => "page".into(),
        Source::Form => "form".into(),
        Source::Userscript(name) => format!("userscript: {name}"),
        Source::Transport => "in-page server".into(),
        Source::Server => "server".into(),
        Source::Recipe => "recipe".into(),
        Source::Recorder => "recorder".into(),
    };
    let marks = (site, badge(Tone::Plain, source), hints(tool.definition.annotations.as_ref()));
    let withheld = tool.mcp.is_none().then(|| {
        notice(Tone::Error, "Agents are not given this tool, since it cannot be repaired. Problems, below, says why.")
    });
    (
        div().class("cluster").children(marks),
        tool.definition.title.clone().map(|title| View::from(h3().children(title))),
        description,
        withheld,
        sites::change(tool),
    )
        .into()
}

/// A badge for each annotation that says what a call may do.
pub fn hints(annotations: Option<&Json>) -> View {
    const HINTS: [(&str, Tone, &str); 6] = [
        ("readOnlyHint", Tone::Good, "read-only"),
        ("destructiveHint", Tone::Error, "destructive"),
        ("consequentialHint", Tone::Warning, "consequential"),
        ("untrustedContentHint", Tone::Warning, "untrusted content"),
        ("idempotentHint", Tone::Plain, "idempotent"),
        ("openWorldHint", Tone::Plain, "open world"),
    ];
    let annotations: Value = annotations.and_then(|json| json.parse().ok()).unwrap_or_default();
    let given = HINTS.into_iter().filter(|(name, ..)| annotations[name] == true);
    given.map(|(_, tone, text)| badge(tone, text)).collect::<Vec<_>>().into()
}

/// A problem and its fix, under a line that starts with `subject`.
pub fn problem(subject: impl Into<View>, problem: &Problem) -> View {
    let severity = match problem.severity {
        Severity::Error => badge(Tone::Error, "error"),
        Severity::Warning => badge(Tone::Warning, "warning"),
    };
    let code = small().class("code").children(problem.code.clone());
    div()
        .class("problem")
        .children((
            div().class("line").children((severity, subject.into(), code)),
            p().children(with_code(&problem.message)),
            p().class("muted").children((strong().children("Fix: "), with_code(&problem.fix))),
        ))
        .into()
}

/// A lint puts keywords and names between backticks.
fn with_code(text: &str) -> View {
    if text.matches('`').count() % 2 == 1 {
        return text.to_owned().into();
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => View::from(piece.to_owned()),
        _ => code().children(piece.to_owned()).into(),
    };
    text.split('`').enumerate().map(piece).collect::<Vec<_>>().into()
}

fn definition(offer: &Offer) -> View {
    let document = |heading, json: &Option<Json>| {
        let json = json.clone()?;
        Some(folded(heading, move || {
            json.parse().map_or_else(|_| long_text(json.text()), |value| json_tree(&value))
        }))
    };
    let own = offer.tool.clone().map(|tool| {
        View::from((
            document("Input schema", &tool.definition.input_schema),
            document("Output schema", &tool.definition.output_schema),
            document("Annotations", &tool.definition.annotations),
            (!tool.problems.is_empty()).then(|| {
                folded("Problems", move || {
                    tool.problems.iter().map(|one| problem((), one)).collect::<Vec<_>>().into()
                })
            }),
        ))
    });
    let name = div()
        .class("part field")
        .children((small().children("Agents know it as"), command(offer.name.clone())));
    (own, document("As listed to agents", &offer.mcp), name).into()
}
