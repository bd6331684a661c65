//! What the worker and the browser have told this page, as signals.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use sycamore::prelude::*;
use tabmux_browser::tabs::Tab;
use tabmux_inspector::log::CallLog;
use tabmux_protocol::{
    Delta, Origin, QuestionId,
    lesson::Lesson,
    panel::{ControlView, HostStatus, SiteView, TabAccess, TabView, ToolView, ViewChange},
    question::Question,
    script::ScriptsView,
    server::ServersStatus,
    site::Settings,
    stored::Damage,
};

use crate::route::Route;

/// Cheap to take out of its signal. That matters: no view may be built while a signal is borrowed.
pub type Table<Key, T> = Rc<BTreeMap<Key, Rc<T>>>;

#[derive(Clone, Copy)]
pub struct App {
    /// Whether the worker has answered on the present link.
    pub linked: Signal<bool>,
    /// By stable name.
    pub tools: Signal<Table<String, ToolView>>,
    pub sites: Signal<Table<Origin, SiteView>>,
    pub log: Signal<CallLog>,
    /// Most recently focused first.
    pub tabs: Signal<Vec<TabView>>,
    /// The tab beside the panel; if the panel is itself a tab, the page that the user saw last.
    pub active_tab: Signal<Option<Tab>>,
    /// Of the active tab, while a view needs it.
    pub tab_access: Signal<TabAccess>,
    /// Oldest first.
    pub questions: Signal<Table<QuestionId, Question>>,
    /// With this page's unanswered edits.
    pub settings: Signal<Settings>,
    /// As the worker last gave them.
    stored_settings: Signal<Settings>,
    unanswered_edits: Signal<u32>,
    pub control: Signal<ControlView>,
    pub host: Signal<HostStatus>,
    pub servers: Signal<ServersStatus>,
    pub scripts: Signal<ScriptsView>,
    /// The task that is being recorded, or waits to be saved.
    pub lesson: Signal<Option<Lesson>>,
    /// What the worker cannot read in its stores.
    pub damage: Signal<Vec<Damage>>,
    pub route: Signal<Route>,
    pub toast: Signal<Option<String>>,
    /// The scope that lasts as long as the page.
    pub scope: NodeHandle,
}

thread_local! {
    static APP: Cell<Option<App>> = const { Cell::new(None) };
}

pub fn app() -> App {
    APP.get().expect("the state is created first")
}

pub fn create() {
    APP.set(Some(App {
        linked: create_signal(false),
        tools: Signal::default(),
        sites: Signal::default(),
        log: Signal::default(),
        tabs: Signal::default(),
        active_tab: Signal::default(),
        tab_access: Signal::default(),
        questions: Signal::default(),
        settings: Signal::default(),
        stored_settings: Signal::default(),
        unanswered_edits: Signal::default(),
        control: Signal::default(),
        host: create_signal(HostStatus::Connecting),
        servers: Signal::default(),
        scripts: Signal::default(),
        lesson: Signal::default(),
        damage: Signal::default(),
        route: create_signal(Route::current()),
        toast: Signal::default(),
        scope: use_current_scope(),
    }));
}

impl App {
    pub fn site(self, origin: &Origin) -> Option<Rc<SiteView>> {
        self.sites.with(|sites| sites.get(origin).cloned())
    }

    pub fn tools_of(self, origin: &Origin) -> Vec<Rc<ToolView>> {
        self.tools
            .with(|tools| tools.values().filter(|tool| tool.origin == *origin).cloned().collect())
    }

    /// Puts controls back to what the worker holds, after it has refused an edit.
    pub fn restate(self) {
        self.sites.update(|_| ());
        self.settings.update(|_| ());
        self.servers.update(|_| ());
    }

    /// The first change on a link replaces what an earlier link left.
    pub fn apply(self, change: ViewChange) {
        let first = !self.linked.get_untracked();
        merge(self.tools, change.tools, first, |tool| &tool.name);
        merge(self.sites, change.sites, first, |site| &site.origin);
        replace(self.tabs, change.tabs);
        replace(self.control, change.control);
        merge(self.questions, change.questions, first, |question| &question.id);
        replace(self.stored_settings, change.settings);
        self.follow_stored_settings();
        replace(self.linked, Some(true));
    }

    /// Shows the edit at once, so that a second one builds on it. Gives the settings to store.
    pub fn begin_edit(self, edit: impl FnOnce(&mut Settings)) -> Settings {
        self.unanswered_edits.update(|count| *count += 1);
        self.settings.update(edit);
        self.settings.get_clone_untracked()
    }

    pub fn end_edit(self) {
        self.unanswered_edits.update(|count| *count -= 1);
        self.follow_stored_settings();
    }

    /// Not while an edit is unanswered, or the echo of an earlier one would undo it.
    fn follow_stored_settings(self) {
        if self.unanswered_edits.get_untracked() == 0 {
            replace(self.settings, Some(self.stored_settings.get_clone_untracked()));
        }
    }
}

fn merge<Key: Clone + Ord, T>(
    table: Signal<Table<Key, T>>,
    delta: Delta<Key, T>,
    first: bool,
    key: fn(&T) -> &Key,
) {
    if delta.is_empty() && !first {
        return;
    }
    table.update(|table| {
        let table = Rc::make_mut(table);
        if first {
            table.clear();
        }
        for key in &delta.remove {
            table.remove(key);
        }
        table.extend(delta.put.into_iter().map(|item| (key(&item).clone(), Rc::new(item))));
    });
}

fn replace<T: PartialEq>(signal: Signal<T>, value: Option<T>) {
    if let Some(value) = value.filter(|value| signal.with_untracked(|old| old != value)) {
        signal.set(value);
    }
}
