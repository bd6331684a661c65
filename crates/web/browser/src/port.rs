//! Ports that carry batches of messages.

use std::{cell::RefCell, rc::Rc};

use gloo_timers::future::TimeoutFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tabmux_protocol::{
    Origin,
    batch::{Joiner, PIECE_IN_BROWSER},
    lanes::{Lanes, Thread},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::{
    api::{self, Error, Listener, Result, field},
    runtime,
    tabs::Tab,
};

/// Making a large message has held others up. They go ahead before it begins.
const HEAD_START_MS_A_MB: u32 = 3;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Object)]
    type RawPort;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post_message(port: &RawPort, text: &str) -> std::result::Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn disconnect(port: &RawPort) -> std::result::Result<(), JsValue>;
}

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
        let (origin, url) = (self.origin.as_deref()?, self.url.as_deref()?);
        // Firefox calls a file's origin opaque. Only a frame in a page can be so through a sandbox.
        let is_file = origin == "null" && self.frame_id == Some(0) && url.starts_with("file:");
        Origin::of_frame(if is_file { "file://" } else { origin }, url)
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
        drop(self.0.unchecked_ref::<RawPort>().disconnect());
    }

    /// `on_batch` gets each whole batch, for [`tabmux_protocol::batch::decode`]. `on_close` runs at most once, with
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
        let outlet =
            Rc::new(Outlet { port: self, lanes: RefCell::new(Lanes::new(PIECE_IN_BROWSER)) });
        Ok(OpenPort { outlet, _listeners: [on_message, on_disconnect] })
    }
}

struct Outlet {
    port: Port,
    lanes: RefCell<Lanes>,
}

impl Outlet {
    fn write(&self, piece: &str) -> Result<()> {
        Ok(self.port.0.unchecked_ref::<RawPort>().post_message(piece)?)
    }

    /// Gives whether more remain.
    fn write_slow_piece(&self) -> bool {
        let piece = self.lanes.borrow_mut().next_piece();
        if let Some(Err(error)) = piece.map(|piece| self.write(&piece)) {
            log::debug!("a piece of a message was not sent: {error}");
        }
        !self.lanes.borrow().is_idle()
    }
}

/// An open port. Dropping it closes the port, without running its own `on_close`.
pub struct OpenPort {
    outlet: Rc<Outlet>,
    _listeners: [Listener; 2],
}

impl OpenPort {
    /// The messages arrive in order. Fails if the port has closed.
    pub fn send<T: Serialize>(&self, messages: impl IntoIterator<Item = T>) -> Result<()> {
        self.send_in_threads(messages, |_| Some(Thread::Rest))
    }

    /// For a sender that will hear of a closed port through its event.
    pub fn post<T: Serialize>(&self, messages: impl IntoIterator<Item = T>) {
        self.post_in_threads(messages, |_| Some(Thread::Rest));
    }

    pub fn post_in_threads<T: Serialize>(
        &self,
        messages: impl IntoIterator<Item = T>,
        thread_of: impl Fn(&T) -> Option<Thread>,
    ) {
        if let Err(error) = self.send_in_threads(messages, thread_of) {
            log::debug!("a message was not sent: {error}");
        }
    }

    fn send_in_threads<T: Serialize>(
        &self,
        messages: impl IntoIterator<Item = T>,
        thread_of: impl Fn(&T) -> Option<Thread>,
    ) -> Result<()> {
        let outlet = &self.outlet;
        let was_idle = outlet.lanes.borrow().is_idle();
        let at_once = outlet.lanes.borrow_mut().admit(messages, thread_of);
        if was_idle && !outlet.lanes.borrow().is_idle() {
            spawn_local(trickle(outlet.clone()));
        }
        at_once.iter().try_for_each(|piece| outlet.write(piece))
    }
}

/// One piece a task, so that other events get their turns.
async fn trickle(outlet: Rc<Outlet>) {
    let megabytes = outlet.lanes.borrow().waiting_bytes() >> 20;
    TimeoutFuture::new(megabytes as u32 * HEAD_START_MS_A_MB).await;
    while outlet.write_slow_piece() {
        TimeoutFuture::new(0).await;
    }
}

impl Drop for OpenPort {
    fn drop(&mut self) {
        while self.outlet.write_slow_piece() {}
        self.outlet.port.close();
    }
}
