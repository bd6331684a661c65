//! Joins one port to one provider, for as long as the port is open.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use gloo_timers::future::TimeoutFuture;
use js_sys::Date;
use tabmux_browser::{OpenPort, Port};
use tabmux_content::Frame;
use tabmux_protocol::{
    Timestamp,
    page::{Signal, ToFrame},
    provider::Report,
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    inbox::{self, Mail},
    providers::{self, Provider},
};

/// [`Signal::Sync`] as a batch.
const SYNC: &str = r#"["sync"]"#;
/// A frame that has kept the worker busy for longer than this since its last sync waits as long
/// again for the answer. That leaves the other frames at least half of the worker's time.
const FAIR_SHARE_MS: f64 = 50.0;

struct Connection {
    link: OpenPort,
    provider: OnceCell<Provider>,
    frame: RefCell<Frame>,
    busy_ms: Rc<Cell<f64>>,
    /// During a rest, the batches that have come meanwhile.
    held: RefCell<Option<VecDeque<String>>>,
}

/// Holds a connection until it closes. The port's own listeners keep the slot alive.
#[derive(Clone, Default)]
struct Slot(Rc<RefCell<Option<Rc<Connection>>>>);

impl Slot {
    fn get(&self) -> Option<Rc<Connection>> {
        self.0.borrow().clone()
    }

    fn close(&self) {
        drop(self.0.take());
    }
}

/// A port named [`tabmux_protocol::page::PORT_NAME`].
pub fn accept(port: Port) {
    open(port, Frame::default());
}

/// Dropping it closes the port, and so takes the script's tools away.
pub struct UserscriptPort(Slot);

impl UserscriptPort {
    pub fn is_open(&self) -> bool {
        self.0.get().is_some()
    }
}

impl Drop for UserscriptPort {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// A port that `serveTools` opened in the world of the named userscript.
pub fn accept_userscript(port: Port, name: String) -> UserscriptPort {
    UserscriptPort(open(port, Frame::of_userscript(name)))
}

fn open(port: Port, frame: Frame) -> Slot {
    let sender = port.sender();
    let slot = Slot::default();
    let (receiving, closing, ordering) = (slot.clone(), slot.clone(), slot.clone());
    let on_batch = move |batch| {
        if let Some(connection) = receiving.get() {
            receive(&connection, batch);
        }
    };
    let Ok(link) = port.listen(on_batch, move |_| closing.close()) else { return slot };
    // The frame may have gone while the worker was starting, and then no event says so.
    if link.send([Signal::Hello]).is_err() {
        return slot;
    }
    let (provider, frame, busy_ms) = (OnceCell::new(), RefCell::new(frame), Rc::default());
    let connection =
        Rc::new(Connection { link, provider, frame, busy_ms, held: RefCell::default() });
    slot.0.replace(Some(connection.clone()));
    let on_orders = move |orders: Vec<_>| {
        if let Some(connection) = ordering.get() {
            connection.link.post(orders.into_iter().map(ToFrame::Order));
        }
    };
    match providers::open_frame(&sender, on_orders) {
        Some(provider) => drop(connection.provider.set(provider)),
        None => {
            connection.link.post([Signal::Refused]);
            slot.close();
        }
    }
    slot
}

fn receive(connection: &Rc<Connection>, batch: String) {
    if let Some(held) = connection.held.borrow_mut().as_mut() {
        return held.push_back(batch);
    }
    if batch == SYNC {
        return answer_sync(connection);
    }
    let (started, rest) = (Date::now(), inbox::rest_after(&batch));
    let step = connection.frame.borrow_mut().receive(batch);
    connection.link.post(step.to_frame);
    let Some(rest) = rest else { return report(connection, step.to_hub, started) };
    connection.held.replace(Some(VecDeque::new()));
    // Holding the connection keeps the news of its end behind what it has said.
    let connection = connection.clone();
    spawn_local(async move {
        rest.await;
        report(&connection, step.to_hub, started);
        connection.held.take().into_iter().flatten().for_each(|batch| receive(&connection, batch));
    });
}

fn report(connection: &Connection, reports: Vec<Report>, started: Timestamp) {
    if let Some(provider) = connection.provider.get() {
        reports.into_iter().for_each(|report| provider.report(report));
    }
    let busy_ms = connection.busy_ms.clone();
    let charge = move || busy_ms.update(|busy| busy + Date::now() - started);
    inbox::post(Mail::Afterwards(Box::new(charge)));
}

fn answer_sync(connection: &Rc<Connection>) {
    let (busy_ms, connection) = (connection.busy_ms.take(), Rc::downgrade(connection));
    let answer =
        move || connection.upgrade().into_iter().for_each(|open| open.link.post([Signal::Sync]));
    if busy_ms > FAIR_SHARE_MS {
        spawn_local(async move {
            TimeoutFuture::new(busy_ms as u32).await;
            answer();
        });
    } else {
        answer();
    }
}
