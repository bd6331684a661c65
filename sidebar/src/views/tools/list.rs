//! The offers, under a heading for each site.

use std::rc::Rc;

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{
    catalog::{Kind, Offer, Offers, site_order, tabs_with},
    words::{count, head, site_label},
};
use tabmux_protocol::{
    Origin,
    catalog::TabState,
    panel::{TabAccess, TabView},
    site::Rule,
    tool::Severity,
};

use super::this_tab;
use crate::{
    active_tab,
    route::Page,
    state::app,
    views::sites,
    widgets::{Icon, Listing, Tone, badge, empty, icon_button, notice, row_link},
};

const SUMMARY_BYTES: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Row {
    Site(Origin),
    Offer { key: String, name: String, summary: String, marks: Vec<(Tone, &'static str)> },
}

pub fn view(
    offers: ReadSignal<Rc<Offers>>,
    listing: Listing,
    access: ReadSignal<TabAccess>,
) -> View {
    let order = create_selector(move || site_order(&offers.get_clone(), &active_tab::ranking()));
    let first = move |limit| {
        let (offers, query) = (offers.get_clone(), listing.query());
        let of_site = |origin: Origin| {
            let all = offers.get(&origin).into_iter().flatten();
            let mut found = all.filter(|offer| query.matches(&offer.haystack)).peekable();
            let heading = found.peek().is_some().then_some(Row::Site(origin));
            heading.into_iter().chain(found.map(|offer| offer_row(offer)))
        };
        order.get_clone().into_iter().flat_map(of_site).take(limit).collect()
    };
    let draw = move |row| match row {
        Row::Site(origin) => site_heading(offers, origin),
        Row::Offer { key, name, summary, marks } => {
            let marks: Vec<View> =
                marks.into_iter().map(|(tone, text)| badge(tone, text)).collect();
            let name = span().class("name grow clip").children(name);
            let summary = div().class("muted clip").children(summary);
            row_link(Page::Tools, key, (div().class("line").children((name, marks)), summary))
                .into()
        }
    };
    let nothing = move || match (app().linked.get(), order.with(Vec::is_empty)) {
        (false, _) => {
            empty("Connecting…", "If this lasts, reload Tabmux on the browser's extensions page.")
        }
        (true, true) => this_tab::no_tools(access.get_clone()),
        (true, false) => {
            empty("Nothing matches", "Search by name, description or site, with fewer words.")
        }
    };
    listing.rows(first, draw, nothing).into()
}

fn offer_row(offer: &Offer) -> Row {
    let mut marks = Vec::new();
    if offer.kind != Kind::Tool {
        marks.push((Tone::Plain, offer.kind.noun()));
    }
    if let Some(tool) = &offer.tool {
        let has_error = tool.problems.iter().any(|problem| problem.severity == Severity::Error);
        let site = app().site(&tool.origin);
        let own_rule = site.and_then(|site| site.tool_rules.get(&offer.own_name).copied());
        marks.extend(tool.changed_from.is_some().then_some((Tone::Warning, "changed")));
        marks.extend(has_error.then_some((Tone::Error, "invalid")));
        marks.extend(rule_mark(own_rule));
    }
    Row::Offer {
        key: offer.key.clone(),
        name: head(&offer.own_name, SUMMARY_BYTES).into(),
        summary: head(&offer.description, SUMMARY_BYTES).into(),
        marks,
    }
}

fn rule_mark(rule: Option<Rule>) -> Option<(Tone, &'static str)> {
    match rule? {
        Rule::Allow => None,
        Rule::Ask => Some((Tone::Plain, "asks")),
        Rule::Block => Some((Tone::Error, "blocked")),
    }
}

fn site_heading(offers: ReadSignal<Rc<Offers>>, origin: Origin) -> View {
    let name = a().class("clip").href(Page::Sites.href(&origin)).children(site_label(&origin));
    let is_server = origin.is_server();
    let site = sites::watch(origin.clone());
    let rule = create_selector(move || site.with(|site| site.as_ref().map(|site| site.rule)));
    let is_pinned =
        create_selector(move || site.with(|site| site.as_ref().is_some_and(|site| site.pinned)));
    let tabs = create_selector({
        let origin = origin.clone();
        move || {
            let (offers, all) = (offers.get_clone(), app().tabs.get_clone());
            let ids =
                tabs_with(offers.get(&origin).map_or(&[], Vec::as_slice), &active_tab::ranking());
            ids.iter()
                .filter_map(|id| all.iter().find(|tab| tab.id == *id))
                .cloned()
                .collect::<Vec<_>>()
        }
    });
    let marks = move || {
        let place = match (is_server, is_pinned.get()) {
            (true, _) => Some((Tone::Plain, "local server")),
            (_, pinned) => pinned.then_some((Tone::Plain, "pinned")),
        };
        let marks = place.into_iter().chain(rule_mark(rule.get().flatten()));
        marks.map(|(tone, text)| badge(tone, text)).collect::<Vec<_>>()
    };
    let approval = move || {
        (rule.get() == Some(None)).then(|| {
            let why =
                span().class("grow").children("New site: agents cannot see it until you allow it.");
            notice(Tone::Info, div().class("line").children((why, sites::rule_switch(&origin))))
        })
    };
    let heading = div().class("heading").children((
        h2().class("clip").children(name),
        move || tab_summary(&tabs.get_clone()),
        marks,
    ));
    div().class("group").children((heading, approval)).into()
}

fn tab_summary(tabs: &[TabView]) -> View {
    let Some(tab) = tabs.first() else { return span().class("grow").into() };
    let id = tab.id;
    let asleep = match tab.state {
        TabState::Live => None,
        TabState::Frozen => Some("frozen"),
        TabState::Discarded => Some("discarded"),
        TabState::Unresponsive => Some("unresponsive"),
    };
    let jump = icon_button(Icon::Jump, format!("Go to the tab {}", tab.title), move || {
        active_tab::jump_to(id)
    });
    (
        span().class("grow clip muted").children(tab.title.clone()),
        (active_tab::id() == Some(id)).then(|| badge(Tone::Info, "this tab")),
        (tabs.len() > 1).then(|| badge(Tone::Plain, count(tabs.len(), "tab"))),
        asleep.map(|state| badge(Tone::Plain, state)),
        jump,
    )
        .into()
}
