//! The site's event store.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};
use tabmux_events::{Event, Filter, Retention, Store};
use tabmux_protocol::Json;
use wasm_bindgen_futures::spawn_local;

use crate::turn::{CallId, Input, StoreJob, Ticket, reply};

use super::{feed, ports};

thread_local! {
    static STORE: Rc<Store> = Rc::new(Store::new(Store::DATABASE.into()));
}

pub fn retain(retention: Retention) {
    STORE.with(|store| store.set_retention(retention));
}

pub fn search(call: CallId, filter: Filter) {
    let store = STORE.with(Rc::clone);
    spawn_local(async move { feed(Input::Found(call, store.find(filter).await)) });
}

pub fn run(ticket: Ticket, job: StoreJob) {
    /// Encoded straight from the events, with no `Value` between.
    #[derive(Serialize)]
    struct Found {
        result: Vec<Event>,
    }
    let store = STORE.with(Rc::clone);
    spawn_local(async move {
        let outcome = match job {
            StoreJob::Add(entries) => add(&store, entries).await,
            StoreJob::Clear => store.clear().await.map(|()| Value::Null),
            StoreJob::Find(filter) => match store.find(filter).await {
                Ok(result) => return ports::answer_with(ticket, &Json::of(&Found { result })),
                Err(error) => Err(error),
            },
        };
        ports::answer(ticket, &reply(outcome));
    });
}

/// One bad event does not spoil its batch.
async fn add(store: &Store, entries: Vec<Result<Event, String>>) -> Result<Value, String> {
    let receipt = |entry: &Result<Event, String>| match entry {
        Ok(event) => json!({ "id": event.id }),
        Err(error) => json!({ "error": error }),
    };
    let receipts = entries.iter().map(receipt).collect();
    let events: Vec<Event> = entries.into_iter().flatten().collect();
    store.add(&events).await.map(|()| receipts)
}
