//! One recipe as JSON. A save goes through the review, which shows what it changes.

use serde::{Deserialize, Serialize};
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_protocol::{
    Origin,
    recipe::{RecipeFile, RecipeRequest, RecipeSummary},
};
use web_sys::KeyboardEvent;

use super::{add, ask, attempt, screens};
use crate::{
    dom, drafts, undo,
    views::scripts::code::Code,
    widgets::{Icon, icon_button, text_button},
};

const KEPT_AS: &str = "the recipe in the editor";

/// Stored as a draft, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Editing {
    site: Origin,
    name: String,
    saved: String,
    text: String,
}

/// What an earlier panel was editing.
pub fn left() -> Option<Editing> {
    drafts::get(KEPT_AS)
}

pub async fn open(RecipeSummary { site, name, .. }: RecipeSummary) -> Result<(), String> {
    let file: RecipeFile =
        ask(RecipeRequest::Export { site: site.clone(), name: Some(name.clone()) }).await?;
    resume(Editing { site, name, saved: file.text(), text: file.text() });
    Ok(())
}

fn resume(editing: Editing) {
    discard();
    keep(&editing);
    screens().editing.set(Some(editing));
}

fn keep(editing: &Editing) {
    if editing.text == editing.saved {
        drafts::forget(KEPT_AS)
    } else {
        drafts::keep(KEPT_AS, editing)
    }
}

fn discard() {
    if let Some(changed) = left() {
        undo::offer_at_once(format!("Discarded your changes to {}.", changed.name), || {
            resume(changed)
        });
    }
}

fn close() {
    drafts::forget(KEPT_AS);
    screens().editing.set(None);
    dom::focus(".view-recipes .primary".into());
}

pub fn view(editing: Editing) -> View {
    let Editing { site, name, text, .. } = editing.clone();
    let (code, code_view) = Code::mount(text, false, Some(1));
    let (edited, is_saving) = (create_signal((site, name.clone())), create_signal(false));
    let save = move || {
        let Some(text) = code.text().filter(|_| !is_saving.replace(true)) else { return };
        let replaces = Some(edited.get_clone());
        attempt(async move {
            let saved = add(text, replaces).await;
            if is_saving.is_alive() {
                is_saving.set(false);
                saved.iter().for_each(|()| close());
            }
            saved
        });
    };
    let leave = move || {
        discard();
        screens().failure.set(None);
        close();
    };
    let toolbar = div().class("toolbar").children((
        icon_button(Icon::Back, "Back to the recipes", leave),
        h2().class("grow clip").children(name),
        text_button("Review and save", save).class("primary").disabled(is_saving),
    ));
    let on_key = move |event: KeyboardEvent| {
        if (event.ctrl_key() || event.meta_key()) && event.key() == "s" {
            event.prevent_default();
            save();
        }
    };
    let on_change = move |_| {
        code.text().into_iter().for_each(|text| keep(&Editing { text, ..editing.clone() }))
    };
    div()
        .class("screen")
        .on(events::change, on_change)
        .on(events::keydown, on_key)
        .children((toolbar, code_view))
        .into()
}
