//! The Chat view: the browser's side of [`tabmux_agent`].

mod add_tools;
mod call;
mod composer;
mod fetch;
mod history;
mod markdown;
mod model;
mod port;
mod run;
mod session;
mod storage;
mod transcript;

use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::Origin;

use self::session::{Chat, confirmation};
use crate::{
    dom,
    route::{Page, Route},
    state::app,
    task,
    widgets::{Icon, Tone, empty, icon_button, text_button},
};

pub const ADD_TOOLS: &str = "add-tools";
const HISTORY: &str = "history";
const MODEL: &str = "model";

/// A run that waits for the user's answer.
pub fn count() -> (usize, Tone) {
    (confirmation().with(Option::is_some).into(), Tone::Warning)
}

pub fn view() -> View {
    port::connect();
    let loaded = create_signal(None);
    task::detach(async move { loaded.set(Some(Chat::load().await)) });
    View::from(move || {
        loaded.get_clone().map(|loaded| match loaded {
            Ok(chat) => untrack(|| screens(chat)),
            Err(error) => empty("The chat cannot open its storage", error.0),
        })
    })
}

/// The conversation is only hidden behind another screen, so a half-typed message stays.
fn screens(chat: Chat) -> View {
    task::detach(chat.watch());
    chat.stop_on_leaving();
    let screen = Page::Chat.rest();
    let covered = move || screen.with(|screen| [ADD_TOOLS, HISTORY, MODEL].contains(&&**screen));
    let cover = move || match screen.get_clone().as_str() {
        ADD_TOOLS => untrack(|| framed("Add tools to this site", add_tools::view(chat))),
        HISTORY => untrack(|| framed("Conversations", history::view(chat))),
        MODEL => untrack(|| framed("Model settings", model::view(chat))),
        _ => View::default(),
    };
    let conversation = (toolbar(chat), transcript::view(chat), composer::view(chat));
    (div().class("chat").bool_attr("hidden", covered).children(conversation), cover).into()
}

fn toolbar(chat: Chat) -> View {
    let name = move || chat.endpoint().map_or("Choose a model".into(), |endpoint| endpoint.model);
    let model = text_button(span().class("clip").children(name), || Page::Chat.open(MODEL));
    let start = move || {
        chat.start_new();
        composer::focus();
    };
    div()
        .class("toolbar")
        .children((
            div().class("grow").children(model.class("chat-model").title("Model settings")),
            icon_button(Icon::Code, "Add tools to this site", || Page::Chat.open(ADD_TOOLS)),
            icon_button(Icon::Chat, "Conversations", || Page::Chat.open(HISTORY)),
            icon_button(Icon::Plus, "New conversation", start),
        ))
        .into()
}

fn framed(title: &'static str, content: View) -> View {
    let back = icon_button(Icon::Back, "Back to the conversation", show_conversation);
    focus_back();
    let toolbar = div().class("toolbar").children((back.id("chat-back"), h2().children(title)));
    (toolbar, div().class("scroll").children(content)).into()
}

fn show_conversation() {
    Page::Chat.open("");
    // The route follows only with the next event, and a hidden field cannot take the focus.
    app().route.set(Route::current());
    composer::focus();
}

/// Where the focus goes when a screen opens, or when its holder is removed.
fn focus_back() {
    dom::focus("#chat-back".into());
}

/// An origin without the scheme that goes without saying.
fn site_name(origin: &Origin) -> String {
    match origin.server_key() {
        Some(key) => format!("{key} (local server)"),
        None => origin.strip_prefix("https://").unwrap_or(origin).into(),
    }
}
