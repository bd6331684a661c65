//! What the editor has and no script does.

use serde::{Deserialize, Serialize};
use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::script::Draft;

use super::editor;
use crate::{
    drafts,
    state::app,
    task, undo,
    widgets::{Tone, notice, text_button},
};

const KEPT_AS: &str = "the userscript ";

/// Stored, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unsaved {
    /// One for each time that the editor opens.
    pub key: String,
    pub name: String,
    /// As it was last saved or opened.
    pub draft: Draft,
    pub text: String,
}

/// What earlier panels have left.
fn left() -> Signal<Vec<Unsaved>> {
    thread_local! {
        static LEFT: Signal<Vec<Unsaved>> = app().scope.run_in(|| create_signal(drafts::under(KEPT_AS)));
    }
    LEFT.with(|left| *left)
}

pub fn keep(unsaved: &Unsaved) {
    drafts::keep(&format!("{KEPT_AS}{}", unsaved.key), unsaved);
}

pub fn forget(key: &str) {
    drafts::forget(&format!("{KEPT_AS}{key}"));
}

pub fn discard(unsaved: Unsaved) {
    forget(&unsaved.key);
    undo::offer_at_once(format!("Discarded your changes to {}.", unsaved.name), move || {
        keep(&unsaved);
        editor::resume(unsaved);
    });
}

pub fn notices() -> View {
    View::from(|| left().get_clone().into_iter().map(offer).collect::<Vec<_>>())
}

fn offer(unsaved: Unsaved) -> View {
    let text = p().children(format!("{} has changes that were not saved.", unsaved.name));
    let choice = |caption: &'static str, act: fn(Unsaved)| {
        let unsaved = unsaved.clone();
        text_button(caption, move || {
            let key = unsaved.key.clone();
            task::detach(async move { left().update(|left| left.retain(|it| it.key != key)) });
            act(unsaved.clone());
        })
    };
    let buttons = (choice("Go on with them", editor::resume), choice("Discard", discard));
    notice(Tone::Warning, (text, div().class("cluster").children(buttons)))
}
