//! The ports on which the chat's model acts.

use tabmux_browser::Port;
use tabmux_hub::{Asker, Client, Event, LinkId};
use tabmux_protocol::chat::{FromChat, ToChat};

use crate::{
    inbox,
    own_pages::{OwnPages, Ports},
};

thread_local! {
    static PORTS: Ports = Ports::default();
}

const CHATS: OwnPages = OwnPages { ports: &PORTS, client: Client::Chat };

pub fn accept(port: Port) {
    if let Some(link) = CHATS.accept(port, hear) {
        inbox::post(Event::ChatJoined(link));
    }
}

fn hear(link: LinkId, message: FromChat) {
    let client = Client::Chat(link);
    inbox::post(match message {
        FromChat::Call(call) => Event::Call(client, *call),
        FromChat::Cancel(id) => Event::Cancel(Asker { client, id }),
    });
}

pub fn send(link: LinkId, messages: Vec<ToChat>) {
    CHATS.send(link, messages);
}
