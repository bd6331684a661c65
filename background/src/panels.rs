//! The ports of the extension's own pages.

use std::{cell::RefCell, collections::BTreeMap};

use tabmux_browser::{Link, Port, damage, runtime};
use tabmux_hub::{Asker, Client, Event, Ticket};
use tabmux_protocol::{
    batch,
    panel::{FromPanel, ToPanel},
};
use wasm_bindgen_futures::spawn_local;

use crate::{ask_window, host, requests, scripts, servers, worker};

struct Panel {
    link: Link,
    is_tab: bool,
    is_hidden: bool,
}

impl Panel {
    /// Whether the user can see a question in it. Tools often bring other tabs to the front.
    fn in_view(&self) -> bool {
        !self.is_tab && !self.is_hidden
    }
}

thread_local! {
    static PANELS: RefCell<BTreeMap<Ticket, Panel>> = RefCell::default();
}

pub fn accept(port: Port) {
    let sender = port.sender();
    // A content script can open a port of any name.
    if !sender.url.is_some_and(|url| url.starts_with(&runtime::url(""))) {
        return port.close();
    }
    let id = worker::ticket();
    let Ok(link) = port.listen(move |batch| receive(id, &batch), move |_| close(id)) else {
        return;
    };
    let panel = Panel { link, is_tab: sender.tab.is_some(), is_hidden: false };
    PANELS.with_borrow_mut(|panels| panels.insert(id, panel));
    worker::dispatch([Event::ClientJoined(Client::Panel(id))]);
    send(
        id,
        [
            ToPanel::Host(host::status()),
            ToPanel::Servers(servers::status()),
            ToPanel::Scripts(scripts::view()),
            ToPanel::Damage(damage::all()),
        ],
    );
    host::connect();
}

fn receive(link: Ticket, batch: &str) {
    let client = Client::Panel(link);
    worker::dispatch(batch::decode(batch).into_iter().filter_map(|message| match message {
        FromPanel::Call(call) => Some(Event::Call(client, call)),
        FromPanel::Cancel(id) => Some(Event::Cancel(Asker { client, id })),
        FromPanel::Request { id, request } => requests::from_panel(link, id, request),
        FromPanel::Hidden(is_hidden) => {
            set_hidden(link, is_hidden);
            None
        }
    }));
}

fn set_hidden(id: Ticket, is_hidden: bool) {
    PANELS.with_borrow_mut(|panels| panels.get_mut(&id).map(|panel| panel.is_hidden = is_hidden));
    if is_hidden {
        ask_window::open_if_needed();
    }
}

fn close(id: Ticket) {
    let closed = PANELS.with_borrow_mut(|panels| panels.remove(&id));
    worker::dispatch([Event::ClientLeft(Client::Panel(id))]);
    if closed.is_some_and(|panel| panel.in_view()) {
        ask_window::open_if_needed();
    }
}

pub fn send(id: Ticket, messages: impl IntoIterator<Item = ToPanel>) {
    let sent = PANELS.with_borrow(|panels| panels.get(&id).map(|panel| panel.link.send(messages)));
    // A port that closed while the worker was loading has no event to say so.
    if let Some(Err(_)) = sent {
        spawn_local(async move { close(id) });
    }
}

pub fn broadcast(message: ToPanel) {
    PANELS
        .with_borrow(|panels| panels.values().for_each(|panel| drop(panel.link.send([&message]))));
}

pub fn any_open() -> bool {
    PANELS.with_borrow(|panels| !panels.is_empty())
}

pub fn any_in_view() -> bool {
    PANELS.with_borrow(|panels| panels.values().any(|panel| panel.in_view()))
}
