//! "Add tools to this site": shows the user the outline of the page, and then sends it.

use serde::de::IgnoredAny;
use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};
use tabmux_agent::draft;
use tabmux_browser::{outline, tabs::Tab};
use tabmux_protocol::{
    origin::is_loopback,
    panel::{PanelRequest, SiteEdit, TabId},
    site::Rule,
};

use super::{MODEL, session::Chat, show_conversation, site_name};
use crate::{
    link,
    route::Page,
    state::app,
    task,
    widgets::{Tone, empty, notice, text_button, toast},
};

#[derive(Clone)]
struct Subject {
    site: String,
    outline: String,
}

pub fn view(chat: Chat) -> View {
    let Some(endpoint) = chat.endpoint() else {
        let choose = text_button("Choose a model", || Page::Chat.open(MODEL)).class("primary");
        return empty("A model writes the tools", div().children(choose));
    };
    let (subject, wish) = (create_signal(None), create_signal(String::new()));
    // Not its title, which may change each second while the user types.
    let page = create_selector(|| {
        let place = |tab: &Tab| (tab.id, tab.url.clone(), tab.is_loading());
        let is_shown = app().route.with(|route| route.page == Page::Chat);
        is_shown.then(|| app().active_tab.with(|tab| tab.as_ref().map(place)))
    });
    create_effect(move || {
        let Some(page) = page.get_clone() else { return };
        subject.set(None);
        task::spawn(async move { subject.set(Some(read(page.map(|(tab, ..)| tab)).await)) });
    });
    View::from(move || match subject.get_clone() {
        None => empty("Reading the page…", ()),
        Some(Ok(subject)) => untrack(|| offer(chat, subject, wish, endpoint.host())),
        Some(Err(why)) => empty("This page cannot be read", why),
    })
}

async fn read(tab: Option<TabId>) -> Result<Subject, String> {
    let next_step = "Go to the website that you want tools for.";
    let outline = outline::read(tab.ok_or(next_step)?).await;
    let outline = outline.map_err(|error| format!("{next_step} The browser said: {error}"))?;
    let url = web_sys::Url::new(&outline.url).map_err(|_| next_step)?;
    let site = match url.protocol().as_str() {
        "http:" | "https:" => url.origin(),
        "file:" => format!("file://{}", url.pathname()),
        _ => return Err(next_step.into()),
    };
    Ok(Subject { site, outline: outline.text })
}

fn rule(site: &str) -> Option<Rule> {
    let known = app().site(site).map(|known| known.rule);
    known.unwrap_or(is_loopback(site).then_some(Rule::Allow))
}

fn offer(chat: Chat, subject: Subject, wish: Signal<String>, provider: &str) -> View {
    let name = site_name(&subject.site);
    let plan = format!(
        "The model reads an outline of this page of {name} and drafts a userscript. Nothing runs \
         until you have reviewed and installed it."
    );
    let wish_field =
        textarea().placeholder("Optional: search, and list the results").bind(bind::value, wish);
    let shown = pre().class("chat-outline").attr("tabindex", "0").children(subject.outline.clone());
    let about = format!("What goes to {provider}. Fields are listed without their contents.");
    let action = move || {
        let caption = match rule(&subject.site) {
            Some(Rule::Block) => {
                let why =
                    format!("{name} is blocked, so no model may see it. Change that under Sites.");
                return notice(Tone::Warning, why);
            }
            Some(_) => "Draft the tools",
            None => "Allow this site and draft the tools",
        };
        let subject = subject.clone();
        let start = move || task::detach(start(chat, subject.clone(), wish.get_clone()));
        div().children(text_button(caption, start).class("primary")).into()
    };
    div()
        .class("pad stack chat-form")
        .children((
            p().children(plan),
            label().class("field").children(("What should the tools do?", wish_field)),
            action,
            h3().children("The outline"),
            small().children(about),
            shown,
        ))
        .into()
}

async fn start(chat: Chat, Subject { site, outline }: Subject, wish: String) {
    if rule(&site).is_none() {
        let allow =
            PanelRequest::EditSite { origin: site.clone(), edit: SiteEdit::Rule(Rule::Allow) };
        if let Err(message) = link::request::<IgnoredAny>(allow).await {
            return toast(message);
        }
    }
    chat.start_new();
    chat.send(draft::request(&site, &outline, &wish));
    show_conversation();
}
