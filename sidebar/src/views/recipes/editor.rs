//! One recipe as JSON. A save goes through the review, which shows what it changes.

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
    dom,
    views::scripts::code::Code,
    widgets::{Icon, icon_button, text_button},
};

#[derive(Clone)]
pub struct Editing {
    site: Origin,
    name: String,
    text: String,
}

pub async fn open(RecipeSummary { site, name, .. }: RecipeSummary) -> Result<(), String> {
    let file: RecipeFile =
        ask(RecipeRequest::Export { site: site.clone(), name: Some(name.clone()) }).await?;
    screens().editing.set(Some(Editing { site, name, text: file.text() }));
    Ok(())
}

fn close() {
    screens().editing.set(None);
    dom::focus(".view-recipes .primary".into());
}

pub fn view(Editing { site, name, text }: Editing) -> View {
    let (code, code_view) = Code::mount(text.clone(), false, Some(1));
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
        if code.text().is_none_or(|now| now == text) || dom::confirm("Discard your changes?") {
            screens().failure.set(None);
            close();
        }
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
    div().class("screen").on(events::keydown, on_key).children((toolbar, code_view)).into()
}
