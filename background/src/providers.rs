//! Gives each source of tools a handle on the hub.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use tabmux_browser::Sender;
use tabmux_hub::{Event, Place, ProviderId};
use tabmux_protocol::{
    Origin,
    provider::{Order, Report},
};

use crate::{inbox, tabs};

type OrderHandler = Rc<dyn Fn(Vec<Order>)>;

thread_local! {
    static HANDLERS: RefCell<BTreeMap<ProviderId, OrderHandler>> = RefCell::default();
}

/// Dropping it closes the provider.
pub struct Provider(ProviderId);

impl Provider {
    pub fn report(&self, report: Report) {
        inbox::post(Event::Report(self.0, report));
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        drop(HANDLERS.with_borrow_mut(|handlers| handlers.remove(&self.0)));
        inbox::post(Event::ProviderClosed(self.0));
    }
}

pub fn open_frame(sender: &Sender, on_orders: impl Fn(Vec<Order>) + 'static) -> Option<Provider> {
    let tab = sender.tab.clone().filter(|tab| !tab.incognito)?;
    let place = Place::Frame {
        tab: tabs::info(tab),
        top: sender.frame_id == Some(0),
        document: sender.document_id.clone(),
    };
    Some(open(sender.site()?, place, on_orders))
}

pub fn open(origin: Origin, place: Place, on_orders: impl Fn(Vec<Order>) + 'static) -> Provider {
    let id = ProviderId::Connected(inbox::new_link());
    HANDLERS.with_borrow_mut(|handlers| handlers.insert(id, Rc::new(on_orders)));
    inbox::post(Event::ProviderOpened { id, origin, place });
    Provider(id)
}

pub fn deliver(id: ProviderId, orders: Vec<Order>) {
    match HANDLERS.with_borrow(|handlers| handlers.get(&id).cloned()) {
        Some(handler) => handler(orders),
        None => log::debug!("an order was not sent: its page or server has gone"),
    }
}
