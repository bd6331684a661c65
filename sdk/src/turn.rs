//! What goes into the machine, and what comes out of it.

use serde_json::{Value, json};
use tabmux_events::{Event, Filter, Retention};
use tabmux_protocol::{Json, Timestamp};

use crate::messages::FromPage;

/// Names a tab's port, for as long as the worker lives.
pub type PortId = u32;
pub type CallId = u32;
/// A user, as the page names the holder of a token.
pub type Owner = String;

/// Names an HTTP request to an MCP server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExchangeId {
    pub connection: u32,
    pub serial: u32,
}

/// Names a page's request. Each gets exactly one [`Effect::Answer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub port: PortId,
    pub serial: u32,
}

pub enum Input {
    Page(Ticket, FromPage),
    TabGone(PortId),
    SocketOpened,
    SocketText(String),
    SocketClosed {
        code: u16,
        reason: String,
    },
    /// Answers an [`Effect::Search`].
    Found(CallId, Result<Vec<Event>, String>),
    Http(ExchangeId, HttpNews),
    /// The machine's deadline has come.
    Tick,
}

pub enum HttpNews {
    Head {
        status: u16,
        is_event_stream: bool,
        session: Option<String>,
    },
    Chunk(Vec<u8>),
    /// With the browser's reason, if it failed.
    End(Option<String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Answer(Ticket, Value),
    Tell(PortId, Value),
    /// Reports [`Input::TabGone`] once the tab no longer holds this Web Lock.
    Watch(PortId, String),
    /// Nothing more may be heard from an earlier socket.
    OpenSocket(String),
    Send(String),
    CloseSocket,
    Retain(Retention),
    /// The shell answers the ticket.
    Store(Ticket, Option<Owner>, StoreJob),
    Search(CallId, Option<Owner>, Filter),
    /// The first user ever to sign in gets the events that have no owner.
    SignedIn(Owner),
    Fetch(ExchangeId, HttpRequest),
    Abort(ExchangeId),
}

#[derive(Debug, PartialEq)]
pub enum StoreJob {
    /// Answers, for each, the stored event's `id` or an `error`.
    Add {
        entries: Vec<Result<Event, String>>,
        were_ownerless: bool,
    },
    Find(Filter),
    Clear,
}

#[derive(Debug, PartialEq)]
pub struct HttpRequest {
    pub method: &'static str,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

/// The handling of one input.
pub struct Turn {
    pub now: Timestamp,
    /// From 0 to 1.
    pub random: f64,
    pub effects: Vec<Effect>,
}

impl Turn {
    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn answer(&mut self, ticket: Ticket, outcome: Result<Value, String>) {
        self.emit(Effect::Answer(ticket, reply(outcome)));
    }

    pub fn is_past(&self, deadline: Option<Timestamp>) -> bool {
        deadline.is_some_and(|deadline| deadline <= self.now)
    }
}

pub fn reply(outcome: Result<Value, String>) -> Value {
    match outcome {
        Ok(result) => json!({ "result": result }),
        Err(error) => json!({ "error": error }),
    }
}

/// `null` for what is absent, or nested too deeply to read.
pub fn parsed(json: Option<&Json>) -> Value {
    json.and_then(|json| json.parse().ok()).unwrap_or_default()
}

pub fn earliest(deadlines: impl IntoIterator<Item = Option<Timestamp>>) -> Option<Timestamp> {
    deadlines.into_iter().flatten().reduce(f64::min)
}
