//! Versioned key-value stores in the extension's IndexedDB, which content scripts cannot read.

use idb::{Database, DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, TransactionMode};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

use crate::api::{Error, Result};

const RECORDS: &str = "records";

impl From<idb::Error> for Error {
    fn from(error: idb::Error) -> Self {
        Self(format!("storage failed: {error}"))
    }
}

/// One database, holding JSON text under string keys.
pub struct Store(Database);

impl Store {
    /// `version` is that of the records' format. The browser refuses to open a newer store with an
    /// older version, so a downgrade cannot damage it.
    pub async fn open(name: &str, version: u32) -> Result<Self> {
        let mut request = Factory::new()?.open(name, Some(version))?;
        request.on_upgrade_needed(|event| {
            // Fails only if it is there from an earlier version.
            if let Ok(database) = event.database() {
                drop(database.create_object_store(RECORDS, ObjectStoreParams::new()));
            }
        });
        Ok(Self(request.await?))
    }

    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text = self.reader()?.get(JsValue::from_str(key))?.await?;
        text.as_ref().map(decode).transpose()
    }

    /// In order.
    pub async fn keys(&self) -> Result<Vec<String>> {
        let keys = self.reader()?.get_all_keys(None, None)?.await?;
        Ok(keys.iter().filter_map(JsValue::as_string).collect())
    }

    /// In the order of their keys.
    pub async fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.reader()?.get_all(None, None)?.await?.iter().map(decode).collect()
    }

    pub async fn put<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<()> {
        let text = JsValue::from(serde_json::to_string(value)?);
        self.write(|records| Ok(records.put(&text, Some(&key.into())).map(drop)?)).await
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        self.write(|records| Ok(records.delete(JsValue::from_str(key)).map(drop)?)).await
    }

    pub async fn clear(&self) -> Result<()> {
        self.write(|records| Ok(records.clear().map(drop)?)).await
    }

    fn reader(&self) -> Result<ObjectStore> {
        Ok(self.0.transaction(&[RECORDS], TransactionMode::ReadOnly)?.object_store(RECORDS)?)
    }

    async fn write(&self, change: impl FnOnce(ObjectStore) -> Result<()>) -> Result<()> {
        let transaction = self.0.transaction(&[RECORDS], TransactionMode::ReadWrite)?;
        change(transaction.object_store(RECORDS)?)?;
        match transaction.commit()?.await?.is_committed() {
            true => Ok(()),
            false => Err(Error("storage refused the write; the disk may be full".into())),
        }
    }
}

fn decode<T: DeserializeOwned>(text: &JsValue) -> Result<T> {
    Ok(serde_json::from_str(&text.as_string().unwrap_or_default())?)
}
