//! Whatever destroys takes effect at once, and can be undone for as long as its bar is shown. What
//! it took is held by this page alone.

use futures::{FutureExt, future::LocalBoxFuture};
use sycamore::{prelude::*, web::tags::*};
use tabmux_browser::Snapshot;
use web_sys::KeyboardEvent;

use crate::{
    dom,
    state::app,
    task,
    widgets::{Icon, icon_button, text_button, toast},
};

const MOST: usize = 20;

struct Offer {
    done: String,
    /// Not begun until it is wanted.
    undo: LocalBoxFuture<'static, Result<(), String>>,
}

fn offers() -> Signal<Vec<Offer>> {
    thread_local! {
        static OFFERS: Signal<Vec<Offer>> = app().scope.run_in(Signal::default);
    }
    OFFERS.with(|offers| *offers)
}

/// `done` says what has just been destroyed.
pub fn offer(done: impl Into<String>, undo: impl Future<Output = Result<(), String>> + 'static) {
    offers().update(|offers| {
        offers.drain(..offers.len().saturating_sub(MOST - 1));
        offers.push(Offer { done: done.into(), undo: undo.boxed_local() });
    });
}

/// For what this page itself holds.
pub fn offer_at_once(done: impl Into<String>, undo: impl FnOnce() + 'static) {
    offer(done, async {
        undo();
        Ok(())
    });
}

/// Runs `destroy`, which gives the way to undo it.
pub fn perform<Undo: Future<Output = Result<(), String>> + 'static>(
    done: impl Into<String>,
    destroy: impl Future<Output = Result<Undo, String>> + 'static,
) {
    let done = done.into();
    task::detach(async move { destroy.await.map_or_else(toast, |undo| offer(done, undo)) });
}

pub async fn restore(snapshots: impl IntoIterator<Item = Snapshot>) -> Result<(), String> {
    for snapshot in snapshots {
        snapshot.restore().await?;
    }
    Ok(())
}

fn undo_latest() {
    if let Some(Offer { undo, .. }) = offers().update(Vec::pop) {
        task::detach(async {
            toast(
                undo.await
                    .map_or_else(|why| format!("That was not undone. {why}"), |()| "Undone".into()),
            );
        });
    }
}

pub fn bar() -> View {
    dom::on_window("keydown", |event: KeyboardEvent| {
        let is_undo =
            (event.ctrl_key() || event.meta_key()) && !event.shift_key() && event.key() == "z";
        if is_undo && !event.repeat() && !dom::is_typing(&event) {
            undo_latest();
        }
    });
    let latest =
        || offers().with(|offers| offers.last().map(|it| it.done.clone()).unwrap_or_default());
    let is_empty = || offers().with(Vec::is_empty);
    let buttons = (
        text_button("Undo", undo_latest).bool_attr("hidden", is_empty),
        icon_button(Icon::Close, "Dismiss", || drop(offers().take())).bool_attr("hidden", is_empty),
    );
    let words = span().class("grow").attr("aria-live", "polite").children(latest);
    section()
        .class("undo line")
        .attr("aria-label", "Latest deletion")
        .children((words, buttons))
        .into()
}
