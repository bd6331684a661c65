//! What scripts keep with `GM_setValue`: a store for each script, and a record for each key.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::future::try_join_all;
use serde::de::IgnoredAny;
use tabmux_browser::Store;
use tabmux_protocol::{
    Json, ScriptId,
    limits::USERSCRIPT_BYTES,
    script::{Entry, Values},
    stored,
};

thread_local! {
    static STORES: RefCell<BTreeMap<ScriptId, Rc<Store>>> = RefCell::default();
}

/// Once it is open, reads and writes happen in the order in which they are asked for.
pub async fn open(id: &ScriptId) -> Result<Rc<Store>, String> {
    if let Some(store) = STORES.with_borrow(|stores| stores.get(id).cloned()) {
        return Ok(store);
    }
    let store = Rc::new(Store::open_one_of(&stored::SCRIPT_VALUES, id).await?);
    Ok(STORES.with_borrow_mut(|stores| stores.entry(id.clone()).or_insert(store).clone()))
}

pub async fn all(id: &ScriptId) -> Result<Vec<Entry>, String> {
    let is_json = |json: &String| serde_json::from_str::<IgnoredAny>(json).is_ok();
    let check = |key: &str, entry: Entry| match entry.key == key && entry.json.iter().any(is_json) {
        true => Ok(entry),
        false => Err("it holds no JSON for that key".into()),
    };
    Ok(open(id).await?.all(check).await?.whole)
}

pub async fn write(id: &ScriptId, entry: &Entry) -> Result<(), String> {
    let store = open(id).await?;
    match &entry.json {
        Some(json) if entry.key.len() + json.len() > USERSCRIPT_BYTES => {
            Err(format!("A stored value may have {} MB at most.", USERSCRIPT_BYTES >> 20))
        }
        Some(_) => Ok(store.put(&entry.key, entry).await?),
        None => Ok(store.delete(&entry.key).await?),
    }
}

pub async fn export(id: &ScriptId) -> Result<Values, String> {
    let value = |Entry { key, json }| Some((key, Json::from_text(json?).ok()?));
    Ok(all(id).await?.into_iter().filter_map(value).collect())
}

pub async fn import(id: &ScriptId, values: Values) -> Result<(), String> {
    let entry = |(key, value): (_, Json)| Entry { key, json: Some(value.text().into()) };
    let entries: Vec<_> = values.into_iter().map(entry).collect();
    try_join_all(entries.iter().map(|entry| write(id, entry))).await.map(drop)
}

pub async fn clear(id: &ScriptId) -> Result<(), String> {
    Ok(open(id).await?.clear().await?)
}
