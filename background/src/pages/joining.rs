//! The browser runs only the stubs, and only in pages that load after the extension has.

use futures::future::{Either, FutureExt, select};
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{
    Sender, policy_header,
    scripting::{self, PageState, Unreachable},
    session, tabs,
};
use tabmux_hub::Event;
use tabmux_protocol::{TabId, panel::TabAccess};
use wasm_bindgen_futures::spawn_local;

use crate::inbox;

/// A frozen or busy page runs the scripts only when it next can.
const ANSWER_TIMEOUT_MS: u32 = 2_000;
/// Where access is withheld, Chrome holds the request until the user clicks. It refuses at once.
const REFUSAL_TIMEOUT_MS: u32 = 300;

/// Session storage is emptied whenever the extension is unloaded.
const JOINED: &str = "joinedOpenTabs";

/// Joins the open tabs once after each load of the extension. No event says that it was switched on.
pub async fn start() {
    if session::get::<bool>(JOINED).await.is_none() {
        session::set(JOINED, &true);
        let (marked, ()) = futures::join!(policy_header::mark_responses(), join_open_tabs());
        marked
            .unwrap_or_else(|error| log::error!("failed to watch for Permissions-Policy: {error}"));
    }
}

/// Also for when the extension is given more site access.
pub async fn join_open_tabs() {
    for tab in tabs::all().await.unwrap_or_default() {
        // Without access to a tab, the browser withholds its URL.
        if tab.url.is_some() && !tab.discarded {
            spawn_local(async move { drop(scripting::join(tab.id).await) });
        }
    }
}

/// A frame's stubs have asked for the rest.
pub async fn complete(sender: Sender) {
    let (Some(tab), Some(frame), Some(document)) =
        (sender.tab, sender.frame_id, sender.document_id)
    else {
        return;
    };
    inbox::post(Event::ScriptsAsked(tab.id));
    if let Err(error) = scripting::complete(tab.id, frame, &document).await {
        log::debug!("a frame did not get its scripts: {error}");
    }
    inbox::post(Event::ScriptsGiven(tab.id));
}

/// Brings the tab in if it can. Also called for a click on the toolbar button.
pub async fn check_tab(tab: TabId) -> TabAccess {
    let has_access = tabs::get(tab).await.is_ok_and(|tab| tab.url.is_some());
    let patience = if has_access { ANSWER_TIMEOUT_MS } else { REFUSAL_TIMEOUT_MS };
    // It goes on when patience runs out, since it may yet be let through.
    let joining = scripting::join(tab).shared();
    spawn_local(joining.clone().map(drop));
    match select(joining, TimeoutFuture::new(patience)).await {
        Either::Left((Ok(page), _)) if page.needs_reload => TabAccess::NeedsReload,
        Either::Left((Ok(PageState { error: Some(error), .. }), _)) => TabAccess::Failed(error),
        Either::Left((Err(Unreachable::Withheld), _)) => TabAccess::NeedsClick,
        Either::Left((Err(Unreachable::Forbidden), _)) => TabAccess::Restricted,
        Either::Right(_) if !has_access => TabAccess::NeedsClick,
        Either::Left((Ok(_), _)) | Either::Right(_) => TabAccess::Ready,
    }
}
