//! What the user has typed and not yet sent or saved. It is stored as it is typed, since a side
//! panel closes with no warning.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use serde::{Serialize, de::DeserializeOwned};
use sycamore::prelude::*;
use tabmux_browser::{Error, Result, Store};
use tabmux_protocol::{Json, stored};

use crate::{task, widgets::toast};

thread_local! {
    static STORE: RefCell<Result<Rc<Store>>> = const { RefCell::new(Err(Error(String::new()))) };
    static DRAFTS: RefCell<BTreeMap<String, Json>> = RefCell::default();
}

/// Before any view is drawn, so that none overwrites its draft with a blank.
pub async fn load() {
    let store = async {
        let store = Store::open(&stored::DRAFTS).await?;
        let all = store.all(|key, draft: Json| Ok((key.to_owned(), draft))).await?;
        DRAFTS.set(all.whole.into_iter().collect());
        Ok(Rc::new(store))
    };
    STORE.set(store.await);
}

pub fn get<T: DeserializeOwned>(key: &str) -> Option<T> {
    DRAFTS.with_borrow(|drafts| drafts.get(key)?.parse().ok())
}

pub fn under<T: DeserializeOwned>(prefix: &str) -> Vec<T> {
    DRAFTS.with_borrow(|drafts| {
        let within = drafts.iter().filter(|(key, _)| key.starts_with(prefix));
        within.filter_map(|(_, draft)| draft.parse().ok()).collect()
    })
}

pub fn keep(key: &str, draft: &impl Serialize) {
    let draft = Json::of(draft);
    if DRAFTS.with_borrow_mut(|drafts| drafts.insert(key.into(), draft.clone()))
        != Some(draft.clone())
    {
        write(key, Some(draft));
    }
}

pub fn forget(key: &str) {
    if DRAFTS.with_borrow_mut(|drafts| drafts.remove(key)).is_some() {
        write(key, None);
    }
}

fn write(key: &str, draft: Option<Json>) {
    let (store, change) = (STORE.with_borrow(Clone::clone), [(key.to_owned(), draft)].into());
    task::detach(async move {
        if let Err(error) = async { store?.change(&change).await }.await {
            toast(format!("What you type cannot be kept: {error}."));
        }
    });
}

/// It starts with its draft, and has one whenever it is not `blank`.
pub fn signal<T: Clone + PartialEq + Serialize + DeserializeOwned + 'static>(
    key: impl Into<String>,
    blank: T,
) -> Signal<T> {
    let key = key.into();
    let value = create_signal(get(&key).unwrap_or_else(|| blank.clone()));
    create_effect(move || match value.get_clone() {
        typed if typed == blank => forget(&key),
        typed => keep(&key, &typed),
    });
    value
}

pub fn text(key: &str) -> Signal<String> {
    signal(key, String::new())
}
