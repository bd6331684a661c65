//! "Add tools to this site": shows the user the outline of the page, and then sends it.

use serde_json::json;
use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};
use tabmux_agent::draft;
use tabmux_protocol::{
    Json, Origin, TabHandle, TabId,
    call::Operation,
    panel::{PanelRequest, SiteEdit},
    site::Rule,
};
use tabmux_toolset::control::PAGE_READ;

use super::{MODEL, session::Chat, show_conversation, site_name};
use crate::{
    route::Page,
    state::app,
    task,
    views::control,
    widgets::{Tone, empty, notice, text_button},
    worker,
};

pub fn view(chat: Chat) -> View {
    let Some(endpoint) = chat.endpoint() else {
        let choose = text_button("Choose a model", || Page::Chat.open(MODEL)).class("primary");
        return empty("A model writes the tools", div().children(choose));
    };
    let wish = create_signal(String::new());
    // Not its title, which may change each second while the user types.
    let page = create_selector(|| {
        let (tab, site) = control::page_in_front()?;
        let address =
            app().active_tab.with(|it| it.as_ref().map(|it| (it.url.clone(), it.is_loading())));
        let is_blocked = app().site(&site).is_some_and(|site| site.rule == Some(Rule::Block));
        let handle = control::grant_of(tab).map(|it| it.handle);
        app()
            .route
            .with(|route| route.page == Page::Chat)
            .then_some((tab, site, is_blocked, handle, address))
    });
    View::from(move || match page.get_clone() {
        None => empty("This page cannot be read", "Go to the website that you want tools for."),
        Some((_, site, true, ..)) => {
            let why = format!(
                "{} is blocked, so no model may see it. Change that under Sites.",
                site_name(&site)
            );
            div().class("pad").children(notice(Tone::Warning, why)).into()
        }
        Some((tab, site, _, None, _)) => ask_for_control(tab, site),
        Some((_, site, _, Some(tab), _)) => {
            untrack(|| read_and_offer(chat, site, tab, wish, endpoint.host().into()))
        }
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

fn read_and_offer(
    chat: Chat,
    site: Origin,
    tab: TabHandle,
    wish: Signal<String>,
    provider: String,
) -> View {
    let outline = create_signal(None);
    task::spawn(async move {
        let read =
            Operation::tool(PAGE_READ, Json::of(&json!({ "tab": tab, "mode": "selectors" })));
        let reply = worker::run(read, None, drop).await;
        let text =
            reply.without_notice()["content"][0]["text"].as_str().unwrap_or_default().to_owned();
        outline.set(Some(if reply.outcome.is_ok() { Ok(text) } else { Err(text) }));
    });
    View::from(move || match outline.get_clone() {
        None => empty("Reading the page…", ()),
        Some(Ok(outline)) => untrack(|| offer(chat, site.clone(), outline, wish, &provider)),
        Some(Err(why)) => empty("This page cannot be read", why),
    })
}

fn offer(chat: Chat, site: Origin, outline: String, wish: Signal<String>, provider: &str) -> View {
    let plan = format!(
        "The model reads an outline of this page of {} and drafts a userscript. Nothing runs until you \
         have reviewed and installed it.",
        site_name(&site)
    );
    let wish_field =
        textarea().placeholder("Optional: search, and list the results").bind(bind::value, wish);
    let shown = pre().class("chat-outline").attr("tabindex", "0").children(outline.clone());
    let about =
        format!("What goes to {provider}. Passwords, cards and one-time codes are left out.");
    let shown_site = site.clone();
    // Or the script's tools would wait for that.
    let needs_rule = create_selector(move || {
        app().site(&shown_site).is_none_or(|it| it.rule.is_none()) && !shown_site.is_loopback()
    });
    let caption = move || {
        if needs_rule.get() { "Allow this site and draft the tools" } else { "Draft the tools" }
    };
    let start = move || {
        if needs_rule.get() {
            worker::send(PanelRequest::EditSite {
                origin: site.clone(),
                edit: SiteEdit::Rule(Rule::Allow),
            });
        }
        chat.start_new();
        chat.send(draft::request(&site, &outline, &wish.get_clone()));
        show_conversation();
    };
    let is_stopped = || app().control.with(|control| control.is_stopped);
    div()
        .class("pad stack chat-form")
        .children((
            p().children(plan),
            label().class("field").children(("What should the tools do?", wish_field)),
            div().children(
                text_button(caption, start).class("primary").bool_attr("disabled", is_stopped),
            ),
            h3().children("The outline"),
            small().children(about),
            shown,
        ))
        .into()
}
