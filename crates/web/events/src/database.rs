//! The IndexedDB schema, and its requests as futures.

use std::{cell::RefCell, rc::Rc};

use js_sys::{Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{
    DomException, IdbDatabase, IdbFactory, IdbObjectStore, IdbObjectStoreParameters, IdbRequest,
    IdbTransaction, IdbTransactionMode,
};

const VERSION: u32 = 1;
const EVENTS: &str = "events";
const PATHS: &str = "paths";
pub const BY_TYPE: &str = "by-type";
pub const BY_TIMESTAMP: &str = "by-timestamp";
pub const BY_PATH: &str = "by-path";

pub type Thrown<T> = Result<T, JsValue>;

/// Opens at first use, and again after the browser or the user has closed it.
pub struct Database {
    name: String,
    connection: Rc<RefCell<Option<Promise>>>,
}

pub struct Transaction {
    pub events: IdbObjectStore,
    /// The distinct paths of the events, as keys. They turn a search for a part of a path into
    /// look-ups in [`BY_PATH`].
    pub paths: IdbObjectStore,
    transaction: IdbTransaction,
    ended: JsFuture,
}

impl Database {
    pub fn new(name: String) -> Self {
        Self { name, connection: Rc::default() }
    }

    /// Transactions begin in the order in which they were asked for.
    pub async fn begin(&self, mode: IdbTransactionMode) -> Thrown<Transaction> {
        let connection = self.connection.borrow_mut().get_or_insert_with(|| self.open()).clone();
        let begun = JsFuture::from(connection).await.and_then(|database| {
            let stores = js_sys::Array::of2(&EVENTS.into(), &PATHS.into());
            IdbDatabase::from(database).transaction_with_str_sequence_and_mode(&stores, mode)
        });
        let transaction = begun.inspect_err(|_| drop(self.connection.take()))?;
        let ended = JsFuture::from(Promise::new(&mut |resolve, reject| {
            transaction.set_oncomplete(Some(&resolve));
            transaction.set_onabort(Some(&reject));
        }));
        let (events, paths) = (transaction.object_store(EVENTS)?, transaction.object_store(PATHS)?);
        Ok(Transaction { events, paths, transaction, ended })
    }

    fn open(&self) -> Promise {
        let (name, connection) = (self.name.clone(), self.connection.clone());
        future_to_promise(async move {
            let factory = Reflect::get(&js_sys::global(), &"indexedDB".into())?;
            let request = IdbFactory::from(factory).open_with_u32(&name, VERSION)?;
            let upgrading = request.clone();
            let upgrade = Closure::once_into_js(move || create_stores(&upgrading.result()?.into()));
            request.set_onupgradeneeded(Some(upgrade.unchecked_ref()));
            let database = IdbDatabase::from(answer(&request).await?);
            let closing = database.clone();
            let close = Closure::once_into_js(move || {
                closing.close();
                connection.take();
            });
            database.set_onversionchange(Some(close.unchecked_ref()));
            database.set_onclose(Some(close.unchecked_ref()));
            Ok(database.into())
        })
    }
}

fn create_stores(database: &IdbDatabase) -> Thrown<()> {
    let parameters = IdbObjectStoreParameters::new();
    parameters.set_key_path(&"id".into());
    let events = database.create_object_store_with_optional_parameters(EVENTS, &parameters)?;
    for (index, field) in [(BY_TYPE, "type"), (BY_TIMESTAMP, "timestamp"), (BY_PATH, "path")] {
        events.create_index_with_str(index, field)?;
    }
    database.create_object_store(PATHS).map(drop)
}

impl Transaction {
    /// Waits for the commit. If it was aborted, that cause is given rather than `work`'s own.
    pub async fn finish(self, work: Thrown<()>) -> Thrown<()> {
        self.ended.await.map_err(|_| JsValue::from(self.transaction.error()))?;
        work
    }
}

pub async fn answer(request: &IdbRequest) -> Thrown<JsValue> {
    let answered = Promise::new(&mut |resolve, reject| {
        request.set_onsuccess(Some(&resolve));
        request.set_onerror(Some(&reject));
    });
    match JsFuture::from(answered).await {
        Ok(_) => request.result(),
        Err(_) => Err(request.error()?.into()),
    }
}

pub fn explain(thrown: JsValue) -> String {
    match thrown.dyn_ref::<DomException>() {
        Some(error) if error.name() == "QuotaExceededError" => {
            "The storage quota is full, so the event was not stored. Clear the events, or keep \
             fewer of them."
                .into()
        }
        Some(error) => format!("The event store failed: {}: {}", error.name(), error.message()),
        None => "The event store failed: IndexedDB is not available.".into(),
    }
}
