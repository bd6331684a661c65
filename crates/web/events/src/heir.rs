//! Hands a store's events to the first that claims them, once.
//!
//! The claim is a record in `paths`, under a number, which no path is and `clear` spares. It names
//! the heir while the events move, so that a move that was cut off is resumed by that heir alone.

use serde_json::Value;
use wasm_bindgen::JsValue;
use web_sys::IdbTransactionMode;

use crate::{
    database::{Thrown, answer, explain},
    filter::{Filter, MAX_LIMIT},
    store::Store,
};

const CLAIM_KEY: u8 = 0;
const SETTLED: JsValue = JsValue::TRUE;

impl Store {
    /// Whether these events are still to be had by this heir.
    pub async fn is_open_to(&self, heir: &str) -> Result<bool, String> {
        self.claim(heir, None).await.map_err(explain)
    }

    pub async fn hand_over(&self, heir: &str, heirs_store: &Self) -> Result<(), String> {
        if !self.claim(heir, Some(heir.into())).await.map_err(explain)? {
            return Ok(());
        }
        let all = Filter::parse(&Value::Null, MAX_LIMIT)?;
        loop {
            let events = self.find(all.clone()).await?.events;
            if events.is_empty() {
                return self.claim(heir, Some(SETTLED)).await.map(drop).map_err(explain);
            }
            heirs_store.add(&events).await?;
            self.remove(&events).await?;
        }
    }

    /// Writes `next` if the claim is free or this heir's, and tells whether it was.
    async fn claim(&self, heir: &str, next: Option<JsValue>) -> Thrown<bool> {
        let stores = self.database.begin(IdbTransactionMode::Readwrite).await?;
        let claim = answer(&stores.paths.get(&CLAIM_KEY.into())?).await?;
        let is_open = claim.is_undefined() || claim == heir;
        if let Some(next) = next.filter(|_| is_open) {
            stores.paths.put_with_key(&next, &CLAIM_KEY.into())?;
        }
        stores.finish(Ok(())).await.map(|()| is_open)
    }
}
