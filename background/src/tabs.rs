//! Tells the hub what its tabs do, and does to them what it asks.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{
    Listener, network, scripting,
    tabs::{self, Tab, TabEvent},
    windows,
};
use tabmux_hub::{Event, PageError, TabInfo, VisitId};
use tabmux_protocol::{CallId, TabId, Timestamp, WindowId, log::NetworkRequest};
use wasm_bindgen_futures::spawn_local;

use crate::inbox::{self, Mail};

const THAW_CHECKS: u32 = 40;
const THAW_CHECK_MS: u32 = 25;

#[derive(Default)]
struct State {
    /// Every listener wakes the worker, so there are none while no tab has tools and no site a grant.
    tab_events: Vec<Listener>,
    /// Each list is empty without the optional `webRequest` permission.
    requests: BTreeMap<TabId, Vec<Listener>>,
    activations: u64,
    /// The tabs that a thaw is activating. That says nothing of where the user looks.
    own_activations: Vec<TabId>,
    thawing: Rc<Mutex<()>>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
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

pub fn watch(wanted: &[TabId], wants_all: bool) {
    STATE.with_borrow_mut(|state| {
        let listens = wants_all || !wanted.is_empty();
        if state.requests.keys().eq(wanted) && listens != state.tab_events.is_empty() {
            return;
        }
        state.requests.retain(|tab, _| wanted.contains(tab));
        for tab in wanted {
            let listen = || network::watch(*tab, on_request).unwrap_or_default();
            state.requests.entry(*tab).or_insert_with(listen);
        }
        if !listens {
            state.tab_events.clear();
            state.own_activations.clear();
        } else if state.tab_events.is_empty() {
            state.tab_events = tabs::watch(on_event).unwrap_or_default();
        }
    });
}

/// After the user has granted a permission.
pub fn watch_afresh() {
    watch(&[], false);
    inbox::post(Mail::Wake);
}

fn on_event(event: TabEvent) {
    inbox::post(match event {
        TabEvent::Updated(tab) => Event::TabUpdated(info(tab)),
        TabEvent::Activated(tab) if forget_own_activation(tab) => return,
        TabEvent::Activated(tab) => {
            STATE.with_borrow_mut(|state| state.activations += 1);
            Event::TabFocused(tab)
        }
        TabEvent::Removed(tab) => Event::TabClosed(tab),
        TabEvent::Replaced { old, new } => Event::TabReplaced { old, new },
        TabEvent::WindowFocused(window) => return spawn_local(focus_active_tab(window)),
    });
}

/// Whether there was one.
fn forget_own_activation(tab: TabId) -> bool {
    STATE.with_borrow_mut(|state| {
        state.own_activations.extract_if(.., |own| *own == tab).next().is_some()
    })
}

async fn focus_active_tab(window: WindowId) {
    let activations = || STATE.with_borrow(|state| state.activations);
    let before = activations();
    // The id is negative when the focus leaves the browser. A tab that was activated while the
    // question was out is the later news.
    if let (WindowId(0..), Ok(Some(tab))) = (window, tabs::active(Some(window)).await)
        && before == activations()
    {
        inbox::post(Event::TabFocused(tab.id));
    }
}

fn on_request(request: network::Request) {
    let network::Request { request_id: key, tab_id: tab, method, url, status_code, error } =
        request;
    let status = error.or(status_code.map(|code| code.to_string()));
    inbox::post(Event::Network { tab, key, request: NetworkRequest { method, url, status } });
}

/// Higher for the browser that the user has used last.
pub async fn last_used() -> Timestamp {
    let (window, all) = futures::join!(windows::focused(), tabs::all());
    let shown =
        all.unwrap_or_default().into_iter().map(|tab| tab.last_accessed).fold(0.0, f64::max);
    // Each headless browser claims the focus, so the tabs still tell those apart.
    shown + window.map_or(0.0, |_| js_sys::Date::now())
}

pub async fn inspect(tab: TabId, revision: u64) {
    let inspected = |found| Event::TabInspected { info: info(found), revision };
    inbox::post(tabs::get(tab).await.map_or(Event::TabClosed(tab), inspected));
}

pub async fn check_arrival(call: CallId, tab: TabId) {
    inbox::post(Event::ArrivalChecked { call, has_page: scripting::page_state(tab).await.is_ok() });
}

pub async fn read_page_error(id: CallId, tab: TabId) {
    let page = scripting::join(tab).await.ok();
    let error = page.and_then(|page| Some(PageError { text: page.error?, url: page.url }));
    inbox::post(Event::PageErrorRead(id, tab, error));
}

pub async fn open(visit: VisitId, url: String, container: Option<String>) {
    let opened = tabs::create_behind(&url, container.as_deref()).await;
    inbox::post(Event::TabOpened(visit, opened.map(info).map_err(String::from)));
}

/// It fails only if the tab has gone already.
pub async fn close(tab: TabId) {
    tabs::remove(tab).await.unwrap_or_default();
}

pub async fn reload(tab: TabId) {
    tabs::reload(tab)
        .await
        .unwrap_or_else(|error| log::error!("failed to reload a discarded tab: {error}"));
}

/// Only being shown thaws a tab, so it is shown for a moment.
pub async fn thaw(tab: TabId) {
    // One at a time, or the focus would be given back to another tab that was being thawed.
    let turn = STATE.with_borrow(|state| state.thawing.clone());
    let _turn = turn.lock().await;
    let show_briefly = async {
        let in_front = tabs::active(Some(tabs::get(tab).await?.window_id)).await?;
        let Some(in_front) = in_front.filter(|in_front| in_front.id != tab) else { return Ok(()) };
        activate_unnoticed(tab).await?;
        for _ in 0..THAW_CHECKS {
            TimeoutFuture::new(THAW_CHECK_MS).await;
            match tabs::get(tab).await? {
                // The user has turned to another tab, and is left there.
                Tab { active: false, .. } => return Ok(()),
                Tab { frozen: false, .. } => break,
                _ => {}
            }
        }
        activate_unnoticed(in_front.id).await
    };
    show_briefly.await.unwrap_or_else(|error| log::error!("failed to wake a frozen tab: {error}"));
}

async fn activate_unnoticed(tab: TabId) -> tabmux_browser::Result<()> {
    STATE.with_borrow_mut(|state| state.own_activations.push(tab));
    tabs::activate(tab).await.map(drop).inspect_err(|_| _ = forget_own_activation(tab))
}
