//! One MCP session, and the tabs' requests in it. Each request travels under an id of the worker's
//! own, so equal ids from two tabs never meet.

use serde_json::{Value, json};
use tabmux_protocol::{
    Timestamp, VERSION,
    sdk::{CANCELLED, RpcError},
};

use crate::turn::{Effect, ExchangeId, HttpNews, Owner, PortId, Ticket, Turn};

use super::{
    connection_name,
    transport::{Heard, Purpose, Target, Transport},
};

const PROTOCOL_VERSION: &str = "2025-11-25";
const INITIALIZE_ID: u32 = 0;
const OPENING_MS: f64 = 10_000.0;
const RELISTEN_MS: f64 = 5_000.0;
const MAX_PENDING: usize = 1_000;
const PROGRESS_TOKEN: &str = "/params/_meta/progressToken";

#[derive(PartialEq)]
enum Phase {
    /// The next request opens it again.
    Closed,
    Opening,
    Ready,
}

struct Pending {
    id: u32,
    ticket: Ticket,
    request_id: Value,
    /// As the page wrote it.
    payload: Value,
    is_sent: bool,
    was_refused: bool,
}

pub struct Connection {
    pub id: u32,
    /// A server may know the session by a cookie, so equal headers do not make an equal user.
    pub owner: Option<Owner>,
    transport: Transport,
    phase: Phase,
    /// The end of patience while opening; afterwards, when to listen again.
    due: Option<Timestamp>,
    /// The result of `initialize`.
    server: Value,
    tabs: Vec<PortId>,
    joining: Vec<Ticket>,
    pending: Vec<Pending>,
}

pub fn respond(turn: &mut Turn, ticket: Ticket, request_id: &Value, outcome: Result<Value, &str>) {
    let mut response =
        json!({ "type": "/#/mcp/response", "requestId": request_id, "payload": null });
    match outcome {
        Ok(payload) => response["payload"] = payload,
        Err(error) => response["error"] = error.into(),
    }
    turn.emit(Effect::Answer(ticket, response));
}

impl Connection {
    pub fn new(id: u32, target: Target, owner: Option<Owner>) -> Self {
        Self {
            id,
            owner,
            transport: Transport::new(id, target),
            phase: Phase::Closed,
            due: None,
            server: Value::Null,
            tabs: Vec::new(),
            joining: Vec::new(),
            pending: Vec::new(),
        }
    }

    pub fn target(&self) -> &Target {
        &self.transport.target
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        self.due
    }

    pub fn is_used(&self) -> bool {
        !self.tabs.is_empty() || !self.joining.is_empty()
    }

    pub fn join(&mut self, turn: &mut Turn, ticket: Ticket) {
        self.joining.push(ticket);
        self.advance(turn);
    }

    /// Tells whether another tab still uses it.
    pub fn leave(&mut self, turn: &mut Turn, port: PortId) -> bool {
        self.cancel(turn, port, None);
        self.tabs.retain(|tab| *tab != port);
        for ticket in self.joining.extract_if(.., |ticket| ticket.port == port) {
            turn.answer(ticket, Err("The connection was closed.".into()));
        }
        if !self.is_used() {
            self.transport.close(turn);
        }
        self.is_used()
    }

    pub fn request(&mut self, turn: &mut Turn, ticket: Ticket, request_id: Value, payload: Value) {
        let outcome = match payload["method"].as_str() {
            None => Err("The payload must be a JSON-RPC request with a `method`."),
            // The session is shared, so the handshake is the worker's.
            Some("initialize") => {
                Ok(json!({ "jsonrpc": "2.0", "id": payload["id"], "result": self.server }))
            }
            Some(method) if method.starts_with("notifications/") => Ok(Value::Null),
            Some(_) if self.pending.len() >= MAX_PENDING => {
                Err("1000 requests are already waiting for this server.")
            }
            Some(_) => {
                let (id, is_sent, was_refused) = (ticket.serial, false, false);
                self.pending.push(Pending {
                    id,
                    ticket,
                    request_id,
                    payload,
                    is_sent,
                    was_refused,
                });
                return self.advance(turn);
            }
        };
        respond(turn, ticket, &request_id, outcome);
    }

