//! Stores ended calls in chunks, so that a burst of calls costs one write, and drops the oldest.

use std::{cell::RefCell, rc::Rc};

use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{Result, Store};
use tabmux_hub::Ticket;
use tabmux_protocol::{
    Json,
    limits::{LOG_BYTES, LOGGED_CALLS},
    log::LogEntry,
    panel::ToPanel,
    stored,
};
use wasm_bindgen_futures::spawn_local;

use crate::{panels, report_error};

const WRITE_DELAY_MS: u32 = 250;
const ENTRIES_IN_A_MESSAGE: usize = 250;

thread_local! {
    static UNWRITTEN: RefCell<Vec<LogEntry>> = RefCell::default();
    static STORE: RefCell<Option<Rc<Store>>> = const { RefCell::new(None) };
}

/// A chunk's key tells its size, so that pruning reads no entries.
struct Chunk {
    key: String,
    entries: usize,
    bytes: usize,
}

impl Chunk {
    fn key(first_serial: u64, entries: usize, bytes: usize) -> String {
        format!("{first_serial:020} {entries} {bytes}")
    }

    fn from_key(key: String) -> Self {
        let number =
            |index| key.split(' ').nth(index).and_then(|text| text.parse().ok()).unwrap_or(0);
        Self { entries: number(1), bytes: number(2), key }
    }
}

async fn store() -> Result<Rc<Store>> {
    if let Some(store) = STORE.with_borrow(Clone::clone) {
        return Ok(store);
    }
    let store = Rc::new(Store::open(&stored::CALL_LOG).await?);
    STORE.set(Some(store.clone()));
    Ok(store)
}

pub fn append(entries: Vec<LogEntry>) {
    if panels::any_open() && !entries.is_empty() {
        panels::broadcast(ToPanel::Log(entries.clone()));
    }
    let is_first = UNWRITTEN.with_borrow_mut(|unwritten| {
        let was_empty = unwritten.is_empty();
        unwritten.extend(entries.into_iter().filter(|entry| entry.end.is_some()));
        was_empty && !unwritten.is_empty()
    });
    if is_first {
        spawn_local(async {
            TimeoutFuture::new(WRITE_DELAY_MS).await;
            write().await.unwrap_or_else(|error| report_error("to store the call log", error));
        });
    }
}

async fn write() -> Result<()> {
    let entries = UNWRITTEN.take();
    let Some(first) = entries.first() else { return Ok(()) };
    let (store, chunk) = (store().await?, Json::of(&entries));
    store.put(&Chunk::key(first.serial, entries.len(), chunk.text().len()), &chunk).await?;

    let (mut newer_entries, mut newer_bytes) = (0, 0);
    for chunk in store.keys().await?.into_iter().rev().map(Chunk::from_key) {
        if newer_entries >= LOGGED_CALLS || newer_bytes >= LOG_BYTES {
            store.delete(&chunk.key).await?;
        }
        newer_entries += chunk.entries;
        newer_bytes += chunk.bytes;
    }
    Ok(())
}

pub async fn load(panel: Ticket) -> std::result::Result<Json, String> {
    write().await?;
    let mut entries = store().await?.all(|_, chunk: Vec<LogEntry>| Ok(chunk)).await?.whole.concat();
    entries.sort_by_key(|entry| entry.serial);
    let kept = &entries[entries.len().saturating_sub(LOGGED_CALLS)..];
    panels::send(
        panel,
        kept.chunks(ENTRIES_IN_A_MESSAGE).map(|entries| ToPanel::Log(entries.to_vec())),
    );
    Ok(Json::of(&()))
}

pub async fn clear() -> std::result::Result<Json, String> {
    UNWRITTEN.take();
    store().await?.clear().await?;
    panels::broadcast(ToPanel::LogCleared);
    Ok(Json::of(&()))
}
