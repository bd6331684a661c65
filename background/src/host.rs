//! The link to the native host. The host cannot reach a worker, so the worker keeps reconnecting.

use std::{
    cell::{Cell, RefCell},
    cmp::Ordering,
};

use gloo_timers::callback::Timeout;
use js_sys::Date;
use tabmux_browser::{Link, Port};
use tabmux_hub::{Asker, Client, Event, Ticket};
use tabmux_protocol::{
    Timestamp, VERSION, batch,
    host::{BrowserHello, FromHost, HOST_NAME, HostHello, PROTOCOL, ToHost},
    panel::{HostStatus, ToPanel},
};

use crate::{panels, requests, servers, storage, tabs, worker};

const GREETING_LIMIT_MS: u32 = 15_000;
const RETRY_MS: u32 = 1_000;
/// A host that keeps dying is started again at once this many times in a row, then only each
/// [`RETRY_MS`].
const QUICK_RESTARTS: u32 = 3;
const HEALTHY_AFTER_MS: f64 = 1_000.0;

struct Host {
    id: Ticket,
    link: Link,
    started: Timestamp,
    /// Once it has greeted with our protocol.
    hello: Option<HostHello>,
}

thread_local! {
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
    static STATUS: RefCell<HostStatus> = const { RefCell::new(HostStatus::Connecting) };
    /// Waits for the greeting, or for the next attempt.
    static TIMER: RefCell<Option<Timeout>> = const { RefCell::new(None) };
    static EARLY_DEATHS: Cell<u32> = const { Cell::new(0) };
}

pub fn status() -> HostStatus {
    STATUS.with_borrow(Clone::clone)
}

fn set_status(status: HostStatus) {
    if STATUS.replace(status.clone()) != status {
        panels::broadcast(ToPanel::Host(status));
    }
}

/// Does nothing if there is a link already.
pub fn connect() {
    if HOST.with_borrow(Option::is_some) {
        return;
    }
    let id = worker::ticket();
    let listen =
        |port: Port| port.listen(move |batch| receive(id, &batch), |reason| close(failure(reason)));
    match Port::connect_native(HOST_NAME).and_then(listen) {
        Ok(link) => {
            HOST.set(Some(Host { id, link, started: Date::now(), hello: None }));
            let silent = || close(failure(Some("It did not answer.".into())));
            TIMER.set(Some(Timeout::new(GREETING_LIMIT_MS, silent)));
            let hello = BrowserHello {
                protocol: PROTOCOL,
                version: VERSION.into(),
                profile_id: storage::profile_id(),
            };
            send([ToHost::Hello(hello)]);
        }
        Err(error) => close(failure(Some(error.0))),
    }
}

/// While Tabmux is in use, a missing host is looked for each second. Otherwise the worker may
/// sleep, and only its alarm looks.
pub fn keep_looking() {
    let is_idle = HOST.with_borrow(Option::is_none) && TIMER.with_borrow(Option::is_none);
    if is_idle && (tabs::any_watched() || panels::any_open()) {
        TIMER.set(Some(Timeout::new(RETRY_MS, connect)));
    }
}

fn close(status: HostStatus) {
    TIMER.take();
    let host = HOST.take();
    set_status(status);
    if let Some(Host { id, started, hello: Some(_), .. }) = host {
        worker::dispatch([Event::ClientLeft(Client::Host(id))]);
        requests::withdraw(|asker| asker.client == Client::Host(id));
        servers::forget_all();
        let died_early = Date::now() - started < HEALTHY_AFTER_MS;
        EARLY_DEATHS.set(if died_early { EARLY_DEATHS.get() + 1 } else { 0 });
        if EARLY_DEATHS.get() <= QUICK_RESTARTS {
            return connect();
        }
    }
    keep_looking();
}

/// Turns the browser's reason for closing the port into what the user should do.
fn failure(reason: Option<String>) -> HostStatus {
    let reason = reason.unwrap_or_else(|| "It exited.".into());
    let is_missing = ["not found", "forbidden", "No such native application"]
        .iter()
        .any(|text| reason.contains(text));
    let (reason, fix, command) = match is_missing {
        true => (
            "The native host is not installed for this browser.".into(),
            "MCP clients and local servers need it. Install it; the browser need not restart.",
            "tabmux install",
        ),
        false => {
            (format!("The native host stopped. {reason}"), "Find the broken link.", "tabmux doctor")
        }
    };
    HostStatus::Down { reason, fix: fix.into(), command: Some(command.into()) }
}

pub fn send(messages: impl IntoIterator<Item = ToHost>) {
    // A port that has closed says so through its own event.
    HOST.with_borrow(|host| drop(host.as_ref().map(|host| host.link.send(messages))));
}

/// Sends nothing if that link has given way to another, where its ids mean something else.
pub fn send_on(link: Ticket, messages: Vec<ToHost>) {
    if HOST.with_borrow(|host| host.as_ref().is_some_and(|host| host.id == link)) {
        send(messages);
    }
}

fn receive(link: Ticket, batch: &str) {
    let client = Client::Host(link);
    let mut events = Vec::new();
    for message in batch::decode(batch) {
        let trust_cli = HOST.with_borrow(|host| Some(host.as_ref()?.hello.as_ref()?.trust_cli));
        match (message, trust_cli) {
            (FromHost::Hello(hello), None) => {
                events.extend(greet(hello).then_some(Event::ClientJoined(client)))
            }
            (FromHost::Hello(_), Some(_)) | (_, None) => {}
            (FromHost::Call(call), _) => events.push(Event::Call(client, call)),
            (FromHost::Cancel(id), _) => {
                let cancelled = Asker { client, id };
                requests::withdraw(|asker| asker == cancelled);
                events.push(Event::Cancel(cancelled));
            }
            (FromHost::Request { id, request }, Some(trust_cli)) => {
                events.extend(requests::from_host(Asker { client, id }, request, trust_cli));
            }
            (FromHost::Clients(clients), _) => {
                if let HostStatus::Connected { version, .. } = status() {
                    set_status(HostStatus::Connected { version, clients });
                }
            }
            (FromHost::Servers(message), _) => servers::receive(message),
        }
    }
    worker::dispatch(events);
}

/// Whether the two can work together. If not, the link stays, so that `tabmux doctor` can tell.
fn greet(hello: HostHello) -> bool {
    TIMER.take();
    let (fix, command) = match hello.protocol.cmp(&PROTOCOL) {
        Ordering::Equal => {
            set_status(HostStatus::Connected {
                version: hello.version.clone(),
                clients: Vec::new(),
            });
            HOST.with_borrow_mut(|host| host.as_mut().map(|host| host.hello = Some(hello)));
            return true;
        }
        Ordering::Less => (
            "Update the tabmux program, register it again, and restart the browser.",
            Some("tabmux install".into()),
        ),
        Ordering::Greater => ("Update the extension.", None),
    };
    let reason =
        format!("The native host is version {} and the extension {VERSION}.", hello.version);
    set_status(HostStatus::Down { reason, fix: fix.into(), command });
    false
}
