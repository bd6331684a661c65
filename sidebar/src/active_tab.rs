//! Which tab is "this tab".

use gloo_timers::callback::Interval;
use sycamore::prelude::*;
use tabmux_browser::{
    runtime,
    tabs::{self, Tab},
    ui, windows,
};
use tabmux_protocol::TabId;

use crate::{state::app, task, widgets::toast};

const POLL_MS: u32 = 500;

/// The ids of the tabs with tools: this tab, then the most recently focused.
pub fn ranking() -> Vec<TabId> {
    let mut ids: Vec<TabId> = app().tabs.with(|tabs| tabs.iter().map(|tab| tab.id).collect());
    let active = id();
    ids.sort_by_key(|id| Some(*id) != active);
    ids
}

pub fn id() -> Option<TabId> {
    app().active_tab.with(|tab| tab.as_ref().map(|tab| tab.id))
}

pub fn jump_to(tab: TabId) {
    task::detach(async move {
        match tabs::activate(tab).await {
            Ok(tab) => windows::focus(tab.window_id),
            Err(error) => toast(error),
        }
    });
}

pub fn follow() {
    refresh();
    let listeners = tabs::watch(|_| refresh());
    on_cleanup(move || drop(listeners));
    // Chrome does not announce the end of a load that had begun before anyone listened.
    let is_loading =
        create_selector(|| app().active_tab.with(|tab| tab.as_ref().is_some_and(Tab::is_loading)));
    poll_while(move || is_loading.get());
}

/// For a change that comes with no event.
pub fn poll_while(is_awaited: impl Fn() -> bool + 'static) {
    create_effect(move || {
        let polling = is_awaited().then(|| Interval::new(POLL_MS, refresh));
        on_cleanup(move || drop(polling));
    });
}

fn refresh() {
    task::detach(async {
        let found = find().await;
        let summary = |tab: &Option<Tab>| {
            tab.as_ref().map(|tab| (tab.id, tab.url.clone(), tab.title.clone(), tab.is_loading()))
        };
        if app().active_tab.with_untracked(summary) != summary(&found) {
            app().active_tab.set(found);
        }
    });
}

async fn find() -> Option<Tab> {
    let Some(own) = ui::own_tab().await else {
        return tabs::active(None).await.ok()?;
    };
    let ours = runtime::url("");
    let is_page = |tab: &Tab| tab.url.as_ref().is_none_or(|url| !url.starts_with(&ours));
    let others = tabs::all().await.ok()?.into_iter().filter(|tab| tab.id != own);
    others.max_by_key(|tab| (is_page(tab), tab.last_accessed as u64, tab.id))
}
