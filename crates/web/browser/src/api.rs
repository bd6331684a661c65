//! Calls and events of `chrome.*`, by path, with arguments and results as serde types.

use std::fmt;

use gloo_utils::format::JsValueSerdeExt;
use js_sys::{Array, Function, Promise, Reflect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_extensions_sys::EventTarget;

/// The browser's own message.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        let message = field(&thrown, "message").as_string().or_else(|| thrown.as_string());
        Self(message.unwrap_or_else(|| format!("{thrown:?}")))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Much of what the browser gives, a tab's title too, holds a page's text, which need not be valid Unicode.
pub fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T> {
    let text = js_sys::JSON::stringify(value)?.as_string().unwrap_or_else(|| "null".into());
    Ok(serde_json::from_str(&tabmux_protocol::surrogates::mend(text))?)
}

pub(crate) fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// What stands at a path such as `tabs.onRemoved`; `undefined` where this browser lacks it.
pub(crate) fn lookup(path: &str) -> JsValue {
    let root = JsValue::from(&**web_extensions_sys::chrome());
    path.split('.').fold(root, |object, name| field(&object, name))
}

/// Calls the function at `path` at once, which keeps a user's gesture valid for it.
pub(crate) fn invoke(path: &str, arguments: &[Value]) -> Result<JsValue> {
    let missing = || Error(format!("chrome.{path} is not available"));
    let (owner, name) = path.rsplit_once('.').ok_or_else(missing)?;
    let owner = lookup(owner);
    let function: Function = field(&owner, name).dyn_into().map_err(|_| missing())?;
    let arguments: Array = JsValue::from_serde(arguments)?.unchecked_into();
    Ok(function.apply(&owner, &arguments)?)
}

async fn settle<T: DeserializeOwned>(invoked: Result<JsValue>) -> Result<T> {
    from_js(&JsFuture::from(Promise::resolve(&invoked?)).await?)
}

pub(crate) async fn call<T: DeserializeOwned>(path: &str, arguments: &[Value]) -> Result<T> {
    settle(invoke(path, arguments)).await
}

/// For calls whose only failure is that their subject has gone, such as a badge on a closed tab.
pub(crate) fn call_and_forget(path: &str, arguments: &[Value]) {
    let invoked = invoke(path, arguments);
    spawn_local(async move { drop(settle::<serde::de::IgnoredAny>(invoked).await) });
}

type Handler = Closure<dyn Fn(JsValue, JsValue, JsValue)>;

/// Listens until it is dropped.
pub struct Listener {
    event: EventTarget,
    handler: Handler,
}

impl Listener {
    pub(crate) fn on(
        event: EventTarget,
        filter: Option<Value>,
        handler: impl Fn(JsValue, JsValue, JsValue) + 'static,
    ) -> Result<Self> {
        let handler: Handler = Closure::new(handler);
        let arguments = Array::of1(handler.as_ref());
        if let Some(filter) = filter {
            arguments.push(&JsValue::from_serde(&filter)?);
        }
        field(&event, "addListener").dyn_into::<Function>()?.apply(&event, &arguments)?;
        Ok(Self { event, handler })
    }

    pub(crate) fn at(
        path: &str,
        handler: impl Fn(JsValue, JsValue, JsValue) + 'static,
    ) -> Result<Self> {
        Self::on(lookup(path).unchecked_into(), None, handler)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // An event's `removeListener` is gone once its optional permission is withdrawn.
        if let Ok(remove) = field(&self.event, "removeListener").dyn_into::<Function>() {
            drop(remove.call1(&self.event, self.handler.as_ref()));
        }
    }
}
