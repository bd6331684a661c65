//! `chrome.tabs`. Without the `tabs` permission, URL and title are given only with site access.

use std::rc::Rc;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use tabmux_protocol::{TabId, Timestamp, WindowId};

use crate::api::{Listener, Result, call, field, from_js};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Tab {
    pub id: TabId,
    pub window_id: WindowId,
    pub url: Option<String>,
    /// Where it is going. Firefox does not say.
    pub pending_url: Option<String>,
    pub title: Option<String>,
    pub status: Option<String>,
    pub active: bool,
    pub incognito: bool,
    pub discarded: bool,
    pub frozen: bool,
    /// Of its page. Chrome gives a tab that it has loaded again none until it is shown.
    pub width: u32,
    pub height: u32,
    pub last_accessed: Timestamp,
    cookie_store_id: Option<String>,
}

impl Tab {
    pub fn is_loading(&self) -> bool {
        self.status.as_deref() == Some("loading")
    }

    /// Its Firefox container, unless that is the default one.
    pub fn container(&self) -> Option<String> {
        self.cookie_store_id.clone().filter(|id| id != "firefox-default")
    }
}

pub enum TabEvent {
    Updated(Tab),
    Activated(TabId),
    Removed(TabId),
    /// The same tab under a new id, as after a discard.
    Replaced {
        old: TabId,
        new: TabId,
    },
    WindowFocused(WindowId),
}

pub async fn get(tab: TabId) -> Result<Tab> {
    call("tabs.get", &[json!(tab)]).await
}

pub async fn all() -> Result<Vec<Tab>> {
    call("tabs.query", &[json!({})]).await
}

/// The active tab of this window, or of the caller's own.
pub async fn active(window: Option<WindowId>) -> Result<Option<Tab>> {
    let query = match window {
        Some(window) => json!({ "active": true, "windowId": window }),
        None => json!({ "active": true, "currentWindow": true }),
    };
    Ok(call::<Vec<Tab>>("tabs.query", &[query]).await?.pop())
}

pub async fn create(url: &str, active: bool) -> Result<Tab> {
    call("tabs.create", &[json!({ "url": url, "active": active })]).await
}

pub async fn create_behind(url: &str, container: Option<&str>) -> Result<Tab> {
    let mut properties = json!({ "url": url, "active": false });
    if let Some(container) = container {
        properties["cookieStoreId"] = container.into();
    }
    call("tabs.create", &[properties]).await
}

pub async fn activate(tab: TabId) -> Result<Tab> {
    call("tabs.update", &[json!(tab), json!({ "active": true })]).await
}

pub async fn navigate(tab: TabId, url: &str) -> Result<()> {
    call::<IgnoredAny>("tabs.update", &[json!(tab), json!({ "url": url })]).await.map(drop)
}

pub async fn zoom(tab: TabId) -> Result<f64> {
    call("tabs.getZoom", &[json!(tab)]).await
}

pub async fn remove(tab: TabId) -> Result<()> {
    call::<IgnoredAny>("tabs.remove", &[json!(tab)]).await.map(drop)
}

pub async fn reload(tab: TabId) -> Result<()> {
    call::<IgnoredAny>("tabs.reload", &[json!(tab)]).await.map(drop)
}

/// In a service worker, each of these events wakes it for as long as the listeners are kept.
pub fn watch(handler: impl Fn(TabEvent) + 'static) -> Result<Vec<Listener>> {
    type Reader = fn([wasm_bindgen::JsValue; 3]) -> Result<TabEvent>;
    let events: [(&str, Reader); 5] = [
        ("tabs.onUpdated", |[_, _, tab]| from_js(&tab).map(TabEvent::Updated)),
        ("tabs.onActivated", |[info, ..]| from_js(&field(&info, "tabId")).map(TabEvent::Activated)),
        ("tabs.onRemoved", |[tab, ..]| from_js(&tab).map(TabEvent::Removed)),
        ("tabs.onReplaced", |[new, old, _]| {
            Ok(TabEvent::Replaced { old: from_js(&old)?, new: from_js(&new)? })
        }),
        ("windows.onFocusChanged", |[window, ..]| from_js(&window).map(TabEvent::WindowFocused)),
    ];
    let handler = Rc::new(handler);
    let listen = |(path, read): (&str, Reader)| {
        let handler = handler.clone();
        Listener::at(path, move |first, second, third| {
            if let Ok(event) = read([first, second, third]) {
                handler(event);
            }
        })
    };
    events.into_iter().map(listen).collect()
}
