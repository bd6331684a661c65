//! What the editor has and no script does. It is stored as it is typed, since a side panel closes
//! with no warning.

use std::rc::Rc;

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use serde::{Deserialize, Serialize};
use sycamore::{prelude::*, web::tags::*};
use tabmux_browser::{Result, Store};
use tabmux_protocol::{script::Draft, stored};

use super::editor;
use crate::{
    dom,
    state::app,
    task,
    widgets::{Tone, notice, text_button, toast},
};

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

type Opening = Shared<LocalBoxFuture<'static, Result<Rc<Store>>>>;

thread_local! {
    static STORE: Opening =
        async { Store::open(&stored::UNSAVED_SCRIPTS).await.map(Rc::new) }.boxed_local().shared();
    static LEFT: Signal<Vec<Unsaved>> = app().scope.run_in(Signal::default);
}

/// What earlier panels have left.
pub fn left() -> Signal<Vec<Unsaved>> {
    LEFT.with(|left| *left)
}

pub fn keep(unsaved: Unsaved) {
    with_store(async move |store| store.put(&unsaved.key, &unsaved).await);
}

pub fn forget(key: String) {
    with_store(async move |store| store.delete(&key).await);
}

fn with_store(work: impl AsyncFnOnce(&Store) -> Result<()> + 'static) {
    task::detach(async move {
        let done = async { work(&*STORE.with(Clone::clone).await?).await };
        if let Err(error) = done.await {
            toast(format!("Unsaved text cannot be kept: {error}."));
        }
    });
}

pub fn notices() -> View {
    with_store(async |store| {
        left().set(store.all(|_, unsaved| Ok(unsaved)).await?.whole);
        Ok(())
    });
    View::from(|| left().get_clone().into_iter().map(offer).collect::<Vec<_>>())
}

fn offer(unsaved: Unsaved) -> View {
    let text = p().children(format!("{} has changes that were not saved.", unsaved.name));
    let take = |key: &str| {
        let key = key.to_owned();
        task::detach(async move { left().update(|left| left.retain(|it| it.key != key)) });
    };
    let key = unsaved.key.clone();
    let discard = move || {
        if dom::confirm("Discard your changes?") {
            take(&key);
            forget(key.clone());
        }
    };
    let resume = move || {
        take(&unsaved.key);
        editor::resume(unsaved.clone());
    };
    let buttons = (text_button("Go on with them", resume), text_button("Discard", discard));
    notice(Tone::Warning, (text, div().class("cluster").children(buttons)))
}
