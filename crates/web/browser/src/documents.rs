//! The documents in a tab: which there are, how they come and go, and scripts in one of them.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use tabmux_protocol::{DocumentId, TabId};

use crate::{
    api::{Listener, Result, call, from_js},
    port::Sender,
};

pub const TOP: i64 = 0;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Frame {
    pub frame_id: i64,
    pub parent_frame_id: i64,
    pub document_id: DocumentId,
    pub url: String,
    pub error_occurred: bool,
    document_lifecycle: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Navigation {
    pub tab_id: TabId,
    pub frame_id: i64,
    pub url: String,
    pub document_id: DocumentId,
    pub source_tab_id: TabId,
    pub source_frame_id: i64,
    transition_type: String,
    transition_qualifiers: Vec<String>,
}

impl Navigation {
    /// By the address bar, a bookmark, Back or Reload, and not by anything in the page.
    pub fn is_by_browser(&self) -> bool {
        let has = |qualifier| self.transition_qualifiers.iter().any(|it| it == qualifier);
        let is_by_page = matches!(&*self.transition_type, "link" | "form_submit");
        has("forward_back") || has("from_address_bar") || !(is_by_page || has("client_redirect"))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Begins,
    Arrives,
    /// Within the same document.
    Jumps,
    /// In Chrome, also when it turns out to be a download.
    Fails,
    /// In Firefox, a download does so without arriving.
    Completes,
    /// In a new tab, from the source.
    Opens,
}

/// Without those that are prerendered or cached.
pub async fn all(tab: TabId) -> Result<Vec<Frame>> {
    let frames: Option<Vec<Frame>> =
        call("webNavigation.getAllFrames", &[json!({ "tabId": tab })]).await?;
    let is_shown =
        |frame: &Frame| frame.document_lifecycle.as_ref().is_none_or(|it| it == "active");
    Ok(frames.into_iter().flatten().filter(is_shown).collect())
}

pub async fn frame(tab: TabId, frame: i64) -> Option<Frame> {
    call("webNavigation.getFrame", &[json!({ "tabId": tab, "frameId": frame })]).await.ok()?
}

pub fn watch(handler: fn(Phase, Navigation)) -> Result<Vec<Listener>> {
    let events = [
        ("onBeforeNavigate", Phase::Begins),
        ("onCommitted", Phase::Arrives),
        ("onReferenceFragmentUpdated", Phase::Jumps),
        ("onErrorOccurred", Phase::Fails),
        ("onCompleted", Phase::Completes),
        ("onCreatedNavigationTarget", Phase::Opens),
    ];
    let listen = |(event, phase)| {
        Listener::at(&format!("webNavigation.{event}"), move |details, _, _| {
            from_js(&details).into_iter().for_each(|navigation| handler(phase, navigation));
        })
    };
    events.into_iter().map(listen).collect()
}

pub async fn inject(
    tab: TabId,
    document: &DocumentId,
    file: &str,
    is_in_main_world: bool,
) -> Result<()> {
    let target = json!({ "tabId": tab, "documentIds": [document] });
    let world = if is_in_main_world { "MAIN" } else { "ISOLATED" };
    let injection =
        json!({ "target": target, "files": [file], "world": world, "injectImmediately": true });
    call::<IgnoredAny>("scripting.executeScript", &[injection]).await.map(drop)
}

/// Gives the answer of page control's script.
pub async fn ask(tab: TabId, document: &DocumentId, text: &str) -> Result<Option<String>> {
    let arguments = [json!(tab), json!({ "control": text }), json!({ "documentId": document })];
    let answer = js_sys::Promise::resolve(&crate::api::invoke("tabs.sendMessage", &arguments)?);
    Ok(wasm_bindgen_futures::JsFuture::from(answer).await?.as_string())
}

/// What page control's script says unasked.
pub fn hear(handler: fn(Sender, String)) -> Result<Listener> {
    Listener::at("runtime.onMessage", move |text, sender, _| {
        if let (Some(text), Ok(sender)) = (text.as_string(), from_js(&sender)) {
            handler(sender, text);
        }
    })
}
