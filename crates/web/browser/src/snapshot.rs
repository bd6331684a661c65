//! Stored records exactly as they were, readable or not, so that deleting them can be undone.

use std::{cell::Cell, rc::Rc};

use idb::{Database, Event, Factory, Query, Request, TransactionMode};
use wasm_bindgen::JsValue;

use crate::api::{Error, Result};

pub struct Snapshot {
    database: String,
    /// Each has the name of its object store, its key and its value.
    records: Vec<(String, JsValue, JsValue)>,
}

impl Snapshot {
    /// Of the record under `key`, or with none of the whole database, which need not exist.
    pub async fn of(name: &str, key: Option<&str>) -> Result<Self> {
        let mut snapshot = Self { database: name.into(), records: Vec::new() };
        let Some(database) = existing(name).await? else { return Ok(snapshot) };
        let query = || key.map(|key| Query::Key(key.into()));
        for name in database.store_names() {
            let store =
                database.transaction(&[&name], TransactionMode::ReadOnly)?.object_store(&name)?;
            let (keys, values) =
                (store.get_all_keys(query(), None)?, store.get_all(query(), None)?);
            let (keys, values) = futures::try_join!(keys.into_future(), values.into_future())?;
            let records = keys.into_iter().zip(values);
            snapshot.records.extend(records.map(|(key, value)| (name.clone(), key, value)));
        }
        database.close();
        Ok(snapshot)
    }

    /// Leaves what has been added since.
    pub async fn restore(self) -> Result<()> {
        let Some(database) = existing(&self.database).await? else { return Ok(()) };
        let transaction =
            database.transaction(&database.store_names(), TransactionMode::ReadWrite)?;
        for (name, key, value) in &self.records {
            let store = transaction.object_store(name)?;
            store.put(value, store.key_path()?.is_none().then_some(key))?;
        }
        let is_committed = transaction.commit()?.await?.is_committed();
        database.close();
        is_committed
            .then_some(())
            .ok_or(Error("storage refused the write; the disk may be full".into()))
    }
}

async fn existing(name: &str) -> Result<Option<Database>> {
    let mut request = Factory::new()?.open(name, None)?;
    // Only its owner knows the layout to give a new one.
    let is_missing = Rc::new(Cell::new(false));
    let note_missing = is_missing.clone();
    request.on_upgrade_needed(move |event| {
        note_missing.set(true);
        drop(event.target().map(|request| request.transaction().map(|creation| creation.abort())));
    });
    match request.await {
        Err(_) if is_missing.get() => Ok(None),
        opened => Ok(Some(opened?)),
    }
}
