//! The Calls view: the log of every caller's calls.

mod details;
mod stored;

use std::rc::Rc;

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{
    log::{self, Filter, has_failed},
    words::{count, duration, head, site_label},
};
use tabmux_protocol::{
    call::FailureKind,
    log::{Excerpt, LogEnd, LogEntry},
    replay::{Replay, Step},
};

use self::stored::StoredLog;
use crate::{
    dom,
    route::Page,
    state::app,
    task, undo,
    widgets::{Icon, Listing, Tone, empty, icon_button, row_link, split, text_button, toast},
};

const PREVIEW_BYTES: usize = 160;
const TEST_FILE: &str = "tabmux-replay.json";

pub fn view() -> View {
    // Calls may come by the thousand a second, and cost nothing here while another view is shown.
    let shown = Page::Calls.is_shown();
    let changed = create_selector_with(
        move || {
            app().log.track();
            shown.get()
        },
        |is_shown, _| !is_shown,
    );
    let (listing, errors_only) = (Listing::default(), create_signal(false));
    let filter = move || Filter { query: listing.query(), errors_only: errors_only.get() };
    let first = move |limit| -> Vec<u64> {
        changed.track();
        let filter = filter();
        app().log.with_untracked(|log| {
            log.matching(&filter).take(limit).map(|entry| entry.serial).collect()
        })
    };
    let opened = Page::Calls.rest();
    let stored = StoredLog::follow(move || {
        let is_missing = |serial| app().log.with_untracked(|log| log.get(serial).is_none());
        let is_short = first(listing.limit() + 1).len() <= listing.limit();
        shown.get() && (is_short || opened.with(|key| key.parse().is_ok_and(is_missing)))
    });
    let with_all = move |act: fn(&[Rc<LogEntry>])| {
        task::detach(async move {
            stored.load_all().await;
            act(&app().log.with(|log| log.matching(&filter()).rev().cloned().collect::<Vec<_>>()));
        });
    };
    let is_empty = create_selector(|| app().log.with(|log| log.is_empty()));
    let nothing = move || match is_empty.get() {
        true => {
            let tools = a().href(Page::Tools.href("")).children("Run a tool");
            empty(
                "No calls yet",
                (tools, ", or let the chat or an MCP client call one. Every call shows here."),
            )
        }
        false => empty(
            "Nothing matches",
            "Filter by tool, site, caller, arguments or result. A - before a word leaves it out.",
        ),
    };
    let errors = text_button("Errors", move || errors_only.set(!errors_only.get()));
    let export = move || {
        with_all(|all| {
            dom::download("tabmux-calls.json", &log::export(all.iter().map(Rc::as_ref)))
        });
    };
    let clear = move || {
        undo::perform("Cleared the log.", stored.clear());
        Page::Calls.open("");
    };
    let action = |button: HtmlButton| button.bool_attr("disabled", is_empty);
    let toolbar = div().class("toolbar").children((
        listing.search_box("Filter calls"),
        errors.attr("aria-pressed", move || errors_only.get().to_string()),
        action(icon_button(Icon::Flask, "Save the listed calls as a test", move || {
            with_all(save_test)
        })),
        action(icon_button(Icon::Download, "Export the listed calls", export)),
        action(icon_button(Icon::Clear, "Clear the log", clear)),
    ));
    let rows = listing.rows(first, move |serial| row(serial, changed), nothing);
    (toolbar, split(Page::Calls, rows, move |key| details::view(watch(key.parse().ok(), changed))))
        .into()
}

fn save_test(entries: &[Rc<LogEntry>]) {
    let replay = Replay::from_log(entries.iter().map(Rc::as_ref));
    if replay.calls.is_empty() {
        return toast("None of the listed calls is one that a tool answered.");
    }
    dom::download(TEST_FILE, &replay.to_text());
    let saved = count(replay.calls.len(), "call");
    let is_cut = |entry: &&Rc<LogEntry>| {
        entry.end.as_ref().is_some_and(|end| end.outcome.as_ref().is_ok_and(Excerpt::is_cut))
            && Step::from_log(entry).is_some()
    };
    let cut = match entries.iter().filter(is_cut).count() {
        0 => String::new(),
        cut => format!(
            " The log had cut {}, so only the start is checked there.",
            count(cut, "result")
        ),
    };
    toast(format!(
        "Saved {saved} of {} listed.{cut} To run them: tabmux replay {TEST_FILE}",
        entries.len()
    ));
}

fn watch(serial: Option<u64>, changed: ReadSignal<bool>) -> ReadSignal<Option<Rc<LogEntry>>> {
    let read = move || {
        changed.track();
        app().log.with_untracked(|log| log.get(serial?))
    };
    create_selector_with(read, |new, old| {
        new.as_ref().map(Rc::as_ptr) == old.as_ref().map(Rc::as_ptr)
    })
}

fn status(entry: &LogEntry) -> (Tone, &'static str) {
    match (&entry.end, has_failed(entry)) {
        (None, _) => (Tone::Info, "running"),
        (Some(LogEnd { outcome: Err(failure), .. }), _) => match failure.kind {
            FailureKind::NotAllowed => (Tone::Warning, "not allowed"),
            FailureKind::Declined => (Tone::Warning, "declined"),
            FailureKind::Cancelled => (Tone::Plain, "cancelled"),
            FailureKind::OutcomeUnknown => (Tone::Error, "outcome unknown"),
            _ => (Tone::Error, "error"),
        },
        (_, true) => (Tone::Error, "error"),
        (_, false) => (Tone::Good, "ok"),
    }
}

fn name(entry: &LogEntry) -> String {
    head(if entry.own_name.is_empty() { &entry.name } else { &entry.own_name }, PREVIEW_BYTES)
        .into()
}

fn row(serial: u64, changed: ReadSignal<bool>) -> View {
    let entry = watch(Some(serial), changed);
    row_link(Page::Calls, serial.to_string(), move || {
        entry.get_clone().map(|entry| summary(&entry))
    })
    .into()
}

fn summary(entry: &LogEntry) -> View {
    let (tone, status) = status(entry);
    let text = |class: &'static str, text: &str| {
        span().class(class).children(head(text, PREVIEW_BYTES).to_owned())
    };
    // How long any other took says little.
    let has_answer = ["ok", "error"].contains(&status);
    let took = entry
        .end
        .as_ref()
        .filter(|_| has_answer)
        .map_or(status.into(), |end| duration(end.duration_ms));
    (
        div().class("line").children((
            span().class(tone.class("dot")).attr("role", "img").attr("aria-label", status),
            span().class("name clip").children(name(entry)),
            text("muted grow clip", &site_label(&entry.origin)),
            small().children(took),
        )),
        div().class("line muted second").children((
            text("caller clip", entry.caller.label()),
            text("mono grow clip", &entry.arguments.text),
            small().children(dom::clock(entry.started)),
        )),
    )
        .into()
}
