//! The ports on which the user acts.

use tabmux_browser::Port;
use tabmux_hub::{Asker, Client, Event, LinkId};
use tabmux_protocol::panel::{FromPanel, ToPanel};

use crate::{
    inbox::{self, Mail},
    own_pages::{OwnPages, Ports},
};

thread_local! {
    static PORTS: Ports = Ports::default();
}

const PANELS: OwnPages = OwnPages { ports: &PORTS, client: Client::Panel };

pub fn accept(port: Port) {
    let is_tab = port.sender().tab.is_some();
    if let Some(link) = PANELS.accept(port, hear) {
        inbox::post(Event::PanelJoined { link, is_tab });
    }
}

fn hear(link: LinkId, message: FromPanel) {
    let client = Client::Panel(link);
    inbox::post(match message {
        FromPanel::Call(call) => Event::Call(client, call).into(),
        FromPanel::Cancel(id) => Event::Cancel(Asker { client, id }).into(),
        FromPanel::Hidden(is_hidden) => Event::PanelHidden(link, is_hidden).into(),
        FromPanel::Request { id, request } => Mail::PanelRequest(link, id, request),
    });
}

pub fn send(link: LinkId, messages: impl IntoIterator<Item = ToPanel>) {
    PANELS.send(link, messages);
}

pub fn broadcast(message: ToPanel) {
    PORTS.with_borrow(|ports| ports.values().for_each(|port| port.post([&message])));
}

pub fn any_open() -> bool {
    PORTS.with_borrow(|ports| !ports.is_empty())
}
