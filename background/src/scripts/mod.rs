//! Userscripts. The store is the truth; the browser's registrations and the open tabs follow it.

mod approval;
mod catalog;
mod download;
mod errors;
mod http;
mod install;
mod instances;
mod live;
mod registration;
mod requests;
mod review;
mod values;
mod xhr;

use tabmux_browser::{Port, runtime, user_scripts};
use tabmux_protocol::{
    panel::ToPanel,
    script::{LINK_ROUTE, ScriptView, ScriptsView},
};

pub use instances::accept;
pub use registration::refresh as tick;
pub use requests::{from_cli, from_panel};

use crate::{panels, report_error};

/// Runs at each start of the worker. After an update the browser has dropped every registration.
pub async fn start() {
    errors::recall().await;
    if let Err(error) = registration::follow_catalog().await {
        report_error("to start the userscripts", error);
    }
}

/// A tab shows a `.user.js` file: it is to show the review instead.
pub fn accept_link(port: Port) {
    let sender = port.sender();
    port.close();
    if let (Some(tab), Some(url), Some(0)) = (sender.tab, sender.url, sender.frame_id) {
        user_scripts::show_in_tab(tab.id, &panel_url(LINK_ROUTE, &url));
    }
}

pub fn view() -> ScriptsView {
    let scripts = catalog::all().into_iter().map(|installed| ScriptView {
        listed: installed.listed(),
        updatable: installed.download_url().is_some(),
        errors: errors::of(&installed),
    });
    ScriptsView { scripts: scripts.collect(), blocked: registration::blocked() }
}

fn publish() {
    if panels::any_open() {
        panels::broadcast(ToPanel::Scripts(view()));
    }
}

fn panel_url(route: &str, argument: &str) -> String {
    let argument = js_sys::encode_uri_component(argument);
    runtime::url(&format!("panel.html#scripts/{route}{argument}"))
}
