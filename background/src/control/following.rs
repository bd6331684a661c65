//! The tabs that an agent acts in, and the navigations, popups and downloads that it sets off there.

use std::{cell::RefCell, collections::BTreeMap};

use futures::future::LocalBoxFuture;
use js_sys::Date;
use serde_json::Value;
use tabmux_browser::{
    Listener, Result, Sender,
    documents::{self, Navigation, Phase},
    downloads::{self, Item},
    tabs::{self, Tab},
    windows,
};
use tabmux_control::journal::{Download, DownloadState};
use tabmux_hub::ControlEvent;
use tabmux_protocol::{DocumentId, TabId, Timestamp, WindowId, control::Happening, surrogates};
use wasm_bindgen_futures::spawn_local;

use super::post;

/// How long the browser's record of a tab may lag behind a navigation.
const LAG_MS: f64 = 300.0;
/// A tab that opens this soon after a primitive is the agent's doing, and not the user's.
const AFTERMATH_MS: f64 = 1_000.0;

#[derive(Default)]
pub struct Followed {
    pub is_attached: bool,
    /// The origins of the page's own worlds, by the debugger's ids.
    pub contexts: BTreeMap<i64, String>,
    pub is_button_held: bool,
    /// What an HTML drag carries, once the page has begun one.
    pub dragged: Option<Value>,
    /// The browser's message that a page failed, which Firefox does not mark as one.
    pub error_page: Option<DocumentId>,
    /// Whether the next input reaches its document.
    pub receipt: Option<LocalBoxFuture<'static, bool>>,
    navigations: u32,
    /// Of the latest navigation.
    destination: String,
    navigating_until: Timestamp,
    last_errand: Timestamp,
    /// Where the user was before the last step.
    in_front: Option<TabId>,
    focused_window: Option<WindowId>,
}

impl Followed {
    pub fn note_errand(&mut self) {
        self.last_errand = Date::now();
    }
}

#[derive(Default)]
struct State {
    tabs: BTreeMap<TabId, Followed>,
    /// Each wakes the worker, so there are none while no tab is followed.
    listeners: Vec<Listener>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn with_tab<T>(tab: TabId, work: impl FnOnce(&mut Followed) -> T) -> Option<T> {
    STATE.with_borrow_mut(|state| state.tabs.get_mut(&tab).map(work))
}

pub fn follow(tab: TabId, more_listeners: impl FnOnce() -> Vec<Listener>) {
    STATE.with_borrow_mut(|state| {
        if state.tabs.is_empty() {
            let downloads =
                downloads::watch(on_download_start, on_download_end).into_iter().flatten();
            let navigations = documents::watch(on_navigation).into_iter().flatten();
            state.listeners = navigations
                .chain(downloads)
                .chain(documents::hear(on_dialog))
                .chain(more_listeners())
                .collect();
        }
        state.tabs.entry(tab).or_default().note_errand();
    });
    spawn_local(note_focus(tab));
}

pub fn forget(tab: TabId) {
    STATE.with_borrow_mut(|state| {
        state.tabs.remove(&tab);
        state.listeners.retain(|_| !state.tabs.is_empty());
    });
}

async fn note_focus(tab: TabId) {
    let in_front = async { tabs::active(Some(tabs::get(tab).await.ok()?.window_id)).await.ok()? };
    let (in_front, window) = futures::join!(in_front, windows::focused());
    with_tab(tab, |it| (it.in_front, it.focused_window) = (in_front.map(|tab| tab.id), window));
}

pub fn is_navigating(tab: &Tab) -> bool {
    let is_known_to = |it: &mut Followed| {
        Date::now() < it.navigating_until || (it.navigations > 0 && tab.is_loading())
    };
    (tab.pending_url.is_some() && tab.is_loading())
        || with_tab(tab.id, is_known_to).unwrap_or(false)
}

pub async fn expecting_navigation(
    tab: TabId,
    begin: impl Future<Output = Result<()>>,
) -> Result<()> {
    with_tab(tab, |it| it.navigating_until = Date::now() + LAG_MS);
    begin.await
}

fn on_dialog(sender: Sender, text: String) {
    let from = sender.site().map_or(sender.url.unwrap_or_default(), |site| site.to_string());
    if let (Some(tab), Ok(dialog @ Happening::Dialog { answer: Some(_), .. })) =
        (sender.tab, serde_json::from_str(&surrogates::mend(text)))
    {
        post(ControlEvent::Happened(tab.id, from, dialog));
    }
}

fn on_navigation(phase: Phase, navigation: Navigation) {
    if phase == Phase::Opens {
        return spawn_local(on_popup(navigation));
    }
    let Navigation { tab_id: tab, frame_id, url, document_id, .. } = navigation;
    with_tab(tab, |it| {
        let is_top = frame_id == documents::TOP;
        let is_latest = is_top && it.destination == url;
        let is_abandoned =
            phase == Phase::Fails || (phase == Phase::Completes && is_latest && it.navigations > 0);
        match phase {
            _ if !is_top => {}
            _ if is_abandoned => {
                (it.navigations, it.navigating_until) = (it.navigations.saturating_sub(1), 0.0);
            }
            Phase::Begins => {
                (it.navigations, it.navigating_until) = (it.navigations + 1, Date::now() + LAG_MS);
                it.destination.clone_from(&url);
            }
            Phase::Arrives => {
                it.error_page = (is_latest && it.navigations == 0).then_some(document_id);
                (it.navigations, it.navigating_until, it.destination) = Default::default();
            }
            Phase::Jumps => it.navigating_until = 0.0,
            _ => {}
        }
        if is_abandoned && !(is_latest && it.navigations > 0) {
            post(ControlEvent::Happened(tab, String::new(), Happening::Saving { url, name: None }));
        }
    });
}

async fn on_popup(
    Navigation { tab_id: tab, url, source_tab_id: opener, source_frame_id, .. }: Navigation,
) {
    let before = |it: &mut Followed| {
        (Date::now() < it.last_errand + AFTERMATH_MS).then_some((it.in_front, it.focused_window))
    };
    let Some((in_front, window)) = with_tab(opener, before).flatten() else { return };
    let give_focus_back = async {
        window.into_iter().for_each(windows::focus);
        tabs::activate(in_front?).await.ok()
    };
    let (_, source) = futures::join!(give_focus_back, documents::frame(opener, source_frame_id));
    post(ControlEvent::Popup { opener, from: source.unwrap_or_default().url, tab, url });
}

fn post_download(item: &Item, state: DownloadState) {
    let final_url = item.final_url.clone().unwrap_or_else(|| item.url.clone());
    post(ControlEvent::Download(Download {
        id: item.id,
        url: item.url.clone(),
        final_url,
        name: None,
        state,
    }));
}

fn on_download_start(item: Item) {
    post_download(&item, DownloadState::UnderWay);
    // A small one may be over already.
    on_download_end(item.id);
}

fn on_download_end(id: u32) {
    spawn_local(async move {
        let Some(item) = downloads::get(id).await else { return };
        let state = match item.state.as_str() {
            "complete" => DownloadState::Saved {
                path: item.filename.clone(),
                bytes: item.bytes_received as u64,
            },
            "interrupted" => DownloadState::Failed(item.error.clone().unwrap_or_default()),
            _ => return,
        };
        post_download(&item, state);
    });
}
