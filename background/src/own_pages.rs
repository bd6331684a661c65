//! The ports of one kind that the extension's own pages have opened.

use std::{cell::RefCell, collections::BTreeMap, thread::LocalKey};

use serde::{Serialize, de::DeserializeOwned};
use tabmux_browser::{OpenPort, Port};
use tabmux_hub::{Client, Event, LinkId};
use tabmux_protocol::batch;

use crate::inbox;

pub type Ports = RefCell<BTreeMap<LinkId, OpenPort>>;

#[derive(Clone, Copy)]
pub struct OwnPages {
    pub ports: &'static LocalKey<Ports>,
    pub client: fn(LinkId) -> Client,
}

impl OwnPages {
    pub fn accept<T: DeserializeOwned + 'static>(
        self,
        port: Port,
        hear: fn(LinkId, T),
    ) -> Option<LinkId> {
        if !port.sender().is_own_page() {
            log::warn!("closed a {} port that a web page opened", port.name());
            port.close();
            return None;
        }
        let link = inbox::new_link();
        let receive = move |text: String| {
            let messages = batch::decode_or_refuse(&text, |refusal| self.send(link, [refusal]));
            messages.into_iter().for_each(|message| hear(link, message));
        };
        let port = port.listen(receive, move |_| self.close(link)).ok()?;
        self.ports.with_borrow_mut(|ports| ports.insert(link, port));
        Some(link)
    }

    pub fn send<T: Serialize>(self, link: LinkId, messages: impl IntoIterator<Item = T>) {
        match self.ports.with_borrow(|ports| ports.get(&link).map(|port| port.send(messages))) {
            Some(Ok(())) => {}
            // A port that closed while the worker was loading has no event to say so.
            Some(Err(_)) => self.close(link),
            None => log::debug!("a message was not sent: its page has closed"),
        }
    }

    fn close(self, link: LinkId) {
        drop(self.ports.with_borrow_mut(|ports| ports.remove(&link)));
        inbox::post(Event::ClientLeft((self.client)(link)));
    }
}
