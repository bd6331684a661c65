//! One logged call.

use std::rc::Rc;

use serde_json::Value;
use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{
    catalog::Kind,
    command::call_line,
    log,
    words::{duration, site_label},
};
use tabmux_protocol::{
    TabHandle,
    call::{Caller, Operation},
    log::{Excerpt, LogEnd, LogEntry, NetworkRequest},
};
use tabmux_toolset::control::{PAGE_ACT, PAGE_READ, PAGE_SCREENSHOT};

use crate::{
    dom,
    route::Page,
    state::app,
    task,
    views::{ask, tools::Draft},
    widgets::{
        Icon, Tone, badge, detail, empty, icon, icon_button, json_tree, lines, long_text, notice,
        part, result, text_button, trace,
    },
    worker,
};

pub fn view(entry: ReadSignal<Option<Rc<LogEntry>>>) -> View {
    let heading = move || entry.get_clone().map_or("Call".into(), |entry| super::name(&entry));
    let body = move || match entry.get_clone() {
        Some(entry) => untrack(|| body(&entry)),
        None => {
            empty("Not in the log", "The log keeps the latest calls. Choose one from the list.")
        }
    };
    detail(Page::Calls, span().class("name").children(heading), body)
}

fn body(entry: &Rc<LogEntry>) -> View {
    let (tone, status) = super::status(entry);
    let took = entry.end.as_ref().map(|end| duration(end.duration_ms).replace(' ', "\u{a0}"));
    let facts = [
        Some(site_label(&entry.origin)),
        Some(format!("by {}", entry.caller.label())),
        Some(dom::clock(entry.started)),
        took,
    ];
    let facts: Vec<String> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    let facts = p().class("muted").children((badge(tone, status), " ", facts.join(" · ")));
    // They are logged in words, which cannot be replayed.
    if [PAGE_READ, PAGE_ACT, PAGE_SCREENSHOT].contains(&entry.name.as_str()) {
        let logged = serde_json::from_str::<Value>(&entry.arguments.text).unwrap_or_default();
        let steps = serde_json::from_value(logged["steps"].clone()).map(ask::step_list);
        let steps = steps.ok().map(|steps| part("Steps", steps));
        return (div().class("part").children(facts), steps, entry.end.as_ref().map(ending)).into();
    }
    (
        div().class("part stack").children((facts, actions(entry))),
        (!entry.arguments.text.is_empty())
            .then(|| payload("Arguments", &entry.arguments, json_tree)),
        entry.end.as_ref().map(ending),
    )
        .into()
}

fn actions(entry: &Rc<LogEntry>) -> View {
    let Some(operation) = log::operation(entry) else {
        return small()
            .children("The log has only the start of its arguments, so it cannot be replayed.")
            .into();
    };
    let (kind, line) = match &operation {
        Operation::CallTool { name, arguments } => {
            (Some(Kind::Tool), Some(call_line(name, arguments.text())))
        }
        Operation::GetPrompt { .. } => (Some(Kind::Prompt), None),
        Operation::ReadResource { .. } => (None, None),
    };
    let tab = entry.end.as_ref().and_then(|end| end.tab.clone());
    let edit = kind.zip(operation.arguments().cloned()).map(|(kind, arguments)| {
        let (key, tab) = (kind.key(&entry.name), tab.clone());
        View::from(text_button((icon(Icon::Edit), "Edit and replay"), move || {
            Draft::of(&key).load(arguments.parse().unwrap_or_default());
            Draft::of(&key).tab.set(tab.clone());
            Page::Tools.open(&key);
        }))
    });
    let copy = line.map(|line| {
        let button = text_button((icon(Icon::Copy), "Command"), move || dom::copy(&line));
        View::from(
            button.title("Copy as a tabmux call command").attr("aria-label", "Copy as command"),
        )
    });
    let is_running = create_signal(false);
    let replay = text_button((icon(Icon::Play), "Replay"), move || {
        if !is_running.replace(true) {
            replay(operation.clone(), tab.clone(), is_running);
        }
    });
    let replay = replay.attr("aria-disabled", move || is_running.get().to_string());
    div().class("cluster").children((replay, edit, copy)).into()
}

/// Runs it in the same tab while that still has the tool, and then shows the new call.
fn replay(operation: Operation, tab: Option<TabHandle>, is_running: Signal<bool>) {
    let name = operation.target().to_owned();
    let tool = app().tools.get_clone().get(&name).cloned();
    let holds_tool = |handle: &TabHandle| {
        let tab = app().tabs.get_clone().into_iter().find(|tab| tab.handle == *handle);
        tab.zip(tool).is_some_and(|(tab, tool)| tool.tabs.contains(&tab.id))
    };
    let running = worker::run(operation, tab.filter(holds_tool), drop);
    let route = app().route.get_clone();
    task::detach(async move {
        running.await;
        if is_running.is_alive() {
            is_running.set(false);
        }
        let newest = app().log.with(|log| {
            let mut own = log.newest_first().filter(|entry| entry.caller == Caller::Panel);
            own.find(|entry| entry.name == name).map(|entry| entry.serial)
        });
        if let Some(serial) = newest.filter(|_| app().route.get_clone() == route) {
            Page::Calls.open(&serial.to_string());
        }
    });
}

fn payload(heading: &'static str, excerpt: &Excerpt, draw: fn(&Value) -> View) -> View {
    let text = excerpt.text.clone();
    let parsed = serde_json::from_str(&text).ok().filter(|_| !excerpt.is_cut());
    let content = parsed.map_or_else(|| long_text(&text), |value| draw(&value));
    let cut = excerpt.is_cut().then(|| {
        notice(
            Tone::Plain,
            format!("The log keeps the first {} of {} bytes.", text.len(), excerpt.whole_bytes),
        )
    });
    let copy = icon_button(Icon::Copy, format!("Copy the {}", heading.to_lowercase()), move || {
        dom::copy(&text)
    });
    let heading = div().class("line").children((h3().class("grow").children(heading), copy));
    div().class("part stack tight").children((heading, cut, content)).into()
}

fn ending(end: &LogEnd) -> View {
    let outcome = match &end.outcome {
        Ok(excerpt) => payload("Result", excerpt, result),
        Err(failure) => {
            part("Error", div().class("result error").children(long_text(&failure.message)))
        }
    };
    (
        outcome,
        end.notice.clone().map(|text| part("Notice", p().children(text))),
        trace(end.stack.as_deref(), &end.console),
        lines("Network", end.requests.iter().map(request).collect()),
    )
        .into()
}

fn request(request: &NetworkRequest) -> View {
    let tone = match request.status.as_deref().map(str::parse::<u16>) {
        None => Tone::Plain,
        Some(Ok(..400)) => Tone::Good,
        Some(_) => Tone::Error,
    };
    let status = badge(tone, request.status.clone().unwrap_or("pending".into()));
    div().children((status, long_text(format!("{} {}", request.method, request.url)))).into()
}
