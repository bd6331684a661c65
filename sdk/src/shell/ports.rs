//! The tabs' ports, and the ports on which their requests await answers.

use std::cell::RefCell;

use js_sys::JSON;
use serde_json::Value;
use tabmux_protocol::{Json, VERSION};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

use crate::{
    messages::FromPage,
    turn::{Input, PortId, Ticket, reply},
};

use super::{feed, field};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "locks"], js_name = request)]
    fn request_lock(name: &str, granted: &JsValue);
}

struct Tab {
    id: PortId,
    port: MessagePort,
    _listener: Closure<dyn Fn(MessageEvent)>,
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.port.set_onmessage(None);
    }
}

#[derive(Default)]
struct Ports {
    tabs: Vec<Tab>,
    askers: Vec<(Ticket, MessagePort)>,
    last_id: u32,
}

impl Ports {
    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }
}

thread_local! {
    static PORTS: RefCell<Ports> = RefCell::default();
}

#[wasm_bindgen]
pub fn version() -> String {
    VERSION.into()
}

/// Serves a tab on this port.
#[wasm_bindgen]
pub fn accept(port: MessagePort) {
    PORTS.with_borrow_mut(|ports| {
        let (id, own) = (ports.next_id(), port.clone());
        let listener = Closure::<dyn Fn(_)>::new(move |event| receive(id, &own, &event));
        port.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        ports.tabs.push(Tab { id, port, _listener: listener });
    });
}

/// A message that brings no port of its own is answered on the tab's.
fn receive(id: PortId, tab: &MessagePort, event: &MessageEvent) {
    let asker = event.ports().get(0).dyn_into().unwrap_or_else(|_| tab.clone());
    let ticket = PORTS.with_borrow_mut(|ports| {
        let ticket = Ticket { port: id, serial: ports.next_id() };
        ports.askers.push((ticket, asker));
        ticket
    });
    let data = event.data();
    let kind = field(&data, "type").as_string().unwrap_or_default();
    let text = JSON::stringify(&data).ok().and_then(|text| text.as_string());
    match FromPage::parse(&kind, &text.unwrap_or_default()) {
        Ok(message) => feed(Input::Page(ticket, message)),
        Err(error) => answer(ticket, &reply(Err(error))),
    }
}

pub fn answer(ticket: Ticket, reply: &Value) {
    answer_with(ticket, &Json::of(reply));
}

pub fn answer_with(ticket: Ticket, reply: &Json) {
    PORTS.with_borrow_mut(|ports| {
        if let Some(index) = ports.askers.iter().position(|(own, _)| *own == ticket) {
            post(&ports.askers.swap_remove(index).1, reply);
        }
    });
}

pub fn tell(id: PortId, message: &Value) {
    PORTS.with_borrow(|ports| {
        if let Some(tab) = ports.tabs.iter().find(|tab| tab.id == id) {
            post(&tab.port, &Json::of(message));
        }
    });
}

pub fn watch(id: PortId, lock: &str) {
    let gone = Closure::once_into_js(move |_lock: JsValue| {
        feed(Input::TabGone(id));
        PORTS.with_borrow_mut(|ports| ports.tabs.retain(|tab| tab.id != id));
    });
    request_lock(lock, &gone);
}

fn post(port: &MessagePort, message: &Json) {
    // Plain JSON can always be parsed and cloned.
    JSON::parse(message.text()).and_then(|message| port.post_message(&message)).ok();
}
