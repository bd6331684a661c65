//! What the worker and the browser have told this page, as signals.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use sycamore::prelude::*;
use tabmux_browser::tabs::Tab;
use tabmux_protocol::{
    catalog::Delta,
    limits::LOGGED_CALLS,
    log::LogEntry,
    panel::{HostStatus, Question, SiteView, TabView, ToolView, ViewChange},
    script::ScriptsView,
    server::ServersStatus,
    site::Settings,
};

use crate::route::Route;

/// Cheap to take out of its signal. That matters: no view may be built while a signal is borrowed.
pub type Table<K, V> = Rc<BTreeMap<K, Rc<V>>>;

#[derive(Clone, Copy)]
pub struct App {
    /// Whether the worker has answered on the present link.
    pub linked: Signal<bool>,
    /// By stable name.
    pub tools: Signal<Table<String, ToolView>>,
    /// By origin.
    pub sites: Signal<Table<String, SiteView>>,
    /// By serial.
    pub log: Signal<Table<u64, LogEntry>>,
    /// Most recently focused first.
    pub tabs: Signal<Vec<TabView>>,
    /// The tab beside the panel; if the panel is itself a tab, the page that the user saw last.
    pub active_tab: Signal<Option<Tab>>,
    pub questions: Signal<Vec<Question>>,
    pub settings: Signal<Settings>,
    pub host: Signal<HostStatus>,
    pub servers: Signal<ServersStatus>,
    pub scripts: Signal<ScriptsView>,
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
        questions: Signal::default(),
        settings: Signal::default(),
        host: create_signal(HostStatus::Connecting),
        servers: Signal::default(),
        scripts: Signal::default(),
        route: create_signal(Route::current()),
        toast: Signal::default(),
        scope: use_current_scope(),
    }));
}

impl App {
    /// The first change on a link replaces what an earlier link left.
    pub fn apply(self, change: ViewChange) {
        let first = !self.linked.get_untracked();
        merge(self.tools, change.tools, first, |tool| &tool.name);
        merge(self.sites, change.sites, first, |site| &site.origin);
        replace(self.tabs, change.tabs);
        replace(self.questions, change.questions);
        replace(self.settings, change.settings);
        replace(self.linked, Some(true));
    }

    pub fn record(self, entries: Vec<LogEntry>) {
        self.log.update(|log| {
            let log = Rc::make_mut(log);
            for entry in entries {
                // A stored copy may arrive after the news that its call has ended.
                if entry.end.is_some() || !log.contains_key(&entry.serial) {
                    log.insert(entry.serial, Rc::new(entry));
                }
            }
            while log.len() > LOGGED_CALLS {
                log.pop_first();
            }
        });
    }
}

fn merge<T>(table: Signal<Table<String, T>>, delta: Delta<T>, first: bool, key: fn(&T) -> &String) {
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
