//! Userscripts. The store is the truth; the browser's registrations and the open tabs follow it.

mod catalog;
mod commands;
mod download;
mod errors;
mod install;
mod instances;
mod live;
mod panel;
mod registration;
mod review;
mod soundness;
mod values;
mod xhr;

use tabmux_browser::{Port, runtime, user_scripts};
use tabmux_hub::{Event, ScriptEvent};
use tabmux_protocol::script::{LINK_ROUTE, ScriptView, ScriptsView};

pub use commands::{examine, examine_proposal, install_approved, list, remove_by_name};
pub use instances::accept;
pub use panel::from_panel;
pub use registration::refresh as tick;

use crate::inbox::{self, Mail};

/// Runs at each start of the worker. After an update the browser has dropped every registration.
pub async fn start() {
    errors::recall().await;
    if let Err(error) = registration::start().await {
        log::error!("failed to start the userscripts: {error}");
    }
}

/// A tab shows a `.user.js` file: it is to show the review instead.
pub fn accept_link(port: Port) {
    let sender = port.sender();
    port.close();
    if let (Some(tab), Some(url), Some(0)) = (sender.tab, sender.url, sender.frame_id) {
        let route =
            format!("panel.html#scripts/{LINK_ROUTE}{}", js_sys::encode_uri_component(&url));
        user_scripts::show_in_tab(tab.id, &runtime::url(&route));
    }
}

fn announce_change() {
    let listed = catalog::all().iter().map(|installed| installed.listed()).collect();
    inbox::post(Event::Script(ScriptEvent::Listed(listed)));
    inbox::post(Mail::ScriptsChanged);
}

pub fn view() -> ScriptsView {
    let scripts = catalog::all().into_iter().map(|installed| ScriptView {
        listed: installed.listed(),
        updatable: installed.download_url().is_some(),
    });
    ScriptsView { scripts: scripts.collect(), blocked: registration::blocked() }
}
