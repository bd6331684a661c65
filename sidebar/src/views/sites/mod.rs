//! The Sites view: what agents may do on each site.

mod change;
mod details;

use std::{collections::HashMap, rc::Rc};

use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use tabmux_browser::typed_site;
use tabmux_inspector::{
    search::Haystack,
    words::{self, site_label},
};
use tabmux_protocol::{
    Origin,
    panel::{PanelRequest, SiteEdit, SiteView},
    site::Rule,
};
use web_sys::SubmitEvent;

pub use change::change;

use crate::{
    dom, drafts,
    route::Page,
    state::app,
    task, undo,
    widgets::{Listing, Tone, badge, dropdown, empty, row_link, segments, split},
    worker,
};

const RULES: [(&str, Rule); 3] =
    [("Allow", Rule::Allow), ("Ask", Rule::Ask), ("Block", Rule::Block)];

#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    tools: usize,
    changed: usize,
}

/// Sites that wait for approval, and tools that have changed since theirs.
pub fn count() -> (usize, Tone) {
    let waiting =
        app().sites.with(|sites| sites.values().filter(|site| site.rule.is_none()).count());
    let changed =
        app().tools.with(|tools| tools.values().filter(|tool| tool.changed_from.is_some()).count());
    (waiting + changed, if changed > 0 { Tone::Warning } else { Tone::Info })
}

pub fn watch(origin: Origin) -> ReadSignal<Option<Rc<SiteView>>> {
    create_selector(move || app().site(&origin))
}

pub fn rule_switch(origin: &Origin) -> View {
    let (shown, edited) = (origin.clone(), origin.clone());
    let name = format!("Rule for {}", site_label(origin));
    segments(
        name,
        &RULES,
        move || app().site(&shown)?.rule,
        move |rule| edit(&edited, SiteEdit::Rule(rule)),
    )
}

fn edit(origin: &Origin, edit: SiteEdit) {
    worker::send(PanelRequest::EditSite { origin: origin.clone(), edit });
}

/// What would give these sites their present records again.
pub async fn way_back(
    sites: Vec<Origin>,
) -> Result<impl Future<Output = Result<(), String>>, String> {
    let rules = worker::request(PanelRequest::Rules(sites)).await?;
    Ok(worker::request(PanelRequest::RestoreRules(rules)))
}

/// For an edit that drops something which the opposite edit would not bring back.
fn edit_with_undo(origin: Origin, edit: SiteEdit, done: &str) {
    undo::perform(format!("{done} {}.", site_label(&origin)), async move {
        let undo = way_back(vec![origin.clone()]).await?;
        worker::request::<()>(PanelRequest::EditSite { origin, edit }).await.map(|()| undo)
    });
}

pub fn give_control(origin: &Origin) {
    edit(origin, SiteEdit::Control(true));
}

/// For a control that does not show the present rule: asks before it loosens one.
pub fn may_set(origin: &Origin, rule: Rule) -> bool {
    let state = match app().site(origin).and_then(|site| site.rule).filter(|now| *now < rule) {
        None => return true,
        Some(Rule::Block) => "blocked",
        Some(_) => "on Ask",
    };
    dom::confirm(&format!("{} is {state}. Loosen its rule?", site_label(origin)))
}

pub fn view() -> View {
    let tallies = create_selector(|| {
        let mut tallies = HashMap::<Origin, Tally>::new();
        for tool in app().tools.get_clone().values() {
            let tally = tallies.entry(tool.origin.clone()).or_default();
            tally.tools += 1;
            tally.changed += usize::from(tool.changed_from.is_some());
        }
        tallies
    });
    // It comes first, where the user sees it even in a long list.
    let added = create_signal(Origin::default());
    let (selected, listing) = (Page::Sites.rest(), Listing::default());
    // A rule does not decide the order, so no row moves from under the pointer.
    let first = move |limit: usize| {
        let mut origins: Vec<Origin> = app().sites.get_clone().keys().cloned().collect();
        let (added, query) = (added.get_clone(), listing.query());
        origins.retain(|origin| query.matches(&Haystack::of(&[origin, &site_label(origin)])));
        tallies.with(|tallies| {
            origins.sort_by_cached_key(|origin| {
                (*origin != added, !tallies.contains_key(origin), site_label(origin))
            });
        });
        // The open site is drawn however far down it belongs.
        let open = selected.with(|open| origins.iter().position(|origin| **origin == **open));
        if let Some(place) = open.filter(|place| place + 1 >= limit) {
            origins[..=place].rotate_right(1);
        }
        origins.truncate(limit);
        origins
    };
    let nothing = move || match listing.query().is_empty() {
        true => empty(
            "No sites yet",
            "A site appears here once one of its pages offers tools. To decide ahead, add it above.",
        ),
        false => empty("Nothing matches", "Search by a site's address."),
    };
    let rows = listing.rows(first, move |origin| row(origin, tallies), nothing);
    let search = div().class("toolbar").children(listing.search_box("Search sites"));
    (search, add_site(added), split(Page::Sites, rows, |key| details::view(Origin::from_key(key))))
        .into()
}

fn add_site(added: Signal<Origin>) -> View {
    let (typed, rule) = (drafts::text("the site to add"), create_signal(Rule::Allow));
    let fault = create_signal(String::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let origin = match typed_site(&typed.get_clone()) {
            Ok(origin) => origin,
            Err(why) => return fault.set(why),
        };
        if !may_set(&origin, rule.get()) {
            return added.set(origin);
        }
        let request =
            PanelRequest::EditSite { origin: origin.clone(), edit: SiteEdit::Rule(rule.get()) };
        task::spawn(async move {
            let answer = worker::request::<()>(request).await;
            if answer.is_ok() {
                typed.take();
                added.set(origin);
            }
            fault.set(answer.err().unwrap_or_default());
        });
    };
    let origin =
        input().class("grow").placeholder("Add a site: example.com").bind(bind::value, typed);
    let origin = origin
        .attr("aria-label", "Site to add")
        .attr("spellcheck", "false")
        .bool_attr("required", true);
    let rules = RULES.map(|(name, rule)| (name.to_owned(), rule)).into();
    let rules = dropdown(rules, move || rule.get(), move |picked| rule.set(picked));
    let controls = (origin, rules.attr("aria-label", "Its rule"), button().children("Add"));
    (
        form().class("toolbar").on(events::submit, submit).children(controls),
        div().class("fault advice").attr("role", "alert").children(move || fault.get_clone()),
    )
        .into()
}

fn row(origin: Origin, tallies: ReadSignal<HashMap<Origin, Tally>>) -> View {
    let site = watch(origin.clone());
    let facts = move || {
        let site = site.get_clone()?;
        let tally = tallies.with(|tallies| tallies.get(&site.origin).copied()).unwrap_or_default();
        let tools =
            if tally.tools > 0 { words::count(tally.tools, "tool") } else { "No tools now".into() };
        Some(View::from((
            span().class("muted").children(tools),
            site.rule.is_none().then(|| badge(Tone::Info, "new")),
            site.origin.is_server().then(|| badge(Tone::Plain, "local server")),
            site.control.then(|| badge(Tone::Warning, "control")),
            site.pinned.then(|| badge(Tone::Plain, "pinned")),
            (tally.changed > 0).then(|| badge(Tone::Warning, format!("{} changed", tally.changed))),
        )))
    };
    let name = div().class("title clip").children(site_label(&origin));
    let switch = rule_switch(&origin);
    let link =
        row_link(Page::Sites, origin.to_string(), (name, div().class("cluster").children(facts)));
    div().class("site").children((link, switch)).into()
}
