//! Stores calls, and gives them to a panel a page at a time.

use std::{cell::RefCell, collections::BTreeMap, mem, rc::Rc};

use futures::future::try_join_all;
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::Store;
use tabmux_hub::{LinkId, log_chunks};
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind},
    log::{LogEntry, WORKER_STOPPED},
    panel::ToPanel,
    stored,
};
use wasm_bindgen_futures::spawn_local;

use crate::panels;

const WRITE_DELAY_MS: u32 = 250;

#[derive(Default)]
struct State {
    /// By serial, so that a quick call's end takes the place of its start.
    unwritten: BTreeMap<u64, LogEntry>,
    /// The keys of the calls that were stored while they ran, by serial.
    running: BTreeMap<u64, String>,
    /// Of this worker's first call. An earlier one that has no end will never get one.
    first_serial: Option<u64>,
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

/// What to store and, as `None`, to delete.
fn take_changes() -> BTreeMap<String, Option<Json>> {
    STATE.with_borrow_mut(|State { unwritten, running, .. }| {
        let (mut changes, mut ended) = (BTreeMap::new(), Vec::new());
        for (serial, entry) in mem::take(unwritten) {
            changes.extend(running.remove(&serial).map(|key| (key, None)));
            if entry.end.is_some() {
                ended.push(entry);
            } else {
                let key = running.entry(serial).or_insert(log_chunks::running_key(&entry));
                changes.insert(key.clone(), Some(Json::of(&[entry])));
            }
        }
        for entries in log_chunks::split(ended) {
            let chunk = Json::of(&entries);
            let key = log_chunks::key(entries[0].serial, entries.len(), chunk.text().len());
            changes.insert(key, Some(chunk));
        }
        changes
    })
}

pub fn append(entries: Vec<LogEntry>) {
    if panels::any_open() {
        log_chunks::split(entries.clone()).map(ToPanel::Log).for_each(panels::broadcast);
    }
    let is_first = STATE.with_borrow_mut(|State { unwritten, first_serial, .. }| {
        let was_empty = unwritten.is_empty();
        *first_serial = entries.iter().map(|entry| entry.serial).chain(*first_serial).min();
        unwritten.extend(entries.into_iter().map(|entry| (entry.serial, entry)));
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
    let (store, changes) = (store().await?, take_changes());
    // It begins in this turn, so that a later reading or clearing cannot overtake it.
    if !changes.is_empty() {
        store.change(&changes).await?;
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
    let stopped = Failure::new(FailureKind::OutcomeUnknown, WORKER_STOPPED);
    for chunk in try_join_all(page.iter().map(|key| store.get(key))).await? {
        let (mut entries, first): (Vec<LogEntry>, _) =
            (chunk.unwrap_or_default(), STATE.with_borrow(|state| state.first_serial));
        let earlier = entries.iter_mut().filter(|it| first.is_none_or(|first| it.serial < first));
        earlier.for_each(|entry| entry.abandon(entry.started, &stopped));
        panels::send(panel, log_chunks::split(entries).map(ToPanel::Log));
    }
    Ok(page.first().filter(|_| has_older).cloned())
}

pub async fn clear() -> Result<(), String> {
    STATE.with_borrow_mut(|state| state.unwritten.clear());
    store().await?.clear().await?;
    panels::broadcast(ToPanel::LogCleared);
    Ok(())
}
