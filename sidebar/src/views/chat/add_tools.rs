//! "Add tools to this site": shows the user the outline of the page, and then sends it.

use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};
use tabmux_agent::draft;
use tabmux_browser::{outline, tabs::Tab};
use tabmux_protocol::{
    Origin, TabId,
    panel::{ModelAccess, PanelRequest, SiteEdit},
    site::Rule,
};

use super::{MODEL, session::Chat, show_conversation, site_name};
use crate::{
    route::Page,
    state::app,
    task,
    widgets::{Tone, empty, notice, text_button, toast},
    worker,
};

#[derive(Clone)]
struct Subject {
    site: Origin,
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
    let site = Origin::of_url(&outline.url).ok_or(next_step)?;
    Ok(Subject { site, outline: outline.text })
}

async fn access(site: &Origin) -> Result<ModelAccess, String> {
    worker::request(PanelRequest::MayModelSee(site.clone())).await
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
    let (verdict, site) = (create_signal(None), subject.site.clone());
    create_effect(move || {
        app().sites.track();
        let site = site.clone();
        task::spawn(async move {
            let now = access(&site).await.ok();
            if now != verdict.get_untracked() {
                verdict.set(now);
            }
        });
    });
    let action = move || {
        let caption = match verdict.get() {
            None => return View::default(),
            Some(ModelAccess::Blocked) => {
                let why =
                    format!("{name} is blocked, so no model may see it. Change that under Sites.");
                return notice(Tone::Warning, why);
            }
            Some(ModelAccess::Permitted) => "Draft the tools",
            Some(ModelAccess::AwaitsApproval) => "Allow this site and draft the tools",
        };
        let subject = subject.clone();
        let start = move || {
            let (subject, wish, allows) = (
                subject.clone(),
                wish.get_clone(),
                verdict.get() == Some(ModelAccess::AwaitsApproval),
            );
            task::detach(
                async move { start(chat, subject, wish, allows).await.unwrap_or_else(toast) },
            );
        };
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

async fn start(chat: Chat, subject: Subject, wish: String, allows: bool) -> Result<(), String> {
    let Subject { site, outline } = subject;
    if allows {
        let edit = SiteEdit::Rule(Rule::Allow);
        worker::request::<()>(PanelRequest::EditSite { origin: site.clone(), edit }).await?;
    }
    if access(&site).await? != ModelAccess::Permitted {
        return Err(format!("{} is not allowed, so nothing was sent.", site_name(&site)));
    }
    chat.start_new();
    chat.send(draft::request(&site, &outline, &wish));
    show_conversation();
    Ok(())
}
