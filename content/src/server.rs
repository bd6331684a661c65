//! The MCP client of a server in the page: its handshake, and keeping its four lists up to date.
//! Calls need none of this state, so the page script sends those itself.

use std::{collections::BTreeMap, mem};

use serde_json::{Value, json};
use tabmux_protocol::{
    Json, VERSION,
    limits::TOOLS_PER_FRAME,
    page::{ServerEvent, ToFrame},
};

const PROTOCOL_VERSION: &str = "2025-11-25";
/// One more than a frame may have, so that the hub sees the excess and names the limit.
const MAX_ITEMS: usize = TOOLS_PER_FRAME + 1;
/// Ends a list whose cursors never do.
const MAX_PAGES: usize = TOOLS_PER_FRAME;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Tools,
    Resources,
    Templates,
    Prompts,
}

impl List {
    const ALL: [Self; 4] = [Self::Tools, Self::Resources, Self::Templates, Self::Prompts];

    /// Its capability, its method, and its field in the result.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Tools => ("tools", "tools/list", "tools"),
            Self::Resources => ("resources", "resources/list", "resources"),
            Self::Templates => ("resources", "resources/templates/list", "resourceTemplates"),
            Self::Prompts => ("prompts", "prompts/list", "prompts"),
        }
    }
}

/// A list that is being read, page by page.
struct Reading {
    list: List,
    request: u32,
    items: Vec<Json>,
    /// Those followed so far.
    cursors: Vec<Json>,
    /// It has changed again meanwhile.
    stale: bool,
}

/// An object whose values stay text, since a page chooses how much they hold.
pub type Fields = BTreeMap<String, Json>;

#[derive(Default)]
enum State {
    #[default]
    Absent,
    Greeting(u32),
    Ready {
        capabilities: Option<Fields>,
    },
}

#[derive(Default)]
pub struct Server {
    state: State,
    readings: Vec<Reading>,
    last_request: u32,
    outbox: Vec<ToFrame>,
}

impl Server {
    /// Gives the lists that this event completes.
    pub fn handle(&mut self, event: ServerEvent) -> Vec<(List, Vec<Json>)> {
        match event {
            ServerEvent::Ready => self.on_ready(),
            ServerEvent::Stopped => {
                self.state = State::Absent;
                self.readings.clear();
                return List::ALL.map(|list| (list, Vec::new())).into();
            }
            ServerEvent::Notified(method) => {
                for list in List::ALL {
                    if method == format!("notifications/{}/list_changed", list.names().0) {
                        self.refresh(list);
                    }
                }
            }
            ServerEvent::Answer { id, result } => {
                let result = result.and_then(|result| result.parse().ok()).unwrap_or_default();
                return self.on_answer(id, result).into_iter().collect();
            }
        }
        Vec::new()
    }

    pub fn take_outbox(&mut self) -> Vec<ToFrame> {
        mem::take(&mut self.outbox)
    }

    /// A server also says that it is ready whenever another client in the page asks.
    fn on_ready(&mut self) {
        if !matches!(self.state, State::Absent) {
            return self.refresh_all();
        }
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": { "name": "tabmux", "version": VERSION },
        });
        self.state = State::Greeting(self.ask("initialize", params));
    }

    fn on_answer(&mut self, id: u32, mut result: Fields) -> Option<(List, Vec<Json>)> {
        if matches!(self.state, State::Greeting(request) if request == id) {
            // A server that another client has initialised may refuse a second, and still answer.
            let capabilities = result.remove("capabilities").and_then(|it| it.parse().ok());
            self.state = State::Ready { capabilities };
            self.outbox.push(ToFrame::Notify("notifications/initialized".into()));
            self.refresh_all();
            return None;
        }
        let index = self.readings.iter().position(|reading| reading.request == id)?;
        let mut reading = self.readings.swap_remove(index);
        let (_, method, field) = reading.list.names();
        let items = result.remove(field).and_then(|it| it.parse::<Vec<Json>>().ok());
        // Many servers write an empty cursor for the end, and then refuse it.
        let has_ended = reading.cursors.last().is_some_and(|cursor| cursor.text() == r#""""#);
        let Some(mut items) = items.or(has_ended.then(Vec::new)) else {
            // A refusal or a timeout leaves the list as it was.
            if reading.stale {
                self.refresh(reading.list);
            }
            return None;
        };
        // A server that ignores its own cursor sends its first page again.
        if reading.items.starts_with(&items) {
            items.clear();
        }
        reading.items.extend(items.into_iter().take(MAX_ITEMS - reading.items.len()));
        let has_room = reading.items.len() < MAX_ITEMS && reading.cursors.len() + 1 < MAX_PAGES;
        let is_new = |next: &Json| next.text().starts_with('"') && !reading.cursors.contains(next);
        if let Some(cursor) = result.remove("nextCursor").filter(|next| has_room && is_new(next)) {
            reading.request = self.ask(method, json!({ "cursor": cursor }));
            reading.cursors.push(cursor);
            self.readings.push(reading);
            return None;
        }
        if reading.stale {
            self.refresh(reading.list);
        }
        Some((reading.list, reading.items))
    }

    fn refresh_all(&mut self) {
        for list in List::ALL {
            self.refresh(list);
        }
    }

    fn refresh(&mut self, list: List) {
        let (capability, method, _) = list.names();
        let State::Ready { capabilities } = &self.state else { return };
        // Tools are asked for in any case: a hand-written server may not declare them.
        let lacks =
            |declared: &Fields| declared.get(capability).is_none_or(|it| it.text() == "null");
        if list != List::Tools && capabilities.as_ref().is_some_and(lacks) {
            return;
        }
        if let Some(reading) = self.readings.iter_mut().find(|reading| reading.list == list) {
            reading.stale = true;
            return;
        }
        let request = self.ask(method, json!({}));
        self.readings.push(Reading {
            list,
            request,
            items: Vec::new(),
            cursors: Vec::new(),
            stale: false,
        });
    }

    fn ask(&mut self, method: &str, params: Value) -> u32 {
        self.last_request = self.last_request.wrapping_add(1);
        let id = self.last_request;
        self.outbox.push(ToFrame::Ask { id, method: method.into(), params: Json::of(&params) });
        id
    }
}
