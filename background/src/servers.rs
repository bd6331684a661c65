//! Makes a provider of each local server that the host is running.

use std::{cell::RefCell, collections::BTreeMap};

use tabmux_hub::{Event, Place};
use tabmux_protocol::{
    Origin, ServerKey,
    host::ToHost,
    panel::ToPanel,
    server::{FromServers, ServerState, ServersStatus, ToServers},
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    host, inbox, panels,
    providers::{self, Provider},
};

#[derive(Default)]
struct State {
    status: ServersStatus,
    running: BTreeMap<ServerKey, Provider>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn status() -> ServersStatus {
    STATE.with_borrow(|state| state.status.clone())
}

pub fn receive(message: FromServers) {
    STATE.with_borrow_mut(|state| match message {
        FromServers::Status(status) => state.follow(status),
        FromServers::Report { key, report } => match state.running.get(&key) {
            Some(provider) => provider.report(report),
            None => log::debug!("skipped a report of the server {key}, which is not running"),
        },
        FromServers::OpenSignIn { url } => spawn_local(async move {
            if let Err(error) = tabmux_browser::tabs::create(&url, true).await {
                log::error!("the sign-in page did not open: {error}");
            }
        }),
    });
}

pub fn tell(message: ToServers) -> Result<(), String> {
    if !host::is_connected() {
        return Err("The native host is not connected.".into());
    }
    host::send([ToHost::Servers(message)]);
    Ok(())
}

impl State {
    fn follow(&mut self, status: ServersStatus) {
        let running = || status.servers.iter().filter(|it| it.state == ServerState::Running);
        self.running.retain(|key, _| running().any(|server| server.key == *key));
        for server in running() {
            self.running.entry(server.key.clone()).or_insert_with_key(open);
        }
        inbox::post(Event::Servers(status.clone()));
        self.status = status.clone();
        panels::broadcast(ToPanel::Servers(status));
    }
}

fn open(key: &ServerKey) -> Provider {
    let key = key.clone();
    providers::open(Origin::of_server(&key), Place::Server, move |orders| {
        let message = |order| ToHost::Servers(ToServers::Order { key: key.clone(), order });
        host::send(orders.into_iter().map(message));
    })
}
