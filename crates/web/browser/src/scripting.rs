//! Runs content scripts where the manifest does not: after a frame's stubs, in tabs that were open
//! first, and on chosen sites.

use futures::future::try_join;
use gloo_utils::format::JsValueSerdeExt;
use js_sys::{Function, Promise, Reflect};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tabmux_protocol::{Origin, TabId};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{
    api::{Error, Result, call, from_js, lookup},
    documents,
};

const RELAY_SCRIPT: &str = "relay.js";
pub(crate) const PAGE_SCRIPT: &str = "page.js";

// `executeScript` sends a function's source text to the page, so it must be written in JavaScript.
#[wasm_bindgen(inline_js = "export const probe = () => () => {
    const hook = window[Symbol.for('tabmux')];
    return { url: location.href, needsReload: hook?.needsReload?.() === true, error: hook?.failure?.() };
}")]
extern "C" {
    fn probe() -> Function;
}

#[wasm_bindgen(inline_js = "export const dispatcher = () => (types) =>
    types.forEach((type) => window.dispatchEvent(new Event(type)))")]
extern "C" {
    fn dispatcher() -> Function;
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageState {
    pub url: String,
    /// The page's own scripts ran first, and may have found no `modelContext`.
    pub needs_reload: bool,
    /// If it has no tool, its first uncaught error.
    pub error: Option<String>,
}

#[derive(Clone)]
pub enum Unreachable {
    /// The user has narrowed the extension's site access.
    Withheld,
    /// No extension may run there.
    Forbidden,
}

/// Runs the scripts in each frame of the tab. Where they are live already, they do nothing.
pub async fn join(tab: TabId) -> std::result::Result<PageState, Unreachable> {
    let mut injected = inject(tab).await;
    // A navigation took the frame away, which says nothing of the page that has come.
    if injected.as_ref().is_err_and(|Error(message)| message.contains("was removed")) {
        injected = inject(tab).await;
    }
    match injected {
        Ok(()) => Ok(page_state(tab).await.unwrap_or_default()),
        Err(error) => Err(explain(error).await),
    }
}

/// Runs the file in each new page of these origins, and of no others. `options` has its `id`.
pub async fn register(file: &str, origins: &[Origin], mut options: Value) -> Result<()> {
    let ours = [json!({ "ids": [options["id"]] })];
    let registered: Vec<IgnoredAny> = call("scripting.getRegisteredContentScripts", &ours).await?;
    options["matches"] = origins.iter().map(|origin| pattern(origin)).collect();
    (options["js"], options["runAt"]) = (json!([file]), json!("document_start"));
    let script = [json!([options])];
    let (function, arguments) = match (registered.is_empty(), origins.is_empty()) {
        (true, true) => return Ok(()),
        (true, false) => ("scripting.registerContentScripts", &script),
        (false, false) => ("scripting.updateContentScripts", &script),
        (false, true) => ("scripting.unregisterContentScripts", &ours),
    };
    call::<IgnoredAny>(function, arguments).await.map(drop)
}

/// Firefox's patterns cannot name a port, so a script on another port is told to stop.
fn pattern(origin: &str) -> String {
    match origin.rsplit_once(':') {
        Some((site, port)) if port.parse::<u16>().is_ok() => format!("{site}/*"),
        _ => format!("{origin}/*"),
    }
}

async fn inject(tab: TabId) -> Result<()> {
    let target = json!({ "tabId": tab, "allFrames": true });
    run_files(&target, &[RELAY_SCRIPT], "ISOLATED").await?;
    run_files(&target, &["page-stub.js", PAGE_SCRIPT], "MAIN").await
}

/// Adds the rest to the stubs of one document.
pub async fn complete(tab: TabId, frame: i64, document: &str) -> Result<()> {
    // A frame may offer tools only if the relay of each of its ancestors vouches for it.
    let mut child = frame;
    while child != documents::TOP
        && let Some(found) = documents::frame(tab, child).await
        && found.parent_frame_id >= 0
    {
        child = found.parent_frame_id;
        let ancestor = json!({ "tabId": tab, "frameIds": [child] });
        drop(run_files(&ancestor, &[RELAY_SCRIPT], "ISOLATED").await);
    }
    let target = json!({ "tabId": tab, "documentIds": [document] });
    let relay = run_files(&target, &[RELAY_SCRIPT], "ISOLATED");
    try_join(relay, run_files(&target, &[PAGE_SCRIPT], "MAIN")).await.map(drop)
}

async fn run_files(target: &Value, files: &[&str], world: &str) -> Result<()> {
    let injection =
        json!({ "target": target, "files": files, "world": world, "injectImmediately": true });
    call::<IgnoredAny>("scripting.executeScript", &[injection]).await.map(drop)
}

/// Fails for the browser's message that a page could not be loaded, where no script may run.
pub async fn page_state(tab: TabId) -> Result<PageState> {
    #[derive(Deserialize)]
    struct Answer {
        result: Option<PageState>,
    }
    let injection =
        json!({ "target": { "tabId": tab }, "world": "MAIN", "injectImmediately": true });
    let answers: Vec<Answer> = from_js(&execute(&injection, probe()).await?)?;
    Ok(answers.into_iter().find_map(|answer| answer.result).unwrap_or_default())
}

/// Fires events of these types at the window of each frame of the tab.
pub async fn dispatch_everywhere(tab: TabId, types: Vec<String>) -> Result<()> {
    let target = json!({ "tabId": tab, "allFrames": true });
    let injection = json!({ "target": target, "args": [types], "injectImmediately": true });
    execute(&injection, dispatcher()).await.map(drop)
}

async fn execute(injection: &Value, function: Function) -> Result<JsValue> {
    let injection = JsValue::from_serde(injection)?;
    Reflect::set(&injection, &"func".into(), &function)?;
    let execute: Function = lookup("scripting.executeScript").dyn_into()?;
    let answers = Promise::resolve(&execute.call1(&lookup("scripting"), &injection)?);
    Ok(JsFuture::from(answers).await?)
}

/// Both Chrome and Firefox speak of a permission for an ordinary site, and also for some pages
/// that no permission opens.
async fn explain(Error(message): Error) -> Unreachable {
    let everywhere = json!({ "origins": ["<all_urls>"] });
    let narrowed = call("permissions.contains", &[everywhere]).await == Ok(false);
    if narrowed && message.contains("permission") {
        Unreachable::Withheld
    } else {
        Unreachable::Forbidden
    }
}
