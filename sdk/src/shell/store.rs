//! The site's event stores: one for each user, and one for events with no owner.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use js_sys::Promise;
use serde::Serialize;
use serde_json::{Value, json};
use tabmux_events::{Event, Filter, Found, Retention, Store};
use tabmux_protocol::Json;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise, spawn_local};

use crate::turn::{CallId, Input, Owner, StoreJob, Ticket, reply};

use super::{feed, ports};

struct OwnStore {
    owner: Option<Owner>,
    store: Store,
    may_inherit: Cell<bool>,
}

thread_local! {
    static STORES: RefCell<Vec<Rc<OwnStore>>> = RefCell::default();
    static RETENTION: Cell<Retention> = Cell::default();
    /// Later jobs wait for it, or a deletion could miss events on their way.
    static HANDOVER: RefCell<Option<Promise>> = RefCell::default();
}

fn store_of(owner: Option<Owner>) -> Rc<OwnStore> {
    let own = STORES.with_borrow_mut(|stores| {
        if let Some(known) = stores.iter().find(|own| own.owner == owner) {
            return known.clone();
        }
        let suffix = owner.as_ref().map(|owner| format!(":{owner}")).unwrap_or_default();
        let store = Store::new(format!("{}{suffix}", Store::DATABASE));
        let own = Rc::new(OwnStore { owner, store, may_inherit: Cell::new(true) });
        stores.push(own.clone());
        own
    });
    own.store.set_retention(RETENTION.get());
    own
}

async fn handover(pending: Option<Promise>) {
    if let Some(pending) = pending {
        JsFuture::from(pending).await.ok();
    }
}

pub fn retain(retention: Retention) {
    RETENTION.set(retention);
}

/// If it fails, the heir still reads the events where they are, and the next sign-in tries again.
pub fn signed_in(owner: Owner) {
    let (heir, earlier) = (store_of(Some(owner.clone())), HANDOVER.take());
    HANDOVER.set(Some(future_to_promise(async move {
        handover(earlier).await;
        if heir.may_inherit.get()
            && store_of(None).store.hand_over(&owner, &heir.store).await.is_ok()
        {
            heir.may_inherit.set(false);
        }
        Ok(JsValue::NULL)
    })));
}

pub fn search(call: CallId, owner: Option<Owner>, filter: Filter) {
    spawn_local(async move {
        handover(HANDOVER.with_borrow(Clone::clone)).await;
        feed(Input::Found(call, find(&store_of(owner), filter).await.map(|found| found.events)));
    });
}

pub fn run(ticket: Ticket, owner: Option<Owner>, job: StoreJob) {
    /// Encoded straight from the events, with no `Value` between.
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        result: Vec<Event>,
        met_damage: bool,
    }
    spawn_local(async move {
        handover(HANDOVER.with_borrow(Clone::clone)).await;
        let own = store_of(owner);
        let outcome = match job {
            StoreJob::Add { entries, were_ownerless } => {
                add(&own.store, entries, were_ownerless).await
            }
            StoreJob::Clear => {
                let cleared = own.store.clear().await;
                cleared.and(store_of(None).store.clear().await).map(|()| Value::Null)
            }
            StoreJob::Find(filter) => match find(&own, filter).await {
                Ok(Found { events: result, met_damage }) => {
                    return ports::answer_with(ticket, &Json::of(&Reply { result, met_damage }));
                }
                Err(error) => Err(error),
            },
        };
        ports::answer(ticket, &reply(outcome));
    });
}

/// A user whose token the proxy has yet to judge sees what they are about to inherit.
async fn find(own: &OwnStore, filter: Filter) -> Result<Found, String> {
    let mut inherited = Found::default();
    if let Some(owner) = own.owner.as_ref().filter(|_| own.may_inherit.get()) {
        let ownerless = store_of(None);
        if ownerless.store.is_open_to(owner).await? {
            inherited = ownerless.store.find(filter.clone()).await?;
        }
    }
    let mut found = own.store.find(filter.clone()).await?;
    found.merge(inherited, &filter);
    Ok(found)
}

/// One bad event does not spoil its batch.
async fn add(
    store: &Store,
    entries: Vec<Result<Event, String>>,
    were_ownerless: bool,
) -> Result<Value, String> {
    let receipt = |entry: &Result<Event, String>| match entry {
        Ok(event) => json!({ "id": event.id }),
        Err(error) => json!({ "error": error }),
    };
    let receipts = entries.iter().map(receipt).collect();
    let events: Vec<Event> = entries.into_iter().flatten().collect();
    store.add(&events).await?;
    if were_ownerless {
        store_of(None).store.remove(&events).await?;
    }
    Ok(receipts)
}
