//! Joins the machine to the browser. It decides nothing.

mod http;
mod ports;
mod socket;
mod store;

use std::cell::{Cell, RefCell};

use js_sys::{Date, Math, Reflect};
use tabmux_protocol::Timestamp;
use wasm_bindgen::prelude::*;

use crate::{
    machine::Machine,
    turn::{Effect, Input},
};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Closure<dyn Fn()>, milliseconds: f64) -> u32;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: u32);
}

thread_local! {
    static MACHINE: RefCell<Machine> = RefCell::default();
    static TIMER: Cell<Option<(Timestamp, u32)>> = const { Cell::new(None) };
    static TICK: Closure<dyn Fn()> = Closure::new(|| {
        TIMER.take();
        feed(Input::Tick);
    });
}

fn feed(input: Input) {
    let effects =
        MACHINE.with_borrow_mut(|machine| machine.handle(Date::now(), Math::random(), input));
    effects.into_iter().for_each(perform);
    if let Some(deadline) = MACHINE.with_borrow(Machine::deadline) {
        wake_by(deadline);
    }
}

/// None of these feeds the machine before it returns.
fn perform(effect: Effect) {
    match effect {
        Effect::Answer(ticket, reply) => ports::answer(ticket, &reply),
        Effect::Tell(port, message) => ports::tell(port, &message),
        Effect::Watch(port, lock) => ports::watch(port, &lock),
        Effect::OpenSocket(url) => socket::open(&url),
        Effect::Send(text) => socket::send(&text),
        Effect::CloseSocket => socket::close(),
        Effect::Retain(retention) => store::retain(retention),
        Effect::Store(ticket, owner, job) => store::run(ticket, owner, job),
        Effect::Search(call, owner, filter) => store::search(call, owner, filter),
        Effect::SignedIn(owner) => store::signed_in(owner),
        Effect::Fetch(exchange, request) => http::start(exchange, request),
        Effect::Abort(exchange) => http::abort(exchange),
    }
}

/// A tick that comes early does no harm, so an earlier timer stays.
fn wake_by(deadline: Timestamp) {
    match TIMER.get() {
        Some((earlier, _)) if earlier <= deadline => return,
        Some((_, timer)) => clear_timeout(timer),
        None => {}
    }
    let timer = TICK.with(|tick| set_timeout(tick, (deadline - Date::now()).ceil()));
    TIMER.set(Some((deadline, timer)));
}

fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn message_of(thrown: &JsValue) -> String {
    field(thrown, "message").as_string().unwrap_or_default()
}
