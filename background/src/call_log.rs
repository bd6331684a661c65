//! Stores ended calls, and gives them to a panel a page at a time.

use std::{cell::RefCell, mem, rc::Rc};

use futures::future::try_join_all;
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::Store;
use tabmux_hub::{LinkId, log_chunks};
use tabmux_protocol::{Json, log::LogEntry, panel::ToPanel, stored};
use wasm_bindgen_futures::spawn_local;

use crate::panels;

const WRITE_DELAY_MS: u32 = 250;

#[derive(Default)]
struct State {
    unwritten: Vec<LogEntry>,
    store: Option<Rc<Store>>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

async fn store() -> Result<Rc<Store>, String> {
    if let Some(store) = STATE.with_borrow(|state| state.store.clone()) {
        return Ok(store);
    }
    let store = Rc::new(Store::open(&stored::CALL_LOG).await?);
    Ok(STATE.with_borrow_mut(|state| state.store.insert(store).clone()))
}

fn take_unwritten() -> Vec<LogEntry> {
    STATE.with_borrow_mut(|state| mem::take(&mut state.unwritten))
}

pub fn append(entries: Vec<LogEntry>) {
    if panels::any_open() {
        log_chunks::split(entries.clone()).map(ToPanel::Log).for_each(panels::broadcast);
    }
    let is_first = STATE.with_borrow_mut(|State { unwritten, .. }| {
        let was_empty = unwritten.is_empty();
        unwritten.extend(entries.into_iter().filter(|entry| entry.end.is_some()));
        was_empty && !unwritten.is_empty()
    });
    if is_first {
        spawn_local(async {
            TimeoutFuture::new(WRITE_DELAY_MS).await;
            write()
                .await
                .unwrap_or_else(|error| log::error!("failed to store the call log: {error}"));
        });
    }
}

async fn write() -> Result<(), String> {
    let (entries, store) = (take_unwritten(), store().await?);
    let chunks = log_chunks::split(entries).map(async |entries| {
        let chunk = Json::of(&entries);
        let key = log_chunks::key(entries[0].serial, entries.len(), chunk.text().len());
        store.put(&key, &chunk).await
    });
    // All begin in this turn, so that a later reading or clearing cannot overtake one.
    if !try_join_all(chunks).await?.is_empty() {
        for key in log_chunks::surplus(&store.keys().await?) {
            store.delete(key).await?;
        }
    }
    Ok(())
}

/// Gives what to pass as `before` for the next page, unless this was the oldest.
pub async fn load(panel: LinkId, before: Option<String>) -> Result<Option<String>, String> {
    write().await?;
    let store = store().await?;
    let keys = store.keys().await?;
    let (page, has_older) = log_chunks::page(&keys, before.as_deref());
    for chunk in try_join_all(page.iter().map(|key| store.get(key))).await? {
        panels::send(panel, log_chunks::split(chunk.unwrap_or_default()).map(ToPanel::Log));
    }
    Ok(page.first().filter(|_| has_older).cloned())
}

pub async fn clear() -> Result<(), String> {
    take_unwritten();
    store().await?.clear().await?;
    panels::broadcast(ToPanel::LogCleared);
    Ok(())
}
