//! Replaces scripts in the tabs that are already open.

use std::{collections::BTreeSet, rc::Rc};

use futures::future::join_all;
use tabmux_browser::{
    tabs,
    user_scripts::{Injection, World},
};
use tabmux_protocol::{Json, panel::TabId};

use super::catalog::{self, Installed};

pub struct Start {
    pub installed: Rc<Installed>,
    pub injections: Vec<Injection>,
}

/// Each tab goes at its own pace, so a frozen one holds up no other.
pub async fn update_tabs(retired: BTreeSet<String>, started: Vec<Start>) {
    if retired.is_empty() && started.is_empty() {
        return;
    }
    let probe = probe(&retired, &started);
    let tabs = tabs::all().await.unwrap_or_default().into_iter();
    let tabs = tabs.filter(|tab| !tab.discarded && tab.url.is_some());
    join_all(tabs.map(|tab| update_tab(tab.id, &probe, &started))).await;
}

/// Retires the old revisions, and says for each new one whether it belongs in the document. It runs
/// out of the page's reach, so no page gets the text of a script that is not meant for it.
fn probe(retired: &BTreeSet<String>, started: &[Start]) -> Injection {
    let guards: Vec<_> = started.iter().map(|start| start.installed.script.scope.guard()).collect();
    let text = format!(
        "for (const revision of {}) dispatchEvent(new Event('tabmux-retire-' + revision)); [{}]",
        Json::of(retired).text(),
        guards.join(", ")
    );
    Injection { world: World::Shared, texts: vec![text], run_at: "document_start" }
}

/// A failure means that the document is closed to extensions, or gone.
async fn update_tab(tab: TabId, probe: &Injection, started: &[Start]) {
    let documents = probe.execute(tab, None).await.unwrap_or_default();
    let mut injected = Vec::new();
    for (index, Start { installed, injections }) in started.iter().enumerate() {
        if catalog::running(&installed.record.revision).is_none() {
            continue;
        }
        for document in documents.iter().filter(|document| document.result[index] == true) {
            let id = Some(document.document_id.as_str());
            injected.extend(injections.iter().map(move |injection| injection.execute(tab, id)));
        }
    }
    join_all(injected).await;
}
