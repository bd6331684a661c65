//! The one WebSocket.

use std::cell::RefCell;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{CloseEvent, MessageEvent, WebSocket};

use crate::turn::Input;

use super::{feed, message_of};

const CLOSE_ABNORMAL: u16 = 1006;

thread_local! {
    static SOCKET: RefCell<Option<WebSocket>> = const { RefCell::new(None) };
    static LISTENER: Closure<dyn Fn(JsValue)> = Closure::new(on_event);
}

fn on_event(event: JsValue) {
    if let Some(close) = event.dyn_ref::<CloseEvent>() {
        feed(Input::SocketClosed { code: close.code(), reason: close.reason() });
    } else if let Some(message) = event.dyn_ref::<MessageEvent>() {
        feed(Input::SocketText(message.data().as_string().unwrap_or_default()));
    } else {
        feed(Input::SocketOpened);
    }
}

fn set_listener(socket: &WebSocket, listener: Option<&Function>) {
    socket.set_onopen(listener);
    socket.set_onmessage(listener);
    socket.set_onclose(listener);
}

pub fn open(url: &str) {
    close();
    match WebSocket::new(url) {
        Ok(socket) => {
            LISTENER
                .with(|listener| set_listener(&socket, Some(listener.as_ref().unchecked_ref())));
            SOCKET.set(Some(socket));
        }
        Err(thrown) => spawn_local(async move {
            feed(Input::SocketClosed { code: CLOSE_ABNORMAL, reason: message_of(&thrown) });
        }),
    }
}

pub fn send(text: &str) {
    // If it has closed, its event is on the way.
    SOCKET.with_borrow(|socket| socket.as_ref().map(|socket| socket.send_with_str(text)));
}

pub fn close() {
    if let Some(socket) = SOCKET.take() {
        set_listener(&socket, None);
        socket.close().ok();
    }
}
