//! Makes a provider of each local server that the host is running.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use tabmux_hub::{Event, Place};
use tabmux_protocol::{
    catalog::server_origin,
    host::ToHost,
    panel::ToPanel,
    server::{FromServers, ServerState, ServersStatus, ToServers},
};

use crate::{
    host, panels,
    providers::{self, Provider},
    worker,
};

thread_local! {
    static STATUS: RefCell<ServersStatus> = RefCell::default();
    static RUNNING: RefCell<BTreeMap<String, Rc<Provider>>> = RefCell::default();
}

pub fn status() -> ServersStatus {
    STATUS.with_borrow(Clone::clone)
}

pub fn receive(message: FromServers) {
    match message {
        FromServers::Status(status) => set_status(status),
        FromServers::Report { key, report } => {
            if let Some(provider) = RUNNING.with_borrow(|running| running.get(&key).cloned()) {
                provider.report(vec![report]);
            }
        }
    }
}

pub fn forget_all() {
    set_status(ServersStatus::default());
}

fn set_status(status: ServersStatus) {
    let mut previous = RUNNING.take();
    let mut running = BTreeMap::new();
    for server in status.servers.iter().filter(|server| server.state == ServerState::Running) {
        let provider =
            previous.remove(&server.key).unwrap_or_else(|| Rc::new(open(server.key.clone())));
        worker::dispatch([Event::ServerShared {
            origin: server_origin(&server.key),
            shared: server.shared,
        }]);
        running.insert(server.key.clone(), provider);
    }
    RUNNING.set(running);
    STATUS.set(status.clone());
    panels::broadcast(ToPanel::Servers(status));
}

fn open(key: String) -> Provider {
    providers::open(server_origin(&key), Place::Server, move |orders| {
        let message = |order| ToHost::Servers(ToServers::Order { key: key.clone(), order });
        host::send(orders.into_iter().map(message));
    })
}
