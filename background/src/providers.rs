//! Gives each source of tools a handle on the hub.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use tabmux_browser::Sender;
use tabmux_hub::{Event, Place, ProviderId};
use tabmux_protocol::{
    origin::site_of_url,
    provider::{Order, Report},
};

use crate::{host, tabs, worker};

type OrderHandler = Rc<dyn Fn(Vec<Order>)>;

thread_local! {
    static HANDLERS: RefCell<BTreeMap<ProviderId, OrderHandler>> = RefCell::default();
}

/// Dropping it closes the provider.
///
/// Reporting and dropping both run the hub, which may call any provider's `on_orders` before they
/// return: hold no borrow that those need.
pub struct Provider(ProviderId);

impl Provider {
    pub fn report(&self, reports: Vec<Report>) {
        worker::dispatch(reports.into_iter().map(|report| Event::Report(self.0, report)));
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        let handler = HANDLERS.with_borrow_mut(|handlers| handlers.remove(&self.0));
        drop(handler);
        worker::dispatch([Event::ProviderClosed(self.0)]);
    }
}

/// The site of a frame, from the browser's record of it. An opaque origin has none.
pub fn site_of(sender: &Sender) -> Option<String> {
    let url = sender.url.as_deref()?;
    match sender.origin.as_deref()? {
        "file://" => site_of_url(url).filter(|site| site.starts_with("file:")),
        origin => site_of_url(origin),
    }
}

pub fn open_frame(sender: &Sender, on_orders: impl Fn(Vec<Order>) + 'static) -> Option<Provider> {
    let tab = sender.tab.clone().filter(|tab| !tab.incognito)?;
    let place = Place::Frame {
        tab: tabs::info(tab),
        top: sender.frame_id == Some(0),
        document: sender.document_id.clone(),
    };
    let provider = open(site_of(sender)?, place, on_orders);
    host::keep_looking();
    Some(provider)
}

/// For tools that the extension itself offers on a site's behalf.
pub fn open_site(origin: impl Into<String>, on_orders: impl Fn(Vec<Order>) + 'static) -> Provider {
    open(origin.into(), Place::Extension, on_orders)
}

pub fn open(origin: String, place: Place, on_orders: impl Fn(Vec<Order>) + 'static) -> Provider {
    let id = worker::ticket();
    HANDLERS.with_borrow_mut(|handlers| handlers.insert(id, Rc::new(on_orders)));
    worker::dispatch([Event::ProviderOpened { id, origin, place }]);
    Provider(id)
}

pub fn deliver(id: ProviderId, orders: Vec<Order>) {
    if let Some(handler) = HANDLERS.with_borrow(|handlers| handlers.get(&id).cloned()) {
        handler(orders);
    }
}
