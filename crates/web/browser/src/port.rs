//! Ports that carry batches of messages.

use std::{cell::RefCell, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabmux_protocol::{
    Origin,
    batch::{self, Joiner, PIECE_IN_BROWSER},
};
use wasm_bindgen::prelude::*;

use crate::{
    api::{self, Error, Listener, Result, field},
    runtime,
    tabs::Tab,
};

/// The browser's record of who opened a port. Nothing in it comes from the page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Sender {
    pub origin: Option<String>,
    pub url: Option<String>,
    pub tab: Option<Tab>,
    pub frame_id: Option<i64>,
    pub document_id: Option<String>,
}

impl Sender {
    pub fn site(&self) -> Option<Origin> {
        Origin::of_frame(self.origin.as_deref()?, self.url.as_deref()?)
    }

    /// A content script can open a port of any name, but only our own pages have our URL.
    pub fn is_own_page(&self) -> bool {
        self.url.as_ref().is_some_and(|url| url.starts_with(&runtime::url("")))
    }
}

/// A port that nobody listens to yet.
pub struct Port(JsValue);

impl Port {
    pub fn connect(name: &str) -> Result<Self> {
        api::invoke("runtime.connect", &[json!({ "name": name })]).map(Self)
    }

    pub fn connect_native(host: &str) -> Result<Self> {
        api::invoke("runtime.connectNative", &[json!(host)]).map(Self)
    }

    /// The argument of an `onConnect` event.
    pub fn from_event(port: JsValue) -> Self {
        Self(port)
    }

    pub fn name(&self) -> String {
        field(&self.0, "name").as_string().unwrap_or_default()
    }

    pub fn sender(&self) -> Sender {
        api::from_js(&field(&self.0, "sender")).unwrap_or_default()
    }

    pub fn close(&self) {
        drop(self.call("disconnect", &JsValue::UNDEFINED));
    }

    /// `on_batch` gets each whole batch, for [`batch::decode`]. `on_close` runs at most once, with
    /// the browser's reason, if the other end goes away or sends an oversized batch.
    pub fn listen(
        self,
        on_batch: impl Fn(String) + 'static,
        on_close: impl FnOnce(Option<String>) + 'static,
    ) -> Result<OpenPort> {
        let on_close = RefCell::new(Some(on_close));
        let closed = Rc::new(move |reason| {
            if let Some(on_close) = on_close.take() {
                on_close(reason);
            }
        });
        let joiner = RefCell::new(Joiner::default());
        let event = |name| field(&self.0, name).unchecked_into();
        let on_message = Listener::on(event("onMessage"), None, {
            let closed = closed.clone();
            move |piece, _, _| {
                let Some(piece) = piece.as_string() else {
                    return log::warn!("skipped a message that is not text");
                };
                let joined = joiner.borrow_mut().push(piece);
                match joined {
                    Ok(Some(batch)) => on_batch(batch),
                    Ok(None) => {}
                    Err(error) => closed(Some(error.to_string())),
                }
            }
        })?;
        let on_disconnect = Listener::on(event("onDisconnect"), None, move |port, _, _| {
            // Chrome gives the reason in `lastError`, Firefox on the port.
            let reasons = [api::lookup("runtime.lastError"), field(&port, "error")];
            closed(reasons.into_iter().find(JsValue::is_object).map(|error| Error::from(error).0));
        })?;
        Ok(OpenPort { port: self, _listeners: [on_message, on_disconnect] })
    }

    fn call(&self, method: &str, argument: &JsValue) -> Result<JsValue> {
        let method: js_sys::Function = field(&self.0, method).dyn_into()?;
        Ok(match argument.is_undefined() {
            true => method.call0(&self.0),
            false => method.call1(&self.0, argument),
        }?)
    }
}

/// An open port. Dropping it closes the port, without running its own `on_close`.
pub struct OpenPort {
    port: Port,
    _listeners: [Listener; 2],
}

impl OpenPort {
    /// Sends the messages as one batch. Fails if the port has closed.
    pub fn send<T: Serialize>(&self, messages: impl IntoIterator<Item = T>) -> Result<()> {
        for batch in batch::encode(messages) {
            for piece in batch::pieces(&batch, PIECE_IN_BROWSER) {
                self.port.call("postMessage", &JsValue::from_str(&piece))?;
            }
        }
        Ok(())
    }

    /// For a sender that will hear of a closed port through its event.
    pub fn post<T: Serialize>(&self, messages: impl IntoIterator<Item = T>) {
        if let Err(error) = self.send(messages) {
            log::debug!("a message was not sent: {error}");
        }
    }
}

impl Drop for OpenPort {
    fn drop(&mut self) {
        self.port.close();
    }
}
