//! Replaces scripts in the tabs that are already open.

use std::{collections::BTreeSet, rc::Rc};

use futures::future::join_all;
use tabmux_browser::{
    tabs,
    user_scripts::{Injection, World},
};
use tabmux_protocol::{Json, TabId};

use super::catalog::{self, Installed};

pub struct Start {
    installed: Rc<Installed>,
    injections: Vec<Injection>,
    /// A JavaScript expression: whether to start in the document that evaluates it.
    condition: String,
}

impl Start {
    pub fn everywhere(installed: Rc<Installed>, injections: Vec<Injection>) -> Self {
        Self { condition: installed.script.scope.guard(), installed, injections }
    }

    /// For documents that made the script's world before it was configured, as the browser started.
    /// That world stays without a port for good, so the script gets a second one.
    pub fn where_stranded(installed: Rc<Installed>, mut injection: Injection) -> Self {
        injection.world = World::Own(second_world(&installed.record.id));
        let condition = format!(
            "{} && !dispatchEvent(new Event('tabmux-stranded-{}', {{ cancelable: true }}))",
            installed.script.scope.guard(),
            installed.record.revision
        );
        Self { installed, injections: vec![injection], condition }
    }
}

pub fn second_world(id: &str) -> String {
    format!("{id}-second")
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
    let conditions: Vec<_> = started.iter().map(|start| start.condition.as_str()).collect();
    let text = format!(
        "for (const revision of {}) dispatchEvent(new Event('tabmux-retire-' + revision)); [{}]",
        Json::of(retired).text(),
        conditions.join(", ")
    );
    Injection { world: World::Shared, texts: vec![text], run_at: "document_start" }
}

/// A failure means that the document is closed to extensions, or gone.
async fn update_tab(tab: TabId, probe: &Injection, started: &[Start]) {
    let documents = probe.execute(tab, None).await.unwrap_or_default();
    let mut injected = Vec::new();
    for (index, start) in started.iter().enumerate() {
        let wanted = documents.iter().filter(|document| document.result[index] == true);
        injected.extend(wanted.map(|document| inject(start, tab, &document.document_id)));
    }
    join_all(injected).await;
}

async fn inject(start: &Start, tab: TabId, document: &str) {
    let record = &start.installed.record;
    for injection in &start.injections {
        if injection.world == World::Own(second_world(&record.id)) {
            drop(injection.world.configure().await);
        }
        // A later save may have overtaken this one.
        if catalog::running(&record.revision).is_some() {
            drop(injection.execute(tab, Some(document)).await);
        }
    }
}
