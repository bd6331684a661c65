//! Replaces scripts in the tabs that are already open.

use std::{collections::BTreeSet, rc::Rc};

use futures::future::{join, join_all};
use tabmux_browser::{
    scripting,
    tabs::{self, Tab},
    user_scripts::{Injection, World},
};
use tabmux_hub::{Event, ScriptEvent};
use tabmux_protocol::TabId;

use super::catalog::{self, Installed};
use crate::inbox;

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
    let tabs = tabs::all().await.unwrap_or_default().into_iter();
    let (frozen, awake): (Vec<_>, Vec<_>) =
        tabs.filter(|tab| !tab.discarded && tab.url.is_some()).partition(|tab| tab.frozen);
    let update = |tabs: Vec<Tab>| {
        join_all(tabs.into_iter().map(|tab| update_tab(tab.id, &retired, &started)))
    };
    let update_awake = async {
        let counts = update(awake).await;
        for (index, start) in started.iter().enumerate() {
            let revision = start.installed.record.revision.clone();
            let documents = counts.iter().map(|counts| counts[index]).sum();
            inbox::post(Event::Script(ScriptEvent::Injected { revision, documents }));
        }
    };
    join(update_awake, update(frozen)).await;
}

/// Says for each script whether it belongs in the document. It runs out of the page's reach, so no
/// page gets the text of a script that is not meant for it.
fn probe(started: &[Start]) -> Injection {
    let conditions: Vec<_> = started.iter().map(|start| start.condition.as_str()).collect();
    let text = format!("[{}]", conditions.join(", "));
    Injection { world: World::Shared, texts: vec![text], run_at: "document_start" }
}

/// Gives for each script the number of documents that have got it. A failure means that the
/// document is closed to extensions, or gone.
async fn update_tab(tab: TabId, retired: &BTreeSet<String>, started: &[Start]) -> Vec<usize> {
    if !retired.is_empty() {
        // Not as a userscript, since a script runs on after the browser's switch has gone off.
        let events = retired.iter().map(|revision| format!("tabmux-retire-{revision}"));
        drop(scripting::dispatch_everywhere(tab, events.collect()).await);
    }
    let documents = match started {
        [] => Vec::new(),
        _ => probe(started).execute(tab, None).await.unwrap_or_default(),
    };
    let documents = &documents;
    join_all(started.iter().enumerate().map(|(index, start)| async move {
        let wanted = documents.iter().filter(|document| document.result[index] == true);
        let injected = join_all(wanted.map(|document| inject(start, tab, &document.document_id)));
        injected.await.into_iter().filter(|has_it| *has_it).count()
    }))
    .await
}

/// Whether the document has got the script, and been asked how its start went.
async fn inject(start: &Start, tab: TabId, document: &str) -> bool {
    let record = &start.installed.record;
    for injection in &start.injections {
        if injection.world == World::Own(second_world(&record.id)) {
            drop(injection.world.configure().await);
        }
        // A later save may have overtaken this one.
        if catalog::running(&record.revision).is_none() {
            return false;
        }
        drop(injection.execute(tab, Some(document)).await);
    }
    let ask = format!("dispatchEvent(new Event('tabmux-ask-start-{}'))", record.revision);
    let ask = Injection { world: World::Shared, texts: vec![ask], run_at: "document_start" };
    ask.execute(tab, Some(document)).await.is_ok()
}