    /// One of the tab's requests, or all.
    pub fn cancel(&mut self, turn: &mut Turn, port: PortId, request_id: Option<&Value>) {
        let is_meant = |own: &mut Pending| {
            own.ticket.port == port && request_id.is_none_or(|id| *id == own.request_id)
        };
        for pending in self.pending.extract_if(.., is_meant) {
            if pending.is_sent {
                let notice = json!({ "jsonrpc": "2.0", "method": CANCELLED, "params": { "requestId": pending.id } });
                self.transport.post(turn, Purpose::Other, &notice);
                self.transport.abort(turn, |purpose| purpose == Purpose::Request(pending.id));
            }
            respond(turn, pending.ticket, &pending.request_id, Err("The request was cancelled."));
        }
    }

    pub fn tick(&mut self, turn: &mut Turn) {
        if self.due.take_if(|due| *due <= turn.now).is_some() {
            match self.phase {
                Phase::Ready => self.transport.listen(turn),
                _ => self.fail(turn, "The server did not finish `initialize` in time."),
            }
        }
    }

    pub fn on_http(&mut self, turn: &mut Turn, exchange: ExchangeId, news: HttpNews) {
        for heard in self.transport.hear(turn, exchange, news) {
            match heard {
                Heard::Message(message) => self.on_message(turn, message),
                Heard::Endpoint => self.initialize(turn),
                Heard::Ended { purpose, status, error } => {
                    self.on_end(turn, purpose, status, error)
                }
            }
        }
    }

    /// Opens the session if need be, and serves whoever waits for it.
    fn advance(&mut self, turn: &mut Turn) {
        match self.phase {
            Phase::Opening => {}
            Phase::Closed => {
                (self.phase, self.due) = (Phase::Opening, Some(turn.now + OPENING_MS));
                self.initialize(turn);
            }
            Phase::Ready => {
                for ticket in self.joining.drain(..) {
                    self.tabs.retain(|tab| *tab != ticket.port);
                    self.tabs.push(ticket.port);
                    let connected = json!({
                        "type": "/#/mcp/connected", "connectionId": connection_name(self.id), "server": self.server,
                    });
                    turn.emit(Effect::Answer(ticket, connected));
                }
                for pending in self.pending.iter_mut().filter(|pending| !pending.is_sent) {
                    pending.is_sent = true;
                    let mut message = pending.payload.clone();
                    (message["jsonrpc"], message["id"]) = ("2.0".into(), pending.id.into());
                    if let Some(token) = message.pointer_mut(PROGRESS_TOKEN) {
                        *token = pending.id.into();
                    }
                    self.transport.post(turn, Purpose::Request(pending.id), &message);
                }
            }
        }
    }

