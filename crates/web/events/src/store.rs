//! Writes and prunes events.

use std::cell::Cell;

use js_sys::{Array, Date, JSON, Reflect, Set};
use serde::Deserialize;
use tabmux_protocol::Json;
use wasm_bindgen::prelude::*;
use web_sys::{IdbKeyRange, IdbRequest, IdbTransactionMode};

use crate::{
    database::{BY_PATH, Database, Thrown, Transaction, answer, explain},
    event::{Event, first_id},
    filter::Filter,
    search::{Found, search},
};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Retention {
    pub max_events: u32,
    pub max_age_ms: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_events: 10_000, max_age_ms: 30 * 24 * 60 * 60 * 1000 }
    }
}

pub struct Store {
    pub(crate) database: Database,
    retention: Cell<Retention>,
    /// At least the number of events. Counting takes long, so it waits until this is too high.
    estimate: Cell<u32>,
    /// How many more additions may trust the estimate. In a full store it is always too high.
    trusted_for: Cell<u32>,
}

impl Store {
    pub const DATABASE: &str = "mcp-fe-events";

    pub fn new(database: String) -> Self {
        let database = Database::new(database);
        let (estimate, trusted_for) = (Cell::new(u32::MAX), Cell::new(0));
        Self { database, retention: Cell::default(), estimate, trusted_for }
    }

    /// Takes effect with the next [`add`](Self::add).
    pub fn set_retention(&self, retention: Retention) {
        self.retention.set(retention);
    }

    /// Stores all of the events or none, and removes those that are past retention.
    pub async fn add(&self, events: &[Event]) -> Result<(), String> {
        let added = async {
            let stores = self.database.begin(IdbTransactionMode::Readwrite).await?;
            let work = async {
                put(&stores, events)?;
                self.estimate.set(self.estimate.get().saturating_add(events.len() as u32));
                self.prune(&stores).await
            };
            let work = work.await;
            stores.finish(work).await
        };
        added.await.inspect_err(|_| self.forget_count()).map_err(explain)
    }

    fn forget_count(&self) {
        self.estimate.set(u32::MAX);
        self.trusted_for.set(0);
    }

    pub async fn clear(&self) -> Result<(), String> {
        self.forget_count();
        let cleared = async {
            let stores = self.database.begin(IdbTransactionMode::Readwrite).await?;
            let every_path = IdbKeyRange::lower_bound(&"".into())?;
            let work = stores.events.clear().and(stores.paths.delete(&every_path)).map(drop);
            stores.finish(work).await
        };
        cleared.await.map_err(explain)
    }

    /// Those that are not here are passed over.
    pub async fn remove(&self, events: &[Event]) -> Result<(), String> {
        self.forget_count();
        let removed = async {
            let stores = self.database.begin(IdbTransactionMode::Readwrite).await?;
            for event in events {
                stores.events.delete(&event.id.as_str().into())?;
            }
            let work = forget_unused_paths(&stores, &records_of(events)?).await;
            stores.finish(work).await
        };
        removed.await.map_err(explain)
    }

    pub async fn find(&self, mut filter: Filter) -> Result<Found, String> {
        filter.start = filter.start.max(self.oldest_kept());
        if filter.start > filter.end || filter.limit == 0 {
            return Ok(Found::default());
        }
        let found = async {
            let stores = self.database.begin(IdbTransactionMode::Readonly).await?;
            search(&stores, &filter).await
        };
        found.await.map_err(explain)
    }

    fn oldest_kept(&self) -> u64 {
        (Date::now() as u64).saturating_sub(self.retention.get().max_age_ms)
    }

    async fn prune(&self, stores: &Transaction) -> Thrown<()> {
        let expired =
            IdbKeyRange::upper_bound_with_open(&first_id(self.oldest_kept()).into(), true)?;
        let mut surplus = count(&stores.events.count_with_key(&expired)?).await?;
        let max_events = self.retention.get().max_events;
        if surplus > 0 {
            self.trusted_for.set(0);
        }
        if self.estimate.get() > max_events {
            let trusted_for = self.trusted_for.get().checked_sub(1);
            let stored = match trusted_for {
                Some(_) => self.estimate.get(),
                None => count(&stores.events.count()?).await?,
            };
            surplus = surplus.max(stored.saturating_sub(max_events));
            self.estimate.set(stored - surplus);
            let is_full = stored - surplus == max_events;
            self.trusted_for.set(trusted_for.unwrap_or(if is_full { max_events / 100 } else { 0 }));
        }
        if surplus > 0 { remove_oldest(stores, surplus).await } else { Ok(()) }
    }
}

async fn count(request: &IdbRequest) -> Thrown<u32> {
    Ok(answer(request).await?.as_f64().unwrap_or_default() as u32)
}

fn records_of(events: &[Event]) -> Thrown<Array> {
    Ok(Array::from(&JSON::parse(Json::of(events).text())?))
}

fn put(stores: &Transaction, events: &[Event]) -> Thrown<()> {
    let records = records_of(events)?;
    for record in records.iter() {
        stores.events.put(&record)?;
    }
    for path in paths_of(&records)? {
        stores.paths.put_with_key(&JsValue::NULL, &path)?;
    }
    Ok(())
}

async fn remove_oldest(stores: &Transaction, number: u32) -> Thrown<()> {
    let oldest = stores.events.get_all_with_key_and_limit(&JsValue::NULL, number)?;
    let oldest = Array::from(&answer(&oldest).await?);
    let last = Reflect::get(&oldest.at(-1), &"id".into())?;
    stores.events.delete(&IdbKeyRange::upper_bound(&last)?.into())?;
    forget_unused_paths(stores, &oldest).await
}

async fn forget_unused_paths(stores: &Transaction, removed: &Array) -> Thrown<()> {
    let by_path = stores.events.index(BY_PATH)?;
    for path in paths_of(removed)? {
        if answer(&by_path.get_key(&path)?).await?.is_undefined() {
            stores.paths.delete(&path)?;
        }
    }
    Ok(())
}

/// Each path once.
fn paths_of(records: &Array) -> Thrown<Vec<JsValue>> {
    let paths = Set::default();
    for record in records.iter() {
        paths.add(&Reflect::get(&record, &"path".into())?);
    }
    Ok(Array::from(&paths).iter().filter(JsValue::is_string).collect())
}
