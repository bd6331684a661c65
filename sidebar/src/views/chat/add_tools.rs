//! "Add tools to this site": starts a conversation that is about that.

use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};
use tabmux_agent::{add_tools, toolbox::Choice};
use tabmux_protocol::{Origin, TabHandle, TabId};

use super::{MODEL, port, session::Chat, show_conversation, site_name};
use crate::{
    drafts,
    route::Page,
    state::app,
    views::control,
    widgets::{empty, text_button},
};

pub fn view(chat: Chat) -> View {
    let Some(endpoint) = chat.endpoint() else {
        let choose = text_button("Choose a model", || Page::Chat.open(MODEL)).class("primary");
        return empty("A model writes the tools", div().children(choose));
    };
    let wish = drafts::text("the wish for new tools");
    let page = create_selector(|| {
        let (tab, site) = control::page_in_front()?;
        let handle = control::grant_of(tab).map(|it| it.handle);
        let tabs = &port::catalog().overview.tabs;
        let is_readable = tabs.iter().any(|it| it.control && Some(&it.tab) == handle.as_ref());
        Some((tab, site, handle, is_readable))
    });
    View::from(move || match page.get_clone() {
        None => empty("This page cannot be read", "Go to the website that you want tools for."),
        Some((tab, site, None, _)) => ask_for_control(tab, site),
        Some((.., false)) => empty(
            "No model may see this page",
            "Its site is blocked under Sites, or you have stopped page control.",
        ),
        Some((_, site, Some(tab), _)) => untrack(|| offer(chat, site, tab, wish, endpoint.host())),
    })
}

fn ask_for_control(tab: TabId, site: Origin) -> View {
    let why = format!(
        "Agents may then read and work it for as long as it stays on {}.",
        site_name(&site)
    );
    let grant = text_button("Give control of this tab", move || {
        control::grant_stay(tab, site.clone(), true)
    });
    empty(
        "The model must read this page",
        (p().children(why), div().children(grant.class("primary"))),
    )
}

fn offer(chat: Chat, site: Origin, tab: TabHandle, wish: Signal<String>, provider: &str) -> View {
    let plan = format!(
        "The model reads this page of {}, so what it shows goes to {provider}, but for passwords, \
         cards and one-time codes. You review each tool before it is kept.",
        site_name(&site)
    );
    let wish_field =
        textarea().placeholder("Optional: search, and list the results").bind(bind::value, wish);
    let start = move || {
        let scripts = app().scripts.get_clone().scripts;
        let taken: Vec<_> = scripts.into_iter().map(|it| it.listed.summary.name).collect();
        let choice = match chat.choice() {
            Choice::Sites(sites) if !sites.contains(&site) => Choice::Sites([site.clone()].into()),
            choice => choice,
        };
        chat.start_with(choice);
        chat.send(add_tools::request(&site, &tab, &taken, &wish.take()));
        show_conversation();
    };
    div()
        .class("pad stack chat-form")
        .children((
            p().children(plan),
            label().class("field").children(("What should the tools do?", wish_field)),
            div().children(text_button("Draft the tools", start).class("primary")),
        ))
        .into()
}
