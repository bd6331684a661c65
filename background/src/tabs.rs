//! Tells the hub what its tabs do, and does to them what it asks.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{
    Listener, network, scripting,
    tabs::{self, Tab, TabEvent},
};
use tabmux_hub::{Event, TabInfo, Ticket};
use tabmux_protocol::{log::NetworkRequest, panel::TabId, provider::CallId};
use wasm_bindgen_futures::spawn_local;

use crate::{report_error, worker};

const THAW_CHECKS: u32 = 40;
const THAW_CHECK_MS: u32 = 25;

/// Every listener wakes the worker, so there are none while no tab has tools.
#[derive(Default)]
struct Watch {
    tab_events: Vec<Listener>,
    /// Each list is empty without the optional `webRequest` permission.
    requests: BTreeMap<TabId, Vec<Listener>>,
}

thread_local! {
    static WATCH: RefCell<Watch> = RefCell::default();
    static ACTIVATIONS: Cell<u64> = const { Cell::new(0) };
    static THAWING: Rc<Mutex<()>> = Rc::default();
}

pub fn info(tab: Tab) -> TabInfo {
    TabInfo {
        id: tab.id,
        loading: tab.is_loading(),
        container: tab.container(),
        url: tab.url.unwrap_or_default(),
        title: tab.title.unwrap_or_default(),
        discarded: tab.discarded,
        frozen: tab.frozen,
        active: tab.active,
        last_accessed: tab.last_accessed,
    }
}

pub fn any_watched() -> bool {
    WATCH.with_borrow(|watch| !watch.requests.is_empty())
}

pub fn watch_as_needed() {
    let wanted: Vec<TabId> = worker::with_hub(|hub| hub.watched_tabs().collect());
    WATCH.with_borrow_mut(|watch| {
        if watch.requests.keys().eq(&wanted) {
            return;
        }
        watch.requests.retain(|tab, _| wanted.contains(tab));
        for tab in &wanted {
            watch
                .requests
                .entry(*tab)
                .or_insert_with(|| network::watch(*tab, on_request).unwrap_or_default());
        }
        if wanted.is_empty() {
            watch.tab_events.clear();
        } else if watch.tab_events.is_empty() {
            watch.tab_events = tabs::watch(on_event).unwrap_or_default();
        }
    });
}

/// After the user has granted a permission.
pub fn watch_afresh() {
    WATCH.take();
    watch_as_needed();
}

fn on_event(event: TabEvent) {
    worker::dispatch([match event {
        TabEvent::Updated(tab) => Event::TabUpdated(info(tab)),
        TabEvent::Activated(tab) => {
            ACTIVATIONS.set(ACTIVATIONS.get() + 1);
            Event::TabFocused(tab)
        }
        TabEvent::Removed(tab) => Event::TabClosed(tab),
        TabEvent::Replaced { old, new } => Event::TabReplaced { old, new },
        TabEvent::WindowFocused(window) => return spawn_local(focus_active_tab(window)),
    }]);
}

async fn focus_active_tab(window: i32) {
    let activations = ACTIVATIONS.get();
    // The id is negative when the focus leaves the browser. A tab that was activated while the
    // question was out is the later news.
    if let (0.., Ok(Some(tab))) = (window, tabs::active(Some(window)).await)
        && activations == ACTIVATIONS.get()
    {
        worker::dispatch([Event::TabFocused(tab.id)]);
    }
}

fn on_request(request: network::Request) {
    let network::Request { request_id: key, tab_id: tab, method, url, status_code, error } =
        request;
    let status = error.or(status_code.map(|code| code.to_string()));
    worker::dispatch([Event::Network {
        tab,
        key,
        request: NetworkRequest { method, url, status },
    }]);
}

pub async fn inspect(tab: TabId, revision: u64) {
    let inspected = |found| Event::TabInspected { info: info(found), revision };
    worker::dispatch([tabs::get(tab).await.map_or(Event::TabClosed(tab), inspected)]);
}

pub async fn check_arrival(call: CallId, tab: TabId) {
    worker::dispatch([Event::ArrivalChecked { call, has_page: scripting::has_page(tab).await }]);
}

pub async fn open(ticket: Ticket, url: String, container: Option<String>) {
    let opened = tabs::create_behind(&url, container.as_deref()).await;
    worker::dispatch([Event::TabOpened(ticket, opened.map(info).map_err(String::from))]);
}

/// It fails only if the tab has gone already.
pub async fn close(tab: TabId) {
    tabs::remove(tab).await.unwrap_or_default();
}

pub async fn reload(tab: TabId) {
    tabs::reload(tab)
        .await
        .unwrap_or_else(|error| report_error("to reload a discarded tab", error));
}

/// Only being shown thaws a tab, so it is shown for a moment.
pub async fn thaw(tab: TabId) {
    // One at a time, or the focus would be given back to another tab that was being thawed.
    let turn = THAWING.with(Rc::clone);
    let _turn = turn.lock().await;
    let show_briefly = async {
        let in_front = tabs::active(Some(tabs::get(tab).await?.window_id)).await?;
        tabs::activate(tab).await?;
        for _ in 0..THAW_CHECKS {
            TimeoutFuture::new(THAW_CHECK_MS).await;
            if !tabs::get(tab).await?.frozen {
                break;
            }
        }
        match in_front {
            Some(in_front) => tabs::activate(in_front.id).await.map(drop),
            None => Ok(()),
        }
    };
    show_briefly.await.unwrap_or_else(|error| report_error("to wake a frozen tab", error));
}
