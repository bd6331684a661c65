//! Why this tab may show no tools, and what to do about it.

use std::rc::Rc;

use sycamore::{prelude::*, web::tags::*};
use tabmux_browser::tabs;
use tabmux_protocol::{
    Origin,
    panel::{PanelRequest, SiteView, TabAccess},
    tool::Finding,
};

use crate::{
    active_tab,
    route::Page,
    state::app,
    task,
    views::chat::ADD_TOOLS,
    widgets::{Tone, command, empty, notice, text_button, toast},
    worker,
};

const EXAMPLE: &str = "document.modelContext.registerTool({
  name: 'greet',
  description: 'Says hello',
  execute: () => 'Hello',
});";

fn has_tools() -> ReadSignal<bool> {
    create_selector(|| active_tab::id() == active_tab::ranking().first().copied())
}

/// Keeps `app().tab_access` true while a view shows it.
pub fn follow_access() {
    let access = app().tab_access;
    let shown = [Page::Tools, Page::Problems].map(Page::is_shown);
    let has_tools = has_tools();
    create_effect(move || {
        has_tools.track();
        let tab = app().active_tab.get_clone().filter(|tab| !tab.is_loading());
        let Some(tab) = tab.filter(|_| shown.iter().any(|it| it.get()) && app().linked.get())
        else {
            return access.set(TabAccess::Ready);
        };
        task::spawn(async move {
            let answer = worker::request(PanelRequest::CheckTab(tab.id)).await;
            access.set(answer.unwrap_or(TabAccess::Ready));
        });
    });
    let needs_click = create_selector(move || access.get_clone() == TabAccess::NeedsClick);
    // Chrome keeps the click that gives access to itself: only the tab's URL starts to show.
    active_tab::poll_while(move || needs_click.get());
}

/// Any page may throw, so this speaks only of a site that is on this machine or known to Tabmux.
pub fn page_error() -> Option<Finding> {
    let TabAccess::Failed(error) = app().tab_access.get_clone() else { return None };
    let origin = Origin::of_url(&app().active_tab.get_clone()?.url?)?;
    let should_have_tools = |site: Rc<SiteView>| !site.control && site.recipes.is_empty();
    (origin.is_loopback() || app().site(&origin).is_some_and(should_have_tools))
        .then(|| Finding::of_page_error(origin, &error))
}

pub fn advice(access: ReadSignal<TabAccess>) -> View {
    let (here, anywhere) = (has_tools(), create_selector(|| !app().tools.get_clone().is_empty()));
    let advice = move || match access.get_clone() {
        TabAccess::Failed(_) if page_error().is_some() => {
            let details = a().href(Page::Problems.href("")).children("See Problems");
            notice(Tone::Error, p().children(("This page failed and has no tools. ", details)))
        }
        TabAccess::Ready | TabAccess::Failed(_)
            if anywhere.get() && !here.get() && is_web_page() =>
        {
            let add = a().href(Page::Chat.href(ADD_TOOLS)).children("Add tools to this site");
            p().class("no-tools").children(("This tab has no tools. ", add)).into()
        }
        TabAccess::Ready | TabAccess::Failed(_) | TabAccess::Restricted => View::default(),
        TabAccess::NeedsReload => {
            let why = span()
                .class("grow")
                .children("This tab loaded before Tabmux did. Reload it to see all its tools.");
            notice(
                Tone::Warning,
                div().class("line").children((why, text_button("Reload tab", reload))),
            )
        }
        TabAccess::NeedsClick => notice(
            Tone::Warning,
            "Tabmux has no access to this site. Click its button in the toolbar to bring this tab in.",
        ),
    };
    div().class("advice").attr("role", "status").children(advice).into()
}

fn is_web_page() -> bool {
    let url = app().active_tab.get_clone().filter(|tab| !tab.is_loading()).and_then(|tab| tab.url);
    url.is_some_and(|url| url.starts_with("http"))
}

fn reload() {
    let Some(tab) = active_tab::id() else { return };
    task::detach(async move { tabs::reload(tab).await.unwrap_or_else(toast) });
}

pub fn no_tools(access: TabAccess) -> View {
    let first = match access {
        TabAccess::Restricted => {
            "Extensions cannot run on this page. Open a site that offers WebMCP tools, or register one in a page of your own:"
        }
        _ => "Open a site that offers WebMCP tools, or paste this into a page's console:",
    };
    let link = |page: Page, text| a().href(page.href("")).children(text);
    let more = p().children((
        "You can also add tools to any site with a ",
        link(Page::Recipes, "recording"),
        " or a ",
        link(Page::Scripts, "userscript"),
        ", ",
        a().href(Page::Chat.href(ADD_TOOLS)).children("have a model write one"),
        ", or ",
        link(Page::Servers, "connect an agent or a local server"),
        ".",
    ));
    empty("No tools yet", (first, command(EXAMPLE), more))
}
