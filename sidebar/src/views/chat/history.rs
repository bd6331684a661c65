//! The stored conversations.

use js_sys::Date;
use sycamore::{prelude::*, web::tags::*};
use wasm_bindgen::JsValue;

use super::{focus_back, session::Chat, show_conversation, storage::Summary};
use crate::{
    task, undo,
    widgets::{Icon, empty, icon_button, text_button},
};

pub fn view(chat: Chat) -> View {
    let changed = create_signal(());
    let summaries = create_signal(None);
    create_effect(move || {
        changed.track();
        task::spawn(async move { summaries.set(Some(chat.storage().summaries().await)) });
    });
    View::from(move || {
        summaries.get_clone().map(|summaries| match summaries {
            Err(error) => empty("The conversations cannot be read", error.0),
            Ok(summaries) if summaries.is_empty() => empty(
                "No conversations yet",
                "They are kept in this browser until you delete them.",
            ),
            Ok(summaries) => {
                let rows = summaries.into_iter().map(|summary| row(chat, summary, changed));
                ul().class("chat-history").children(rows.collect::<Vec<_>>()).into()
            }
        })
    })
}

fn row(chat: Chat, summary: Summary, changed: Signal<()>) -> View {
    let is_open = chat.id.with_untracked(|id| *id == summary.id);
    let language = window().navigator().language().unwrap_or("en".into());
    let date = Date::new(&summary.updated.into()).to_locale_string(&language, &JsValue::UNDEFINED);
    let text = (
        span().class("clip").children(summary.title.clone()),
        small().children(String::from(date)),
    );
    let (id, delete_label) = (summary.id.clone(), format!("Delete {}", summary.title));
    let open = move || {
        let summary = summary.clone();
        task::detach(async move {
            if !is_open {
                chat.open(&summary).await;
            }
            show_conversation();
        });
    };
    let delete = move || {
        if is_open {
            chat.start_new();
        }
        let id = id.clone();
        let refresh = move || changed.is_alive().then(|| changed.set(()));
        undo::perform("Deleted the conversation.", async move {
            let _lock = Chat::lock_of(&id).await?;
            let snapshots = chat.storage().delete(&id).await?;
            refresh();
            Ok(async move { undo::restore(snapshots).await.map(|()| _ = refresh()) })
        });
        focus_back();
    };
    let open =
        text_button(text, open).class("grow").attr("aria-current", is_open.then_some("true"));
    li().class("line").children((open, icon_button(Icon::Trash, delete_label, delete))).into()
}