    fn initialize(&mut self, turn: &mut Turn) {
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": { "name": "tabmux-sdk", "version": VERSION },
        });
        let request = json!({ "jsonrpc": "2.0", "id": INITIALIZE_ID, "method": "initialize", "params": params });
        self.transport.post(turn, Purpose::Initialize, &request);
    }

    fn on_message(&mut self, turn: &mut Turn, mut message: Value) {
        match (message["method"].as_str(), message.get("id")) {
            (Some("ping"), Some(id)) => {
                self.transport.post(
                    turn,
                    Purpose::Other,
                    &json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
                );
            }
            (Some(method), Some(id)) => {
                let refusal = json!({ "jsonrpc": "2.0", "id": id, "error": RpcError::unknown_method(method) });
                self.transport.post(turn, Purpose::Other, &refusal);
            }
            (Some(_), None) => self.on_notification(turn, message),
            (None, Some(id)) if *id == INITIALIZE_ID => self.on_initialized(turn, message),
            (None, Some(id)) => {
                let Some(index) = self.pending.iter().position(|pending| *id == pending.id) else {
                    return;
                };
                let Pending { ticket, request_id, payload, .. } = self.pending.remove(index);
                message["id"] = payload.get("id").unwrap_or(&request_id).clone();
                respond(turn, ticket, &request_id, Ok(message));
            }
            (None, None) => {}
        }
    }

    /// Progress goes to the tab that asked for it, and all else to every tab.
    fn on_notification(&self, turn: &mut Turn, mut message: Value) {
        let mut ports = self.tabs.clone();
        if let Some(token) = message.pointer_mut("/params/progressToken") {
            let Some(pending) = self.pending.iter().find(|pending| *token == pending.id) else {
                return;
            };
            *token = pending.payload.pointer(PROGRESS_TOKEN).cloned().unwrap_or_default();
            ports = vec![pending.ticket.port];
        }
        let news = json!({
            "type": "/#/mcp/notification", "connectionId": connection_name(self.id), "payload": message,
        });
        turn.effects.extend(ports.into_iter().map(|port| Effect::Tell(port, news.clone())));
    }

    fn on_initialized(&mut self, turn: &mut Turn, mut response: Value) {
        let Some(version) = response["result"]["protocolVersion"].as_str() else {
            return self
                .fail(turn, &format!("The server refused `initialize`: {}", response["error"]));
        };
        self.transport.version = Some(version.into());
        self.server = response["result"].take();
        let notice = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.transport.post(turn, Purpose::Initialized, &notice);
    }

    fn on_end(&mut self, turn: &mut Turn, purpose: Purpose, status: u16, error: Option<String>) {
        let is_streamable = self.transport.endpoint.is_none();
        let is_answered = self.transport.version.is_some();
        let reason = error.as_deref().unwrap_or("The server's response held no MCP answer.");
        match purpose {
            Purpose::Initialize if is_streamable && matches!(status, 400 | 404 | 405) => {
                self.transport.listen(turn)
            }
            Purpose::Initialize if is_answered || !is_streamable && error.is_none() => {}
            Purpose::Initialized if error.is_none() => {
                (self.phase, self.due) = (Phase::Ready, None);
                if is_streamable {
                    self.transport.listen(turn);
                }
                self.advance(turn);
            }
            // A server may offer no stream; one that broke is worth another try.
            Purpose::Listen if is_streamable && self.phase == Phase::Ready => {
                self.due = (status < 300).then_some(turn.now + RELISTEN_MS);
            }
            Purpose::Initialize | Purpose::Initialized | Purpose::Listen => self.fail(turn, reason),
            Purpose::Request(id) if is_streamable || error.is_some() => {
                self.on_unanswered(turn, id, status, reason)
            }
            Purpose::Request(_) | Purpose::Other => {}
        }
    }

    /// A server that has forgotten the session did not run the request, so it goes once more.
    /// The specification says 404 for that; servers made from the official examples say 400.
    fn on_unanswered(&mut self, turn: &mut Turn, id: u32, status: u16, reason: &str) {
        let Some(index) = self.pending.iter().position(|pending| pending.id == id) else { return };
        let pending = &mut self.pending[index];
        if matches!(status, 400 | 404) && !pending.was_refused {
            (pending.is_sent, pending.was_refused) = (false, true);
            if self.phase == Phase::Ready {
                self.transport.forget_session(turn);
                self.phase = Phase::Closed;
            }
            return self.advance(turn);
        }
        let pending = self.pending.remove(index);
        respond(turn, pending.ticket, &pending.request_id, Err(reason));
    }

    fn fail(&mut self, turn: &mut Turn, reason: &str) {
        self.transport.abort(turn, |_| true);
        self.transport.forget_session(turn);
        (self.phase, self.due) = (Phase::Closed, None);
        let error = format!("No MCP connection to {}. {reason}", self.target().url);
        for ticket in self.joining.drain(..) {
            turn.emit(Effect::Answer(
                ticket,
                json!({ "type": "/#/mcp/connected", "error": error }),
            ));
        }
        for pending in self.pending.drain(..) {
            respond(turn, pending.ticket, &pending.request_id, Err(&error));
        }
    }
}
