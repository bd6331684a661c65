//! Which tab is "this tab".

use tabmux_browser::{
    runtime,
    tabs::{self, Tab},
    ui,
};

use crate::{state::app, task};

pub fn follow() {
    refresh();
    let listeners = tabs::watch(|_| refresh());
    sycamore::reactive::on_cleanup(move || drop(listeners));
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
    let is_page = |tab: &Tab| tab.url.as_ref().is_some_and(|url| !url.starts_with(&ours));
    let others = tabs::all().await.ok()?.into_iter().filter(|tab| tab.id != own);
    others.max_by_key(|tab| (is_page(tab), tab.last_accessed as u64, tab.id))
}
