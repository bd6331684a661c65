//! Page control: who is at work and the button that stops them, above every view, and the grant of
//! this tab.

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::words::site_label;
use tabmux_protocol::{
    Origin, TabId,
    panel::{ControlView, ControlledTab, PanelRequest},
    site::Rule,
};

use crate::{active_tab, route::Page, state::app, widgets::text_button, worker};

pub fn banner() -> View {
    let is_stopped = create_selector(|| app().control.with(|control| control.is_stopped));
    let at_work = create_selector(|| {
        let ControlView { tabs, .. } = app().control.get_clone();
        tabs.into_iter().filter(|tab| tab.agent.is_some()).collect::<Vec<_>>()
    });
    let has_work = create_selector(move || !at_work.with(Vec::is_empty));
    let switch = |text, is_stopped| {
        text_button(text, move || worker::send(PanelRequest::StopControl(is_stopped)))
    };
    let content = move || match (is_stopped.get(), has_work.get()) {
        (true, _) => untrack(|| {
            let resume = switch("Resume", false);
            bar("stopped", span().class("grow").children("Page control is stopped."), resume)
        }),
        (_, true) => {
            let rows = move || at_work.get_clone().into_iter().map(row).collect::<Vec<_>>();
            bar("working", div().class("grow").children(rows), switch("Stop", true).class("danger"))
        }
        _ => View::default(),
    };
    section()
        .attr("aria-label", "Page control")
        .attr("aria-live", "polite")
        .children(content)
        .into()
}

fn bar(state: &str, words: impl Into<View>, button: impl Into<View>) -> View {
    div().class(format!("control-bar line {state}")).children((words.into(), button.into())).into()
}

fn row(ControlledTab { id, title, agent, .. }: ControlledTab) -> View {
    let agent = agent.as_ref().map_or("", |agent| agent.label()).to_owned();
    let tab = text_button(title, move || active_tab::jump_to(id)).class("link clip");
    div()
        .class("line")
        .children((span().class("clip").children(format!("{agent} works in")), tab))
        .into()
}

/// The tab beside the panel, if it shows a site.
pub fn page_in_front() -> Option<(TabId, Origin)> {
    let tab = app().active_tab.get_clone()?;
    Some((tab.id, Origin::of_url(&tab.url?)?))
}

pub fn grant_of(tab: TabId) -> Option<ControlledTab> {
    app().control.with(|control| control.tabs.iter().find(|it| it.id == tab).cloned())
}

pub fn grant_stay(tab: TabId, origin: Origin, on: bool) {
    worker::send(PanelRequest::ControlTab { tab, origin, on });
}

pub fn this_tab() -> View {
    let state = create_selector(|| {
        let (tab, origin) = page_in_front()?;
        let site = app().site(&origin);
        let is_lasting = site.as_ref().is_some_and(|site| site.control);
        let has_stay = grant_of(tab).is_some_and(|it| it.is_for_this_stay);
        site.is_none_or(|site| site.rule != Some(Rule::Block))
            .then_some((tab, origin, is_lasting, has_stay))
    });
    View::from(move || {
        let (tab, origin, is_lasting, has_stay) = state.get_clone()?;
        let (name, site) = (site_label(&origin), origin.clone());
        let stay =
            |text, on| View::from(text_button(text, move || grant_stay(tab, site.clone(), on)));
        let (words, actions) = match (is_lasting, has_stay) {
            (true, _) => (
                format!("Agents may read and work {name}."),
                a().href(Page::Sites.href(&origin)).children("Change").into(),
            ),
            (_, true) => (
                format!("Agents may read and work this tab while it is on {name}."),
                stay("End", false),
            ),
            _ => (format!("Let agents read and work {name}:"), {
                let always = text_button("Always", move || super::sites::give_control(&origin));
                (stay("In this tab", true), always).into()
            }),
        };
        let line = div()
            .class("control-bar line")
            .children((span().class("grow").children(words), actions));
        Some(View::from(line))
    })
}
