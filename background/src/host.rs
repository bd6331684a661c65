//! The link to the native host. The host cannot reach a worker, so the worker keeps reconnecting.

use std::{cell::RefCell, mem};

use gloo_timers::callback::Timeout;
use js_sys::Date;
use tabmux_browser::{OpenPort, Port};
use tabmux_hub::{
    Asker, Client, Event, LinkId,
    host_link::{self, Restarts},
};
use tabmux_protocol::{
    Timestamp, VERSION, batch,
    host::{BrowserHello, FromHost, HOST_NAME, HostHello, PROTOCOL, ToHost},
    panel::{HostStatus, ToPanel},
    server::FromServers,
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    inbox::{self, Mail},
    panels, storage,
};

const GREETING_LIMIT_MS: u32 = 15_000;
const RETRY_MS: u32 = 1_000;

struct Host {
    link: LinkId,
    port: OpenPort,
    started: Timestamp,
    /// A large message during its rest, and what must not overtake it.
    resting: Vec<FromHost>,
}

#[derive(Default)]
struct State {
    host: Option<Host>,
    /// It is `Connected` once the host has greeted with our protocol.
    status: HostStatus,
    /// Waits for the greeting, or for the next attempt.
    timer: Option<Timeout>,
    restarts: Restarts,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn status() -> HostStatus {
    STATE.with_borrow(|state| state.status.clone())
}

pub fn is_connected() -> bool {
    STATE.with_borrow(|state| matches!(state.status, HostStatus::Connected { .. }))
}

fn set_status(status: HostStatus) {
    if status != self::status() {
        STATE.with_borrow_mut(|state| state.status = status.clone());
        panels::broadcast(ToPanel::Host(status));
    }
}

/// Does nothing if there is a link already.
pub fn connect() {
    if STATE.with_borrow(|state| state.host.is_some()) {
        return;
    }
    let link = inbox::new_link();
    let listen = |port: Port| port.listen(move |batch| receive(link, &batch), close);
    match Port::connect_native(HOST_NAME).and_then(listen) {
        Ok(port) => {
            let (version, profile_id) = (VERSION.into(), storage::profile_id());
            port.post([ToHost::Hello(BrowserHello { protocol: PROTOCOL, version, profile_id })]);
            let silent = || close(Some("It did not answer.".into()));
            STATE.with_borrow_mut(|state| {
                state.host = Some(Host { link, port, started: Date::now(), resting: Vec::new() });
                state.timer = Some(Timeout::new(GREETING_LIMIT_MS, silent));
            });
        }
        Err(error) => close(Some(error.0)),
    }
}

/// While Tabmux is in use, a missing host is looked for each second. Otherwise the worker may
/// sleep, and only its alarm looks.
pub fn keep_looking() {
    STATE.with_borrow_mut(|state| {
        if state.host.is_none() && state.timer.is_none() {
            state.timer = Some(Timeout::new(RETRY_MS, connect));
        }
    });
}

fn close(reason: Option<String>) {
    let was_connected = is_connected();
    let (host, _) = STATE.with_borrow_mut(|state| (state.host.take(), state.timer.take()));
    set_status(host_link::after_closing(reason.as_deref()));
    let Some(Host { link, started, .. }) = host.filter(|_| was_connected) else {
        return inbox::post(Mail::Wake);
    };
    inbox::post(Event::ClientLeft(Client::Host(link)));
    inbox::post(Mail::Servers(FromServers::Status(Default::default())));
    if STATE.with_borrow_mut(|state| state.restarts.is_immediate(Date::now() - started)) {
        // Not sooner, or the new host would get orders that were meant for the old one's servers.
        inbox::post(Mail::Afterwards(Box::new(connect)));
    }
}

pub fn send(messages: impl IntoIterator<Item = ToHost>) {
    send_if(|_| true, messages);
}

/// Sends nothing if that link has given way to another, where its ids mean something else.
pub fn send_on(link: LinkId, messages: impl IntoIterator<Item = ToHost>) {
    send_if(|host| host.link == link, messages);
}

fn send_if(is_meant: impl Fn(&Host) -> bool, messages: impl IntoIterator<Item = ToHost>) {
    STATE.with_borrow(|state| match state.host.as_ref().filter(|host| is_meant(host)) {
        Some(host) => host.port.post_in_threads(messages, ToHost::thread),
        None => log::debug!("a message was not sent: its host has gone"),
    });
}

/// `None` if that link has closed.
fn with_resting<T>(link: LinkId, act: impl FnOnce(&mut Vec<FromHost>) -> T) -> Option<T> {
    STATE.with_borrow_mut(|state| {
        state.host.as_mut().filter(|host| host.link == link).map(|host| act(&mut host.resting))
    })
}

fn receive(link: LinkId, batch: &str) {
    let rest = inbox::rest_after(batch);
    for message in
        batch::decode_or_refuse::<FromHost>(batch, |refusal| send_on(link, [refusal.into()]))
    {
        let follows =
            with_resting(link, |held| held.iter().any(|it| it.thread() == message.thread()));
        if rest.is_some() || follows == Some(true) {
            with_resting(link, |held| held.push(message));
        } else {
            hear(link, message);
        }
    }
    if let Some(rest) = rest {
        spawn_local(async move {
            rest.await;
            with_resting(link, mem::take).into_iter().flatten().for_each(|it| hear(link, it));
        });
    }
}

fn hear(link: LinkId, message: FromHost) {
    let client = Client::Host(link);
    match (message, is_connected()) {
        (FromHost::Hello(hello), false) => greet(link, &hello),
        (FromHost::Hello(_), true) | (_, false) => {
            log::warn!("skipped a message of the host that came out of turn");
        }
        (FromHost::Call(call), _) => inbox::post(Event::Call(client, call)),
        (FromHost::Cancel(id), _) => inbox::post(Event::Cancel(Asker { client, id })),
        (FromHost::Request { id, request }, _) => inbox::post(Mail::HostRequest(link, id, request)),
        (FromHost::Servers(message), _) => inbox::post(Mail::Servers(message)),
        (FromHost::Clients(clients), _) => {
            if let HostStatus::Connected { version, .. } = status() {
                set_status(HostStatus::Connected { version, clients });
            }
        }
    }
}

/// If the two cannot work together the link stays, so that `tabmux doctor` can tell.
fn greet(link: LinkId, hello: &HostHello) {
    STATE.with_borrow_mut(|state| state.timer = None);
    set_status(host_link::after_greeting(hello));
    if is_connected() {
        inbox::post(Event::HostJoined { link, trust_cli: hello.trust_cli });
    }
}
