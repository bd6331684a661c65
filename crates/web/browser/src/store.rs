//! Key-value stores in the extension's IndexedDB, which content scripts cannot read.

use std::collections::BTreeMap;

use idb::{Database, DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, TransactionMode};
use serde::{Serialize, de::DeserializeOwned};
use tabmux_protocol::stored::{Damage, Format};
use wasm_bindgen::JsValue;

use crate::{
    api::{Error, Result},
    damage,
};

const RECORDS: &str = "records";
/// Of the database's layout. Each record has a version of its own.
const LAYOUT: u32 = 1;

impl From<idb::Error> for Error {
    fn from(error: idb::Error) -> Self {
        Self(format!("storage failed: {error}"))
    }
}

/// One database, holding text under string keys. It reports each record that it cannot read.
pub struct Store {
    database: Database,
    format: &'static Format,
}

pub struct Records<T> {
    /// In the order of their keys.
    pub whole: Vec<T>,
    /// The keys of the others.
    pub damaged: Vec<String>,
}

impl Store {
    pub async fn open(format: &'static Format) -> Result<Self> {
        Self::open_one_of(format, "").await
    }

    /// For a format that has many stores.
    pub async fn open_one_of(format: &'static Format, id: &str) -> Result<Self> {
        Ok(Self { database: connect(&format!("{}{id}", format.name)).await?, format })
    }

    pub async fn delete_damaged(damaged: &Damage) -> Result<()> {
        delete(&connect(&damaged.database).await?, &damaged.key).await
    }

    /// `None` for a record that is missing or damaged.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text = self.reader()?.get(JsValue::from_str(key))?.await?;
        Ok(text.and_then(|text| self.read(key, &text, |_, record| Ok(record))))
    }

    /// In order.
    pub async fn keys(&self) -> Result<Vec<String>> {
        let keys = self.reader()?.get_all_keys(None, None)?.await?;
        Ok(keys.iter().filter_map(JsValue::as_string).collect())
    }

    /// `accept` gets each record with its key, and may still find it damaged.
    pub async fn all<T: DeserializeOwned, U>(
        &self,
        accept: impl Fn(&str, T) -> std::result::Result<U, String>,
    ) -> Result<Records<U>> {
        let reader = self.reader()?;
        let (keys, texts) = (reader.get_all_keys(None, None)?, reader.get_all(None, None)?);
        let (keys, texts) = futures::try_join!(keys.into_future(), texts.into_future())?;
        let mut records = Records { whole: Vec::new(), damaged: Vec::new() };
        for (key, text) in keys.iter().zip(&texts) {
            let Some(key) = key.as_string() else { continue };
            match self.read(&key, text, &accept) {
                Some(record) => records.whole.push(record),
                None => records.damaged.push(key),
            }
        }
        Ok(records)
    }

    pub async fn put<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<()> {
        let text = JsValue::from(self.format.encode(value));
        let put = |records: ObjectStore| Ok(records.put(&text, Some(&key.into())).map(drop)?);
        write(&self.database, Some(key), put).await
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        delete(&self.database, key).await
    }

    /// All or none. `None` deletes.
    pub async fn change<T: Serialize>(&self, changes: &BTreeMap<String, Option<T>>) -> Result<()> {
        let change = |records: ObjectStore| {
            changes.iter().try_for_each(|(key, value)| match value {
                Some(value) => Ok(records
                    .put(&self.format.encode(value).into(), Some(&key.into()))
                    .map(drop)?),
                None => Ok(records.delete(JsValue::from_str(key)).map(drop)?),
            })
        };
        commit(&self.database, change).await?;
        changes.keys().for_each(|key| damage::forget(&self.database.name(), Some(key)));
        Ok(())
    }

    pub async fn clear(&self) -> Result<()> {
        write(&self.database, None, |records| Ok(records.clear().map(drop)?)).await
    }

    fn read<T: DeserializeOwned, U>(
        &self,
        key: &str,
        text: &JsValue,
        accept: impl Fn(&str, T) -> std::result::Result<U, String>,
    ) -> Option<U> {
        let text = text.as_string().ok_or_else(|| "it is not text".to_owned());
        let read = text.and_then(|text| accept(key, self.format.decode(&text)?));
        read.map_err(|why| damage::report(self.format.damage(&self.database.name(), key, &why)))
            .ok()
    }

    fn reader(&self) -> Result<ObjectStore> {
        let transaction = self.database.transaction(&[RECORDS], TransactionMode::ReadOnly)?;
        Ok(transaction.object_store(RECORDS)?)
    }
}

async fn connect(name: &str) -> Result<Database> {
    let mut request = Factory::new()?.open(name, Some(LAYOUT))?;
    request.on_upgrade_needed(|event| {
        if let Ok(database) = event.database() {
            drop(database.create_object_store(RECORDS, ObjectStoreParams::new()));
        }
    });
    Ok(request.await?)
}

async fn delete(database: &Database, key: &str) -> Result<()> {
    write(database, Some(key), |records| Ok(records.delete(JsValue::from_str(key)).map(drop)?))
        .await
}

/// `change` replaces or deletes the record under `key`, or with none every record.
async fn write(
    database: &Database,
    key: Option<&str>,
    change: impl FnOnce(ObjectStore) -> Result<()>,
) -> Result<()> {
    commit(database, change).await.map(|()| damage::forget(&database.name(), key))
}

async fn commit(database: &Database, change: impl FnOnce(ObjectStore) -> Result<()>) -> Result<()> {
    let transaction = database.transaction(&[RECORDS], TransactionMode::ReadWrite)?;
    change(transaction.object_store(RECORDS)?)?;
    if !transaction.commit()?.await?.is_committed() {
        return Err(Error("storage refused the write; the disk may be full".into()));
    }
    Ok(())
}
