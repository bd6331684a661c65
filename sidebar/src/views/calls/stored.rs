//! Fetches the stored log a page at a time, newest first, and only as far as it is needed.

use serde::de::IgnoredAny;
use sycamore::prelude::*;
use tabmux_browser::Snapshot;
use tabmux_protocol::{panel::PanelRequest, stored};

use crate::{state::app, task, undo, widgets::toast, worker};

#[derive(Clone, PartialEq)]
enum Next {
    Newest,
    Before(String),
    Nothing,
}

#[derive(Clone, Copy)]
pub struct StoredLog {
    next: Signal<Next>,
}

impl StoredLog {
    /// Loads the newest page for each new link, and older ones for as long as `wants_more` holds.
    pub fn follow(wants_more: impl Fn() -> bool + 'static) -> Self {
        let (stored, is_loading) =
            (Self { next: create_signal(Next::Newest) }, create_signal(false));
        create_effect(on(app().linked, move || stored.next.set(Next::Newest)));
        create_effect(move || {
            let is_due = match stored.next.get_clone() {
                Next::Newest => true,
                Next::Before(_) => wants_more(),
                Next::Nothing => false,
            };
            if is_due && app().linked.get() && !is_loading.get() {
                is_loading.set_silent(true);
                task::detach(async move {
                    stored.load_page().await;
                    is_loading.set(false);
                });
            }
        });
        stored
    }

    pub async fn load_all(self) {
        while self.next.with_untracked(|next| *next != Next::Nothing) {
            self.load_page().await;
        }
    }

    /// Gives the way to undo it.
    pub async fn clear(self) -> Result<impl Future<Output = Result<(), String>>, String> {
        // Asking for a page has the worker store the latest calls.
        worker::request::<IgnoredAny>(PanelRequest::LoadLog { before: Some(String::new()) })
            .await?;
        let snapshot = Snapshot::of(stored::CALL_LOG.name, None).await?;
        worker::request::<()>(PanelRequest::ClearLog).await?;
        Ok(async move { undo::restore([snapshot]).await.map(|()| self.next.set(Next::Newest)) })
    }

    async fn load_page(self) {
        let before = match self.next.get_clone_untracked() {
            Next::Newest => None,
            Next::Before(key) => Some(key),
            Next::Nothing => return,
        };
        let older = worker::request(PanelRequest::LoadLog { before }).await;
        let older: Option<String> = older.map_err(toast).unwrap_or_default();
        self.next.set(older.map_or(Next::Nothing, Next::Before));
    }
}
