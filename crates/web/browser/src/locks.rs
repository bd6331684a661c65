//! Web Locks, which all of the extension's pages share. The browser frees those of a page that goes.

use futures::{
    channel::oneshot,
    future::{Either, select},
};
use js_sys::{Array, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::AbortSignal;

use crate::api::field;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "locks"])]
    fn request(name: &str, options: &Object, while_held: &JsValue) -> Promise;

    #[wasm_bindgen(js_namespace = ["navigator", "locks"])]
    fn query() -> Promise;
}

/// Held until it is dropped.
pub struct Lock {
    _release: oneshot::Sender<()>,
}

/// `None` if it stays taken for so long.
pub async fn acquire(name: &str, patience_ms: u32) -> Option<Lock> {
    let ((grant, granted), (release, released)) = (oneshot::channel(), oneshot::channel());
    let while_held = Closure::once_into_js(move || {
        drop(grant.send(Lock { _release: release }));
        future_to_promise(async { Ok(released.await.is_ok().into()) })
    });
    let options = Object::new();
    Reflect::set(&options, &"signal".into(), &AbortSignal::timeout_with_u32(patience_ms)).ok()?;
    match select(granted, JsFuture::from(request(name, &options, &while_held))).await {
        Either::Left((lock, _)) => lock.ok(),
        Either::Right(_) => None,
    }
}

pub async fn is_held(name: &str) -> bool {
    let Ok(state) = JsFuture::from(query()).await else { return false };
    Array::from(&field(&state, "held")).iter().any(|lock| field(&lock, "name") == name)
}
