//! The options of one site, and the rules of its single tools.

use std::collections::BTreeSet;

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::words::site_label;
use tabmux_protocol::{
    Origin,
    panel::{SiteEdit, SiteView},
    site::Rule,
};

use super::{RULES, change, edit, edit_with_undo, rule_switch, watch};
use crate::{
    dom,
    route::Page,
    state::app,
    views::recording,
    widgets::{Listing, checkbox, detail, dropdown, part, text_button},
};

/// More appear as these are accepted.
const MOST_CHANGES: usize = 10;

pub fn view(origin: Origin) -> View {
    let site = watch(origin.clone());
    let meaning = move || match site.with(|site| site.as_ref().and_then(|site| site.rule)) {
        None => "Agents learn only that this origin waits for your approval.",
        Some(Rule::Allow) => "Agents see this site's tools and may call them.",
        Some(Rule::Ask) => "Agents see this site's tools. You confirm each call.",
        Some(Rule::Block) => "Agents neither see nor call anything here.",
    };
    let (heading, is_page) = (site_label(&origin), !origin.is_server());
    let recording = is_page.then(|| recording::toggle(origin.clone()));
    let origin = *create_signal(origin);
    let option = |name, hint, read: fn(&SiteView) -> bool, write: fn(bool) -> SiteEdit| {
        let checked = move || app().site(&origin.get_clone()).is_some_and(|site| read(&site));
        checkbox(name, hint, checked, move |on| match write(on) {
            unpin @ SiteEdit::Pin(false) => edit_with_undo(origin.get_clone(), unpin, "Unpinned"),
            other => edit(&origin.get_clone(), other),
        })
    };
    let control = is_page.then(|| {
        let hint = "Agents may read its pages and act there as you, in every tab.";
        option("Control", hint, |site| site.control, SiteEdit::Control)
    });
    let pin = is_page.then(|| {
        let hint = "Keep its tools listed after its tab closes. A call reopens the page in the background.";
        option("Pin", hint, |site| site.pinned, SiteEdit::Pin)
    });
    let hint = "The chat runs all of its tools without asking, unless it has read another site.";
    let trust = option("Trust in the chat", hint, |site| site.chat_trusted, SiteEdit::ChatTrusted);
    let forget = text_button("Forget this site", move || {
        if site.get_clone().is_none_or(|site| may_forget(&site)) {
            edit_with_undo(origin.get_clone(), SiteEdit::Forget, "Forgot");
            Page::Sites.open("");
        }
    });
    let forget = (
        forget.class("danger"),
        small().children("Drops its rules, its control, its pin and its approved tools."),
    );
    let meaning = p().class("muted grow").children(meaning);
    let rule = div().class("line").children((meaning, rule_switch(&origin.get_clone())));
    let options = (rule, changes(origin), control, pin, trust, recording);
    let body = (
        div().class("part stack").children(options),
        part("Rules for single tools", tool_rules(origin)),
        div().class("part line").children(forget),
    );
    detail(Page::Sites, heading, body)
}

/// Asks if that would lift a block or a question, of the site or of one of its tools.
fn may_forget(site: &SiteView) -> bool {
    let restricts =
        site.rule.iter().chain(site.tool_rules.values()).any(|rule| *rule < Rule::Allow);
    let then = match site.origin.is_loopback() || site.origin.is_server() {
        true => "Agents may then call all of its tools.",
        false => "It then counts as new.",
    };
    let name = site_label(&site.origin);
    !restricts || dom::confirm(&format!("Forget {name}, with its Block and Ask rules? {then}"))
}

fn changes(origin: ReadSignal<Origin>) -> View {
    let changed = create_selector(move || {
        let tools = app().tools_of(&origin.get_clone()).into_iter();
        tools.filter(|tool| tool.changed_from.is_some()).take(MOST_CHANGES).collect::<Vec<_>>()
    });
    View::from(move || {
        changed.get_clone().iter().filter_map(|tool| change(tool)).collect::<Vec<_>>()
    })
}

fn tool_rules(origin: ReadSignal<Origin>) -> View {
    let first = move |limit| {
        let origin = origin.get_clone();
        let offered = app().tools_of(&origin).into_iter().map(|tool| tool.definition.name.clone());
        let mut names: BTreeSet<String> = offered.collect();
        names.extend(app().site(&origin).iter().flat_map(|site| site.tool_rules.keys().cloned()));
        names.into_iter().take(limit).collect()
    };
    let row = move |tool: String| {
        let name = span().class("name grow clip").children(tool.clone());
        let own = RULES.map(|(name, rule)| (name.to_owned(), Some(rule)));
        let options = [("As the site".to_owned(), None)].into_iter().chain(own).collect();
        let (label, shown) = (format!("Rule for {tool}"), tool.clone());
        let current = move || app().site(&origin.get_clone())?.tool_rules.get(&shown).copied();
        let pick =
            move |rule| edit(&origin.get_clone(), SiteEdit::ToolRule { tool: tool.clone(), rule });
        let rule = dropdown(options, current, pick).attr("aria-label", label);
        div().class("line").children((name, rule)).into()
    };
    let nothing =
        || p().class("muted").children("Open a page of the site to see its tools.").into();
    Listing::default().rows(first, row, nothing).class("stack tight").into()
}
