//! The WebSocket to the proxy: authentication, heartbeat, reconnection and the offline queue.

use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Timestamp,
    limits::PAYLOAD_BYTES,
    sdk::{CLOSE_RESTART, CLOSE_UNAUTHORIZED, Framing, MOVE_MS, Message, RpcError, text_result},
};

use crate::{
    messages::Credential,
    spares::Spares,
    turn::{Effect, Owner, PortId, Ticket, Turn, earliest, parsed},
};

const HEARTBEAT_MS: f64 = 20_000.0;
const HANDSHAKE_MS: f64 = 10_000.0;
const FIRST_RETRY_MS: f64 = 500.0;
const LAST_RETRY_MS: f64 = 30_000.0;
const MAX_QUEUED: usize = 100;
const ENVELOPE_BYTES: usize = 512;
const CLOSE_NORMAL: u16 = 1000;

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// Only a new address or token ends this.
    #[default]
    Idle,
    Dialling,
    /// The socket is open, but the proxy has yet to answer.
    Open,
    Connected,
    BackingOff,
}

/// A page's request to the far end.
struct Outgoing {
    id: Json,
    ticket: Ticket,
    deadline: Timestamp,
    /// Who was signed in on the page when it asked.
    owner: Option<Owner>,
    /// `None` once it is sent.
    frame: Option<Message>,
}

#[derive(Default)]
pub struct ProxyConnection {
    address: Option<(String, Framing)>,
    credential: Credential,
    spares: Spares,
    phase: Phase,
    /// When the present phase has something to do.
    due: Option<Timestamp>,
    failures: i32,
    /// Until then calls wait for this worker, and a load balancer may still pick the draining proxy.
    moving_until: Timestamp,
    error: Option<String>,
    max_message_bytes: Option<usize>,
    awaits_pong: bool,
    outgoing: Vec<Outgoing>,
}

impl ProxyConnection {
    pub fn status(&self) -> Value {
        let state = match self.phase {
            Phase::Connected => "connected",
            _ if self.address.is_none() => "disconnected",
            Phase::Idle => "unauthenticated",
            Phase::Open if self.credential.token.is_none() => "unauthenticated",
            _ if self.failures > 0 => "reconnecting",
            _ => "connecting",
        };
        json!({ "state": state, "connected": self.phase == Phase::Connected, "error": self.error })
    }

    pub fn is_connected(&self) -> bool {
        self.phase == Phase::Connected
    }

    pub fn credential(&self) -> &Credential {
        &self.credential
    }

    pub fn user(&self) -> Option<&Owner> {
        self.credential.owner.as_ref()
    }

    /// The token, unless the proxy has refused it or it has run out.
    pub fn live_token(&self, now: Timestamp) -> Option<&String> {
        let is_refused = self.phase == Phase::Idle && self.address.is_some();
        let is_expired = !self.is_connected() && self.credential.has_expired(now);
        self.credential.token.as_ref().filter(|_| !is_refused && !is_expired)
    }

    /// The user, once the proxy has accepted their token or cannot be asked.
    pub fn signed_in(&self, now: Timestamp) -> Option<&Owner> {
        let is_settled = self.is_connected() || self.address.is_none() || self.failures > 0;
        self.live_token(now).and(self.user()).filter(|_| is_settled)
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        earliest(self.outgoing.iter().map(|request| Some(request.deadline)).chain([self.due]))
    }

    pub fn set_address(&mut self, turn: &mut Turn, url: String, framing: Framing) {
        let address = Some((url, framing));
        if self.address != address {
            self.address = address;
            self.start_over(turn);
        }
    }

    pub fn set_credential(&mut self, turn: &mut Turn, credential: Credential) {
        if !credential.is_newer_than(&self.credential) {
            return;
        }
        let old = self.live_token(turn.now).map(|_| self.credential.clone());
        let credential = self.spares.replace(turn.now, old, credential);
        let is_new = credential.token != self.credential.token || self.phase == Phase::Idle;
        let is_other_user = credential.owner != self.credential.owner;
        // Another user gets another socket, so that no request on its way can reach them.
        let keeps_socket = matches!(self.phase, Phase::Dialling | Phase::Open | Phase::Connected)
            && (!is_other_user || self.credential.token.is_none());
        self.credential = credential;
        match self.credential.token.clone() {
            None => self.drop_token(turn),
            Some(_) if !is_new && !is_other_user => {}
            // MCP-FE's proxy reads a token only as the first message.
            Some(token) if keeps_socket && self.framing() == Framing::Tabmux => {
                if self.phase == Phase::Open {
                    self.due = Some(turn.now + HANDSHAKE_MS);
                }
                self.authenticate(turn, token);
            }
            Some(_) => self.start_over(turn),
        }
    }

    pub fn drop_token(&mut self, turn: &mut Turn) {
        (self.credential.token, self.spares) = (None, Spares::default());
        self.hang_up(turn, Phase::Idle, None);
        self.error = None;
    }

    /// Forgets address and user.
    pub fn reset(&mut self, turn: &mut Turn) {
        self.hang_up(turn, Phase::Idle, None);
        *self = Self { outgoing: std::mem::take(&mut self.outgoing), ..Self::default() };
    }

    pub fn opened(&mut self, turn: &mut Turn) {
        self.phase = Phase::Open;
        match self.credential.token.clone() {
            Some(token) => self.authenticate(turn, token),
            None => self.due = None,
        }
    }

    pub fn closed(&mut self, turn: &mut Turn, code: u16, reason: String) {
        if code == CLOSE_RESTART {
            self.moving_until = turn.now + f64::from(MOVE_MS);
        }
        let is_final =
            code == CLOSE_UNAUTHORIZED || code == CLOSE_NORMAL && self.framing() == Framing::McpFe;
        let reason = match (reason.is_empty(), self.phase) {
            (false, _) => reason,
            (true, Phase::Dialling) => "Cannot reach the proxy. Is it running, does it list this \
                origin, and does the worker's CSP allow it in connect-src?"
                .into(),
            (true, _) => format!("The connection closed with code {code}."),
        };
        if is_final { self.refused(turn, reason) } else { self.retry_later(turn, reason) }
    }

    /// Gives the message if it is for the worker's tools.
    pub fn received(&mut self, turn: &mut Turn, text: &str) -> Option<Message> {
        let (message, _) = Message::decode(text)?;
        self.awaits_pong = false;
        match message {
            Message::AuthError { message } => self.refused(turn, message),
            Message::AuthOk { max_message_bytes } => {
                self.max_message_bytes = max_message_bytes;
                self.spares.accepted();
                self.proved(turn);
            }
            Message::Ping => self.send(turn, Message::Pong),
            Message::Pong | Message::Auth { .. } => {}
            Message::Response { id, outcome } => {
                let index = self.outgoing.iter().position(|request| request.id == id)?;
                let outcome = outcome.map(|result| parsed(Some(&result)));
                turn.answer(
                    self.outgoing.remove(index).ticket,
                    outcome.map_err(|error| error.message),
                );
            }
            Message::Request { .. } | Message::Notification { .. } => {
                self.proved(turn);
                return Some(message);
            }
        }
        None
    }

    pub fn tick(&mut self, turn: &mut Turn) {
        let now = turn.now;
        self.fail_requests(turn, "The proxy did not answer in time.", |request| {
            request.deadline <= now
        });
        if !turn.is_past(self.due) {
            return;
        }
        match self.phase {
            Phase::Connected if !self.awaits_pong => {
                // Only a proxy that has stated its limit is known to answer pings.
                self.awaits_pong = self.max_message_bytes.is_some();
                self.due = Some(now + HEARTBEAT_MS);
                self.send(turn, Message::Ping);
            }
            Phase::BackingOff => self.dial(turn),
            _ => self.retry_later(turn, "The proxy does not answer.".into()),
        }
    }

    /// Queues a page's request for [`flush`](Self::flush).
    pub fn request(
        &mut self,
        turn: &mut Turn,
        (ticket, owner): (Ticket, Option<Owner>),
        (method, params): (String, Option<Value>),
        deadline: Timestamp,
    ) {
        let id = Json::of(&Value::from(format!("w{}", ticket.serial)));
        let params = params.as_ref().map(Json::of);
        let frame = Message::Request { id: id.clone(), method, params };
        let refusal = if self.address.is_none() {
            Some("There is no proxy to ask: pass `backendWsUrl` to init().".into())
        } else if self.outgoing.len() >= MAX_QUEUED {
            Some(format!("{MAX_QUEUED} requests are already waiting for the proxy."))
        } else {
            self.check_size(&frame.clone().encode(self.framing()), "request").err()
        };
        if let Some(refusal) = refusal {
            return turn.answer(ticket, Err(refusal));
        }
        self.outgoing.push(Outgoing { id, ticket, deadline, owner, frame: Some(frame) });
    }

    /// Sends the waiting requests if connected, but never under another user's token.
    pub fn flush(&mut self, turn: &mut Turn, is_users_tab: impl Fn(PortId) -> bool) {
        if !self.is_connected() || self.outgoing.is_empty() {
            return;
        }
        let (user, framing) = (self.user().cloned(), self.framing());
        let reason = "The request was not sent: its page has gone, or the user has changed.";
        self.fail_requests(turn, reason, |Outgoing { ticket, owner, frame, .. }| {
            frame.is_some() && (!is_users_tab(ticket.port) || owner.is_some() && *owner != user)
        });
        for frame in self.outgoing.iter_mut().filter_map(|request| request.frame.take()) {
            turn.emit(Effect::Send(frame.encode(framing)));
        }
    }

    /// An answer that is too large fails alone; sent, it would close the socket.
    pub fn respond(&self, turn: &mut Turn, id: Json, outcome: Result<Json, RpcError>) {
        let text = Message::Response { id: id.clone(), outcome }.encode(self.framing());
        match self.check_size(&text, "result") {
            Ok(()) => turn.emit(Effect::Send(text)),
            Err(error) => {
                let error = format!("The tool ran, but its result cannot be sent. {error}");
                self.send(turn, Message::Response { id, outcome: Ok(text_result(&error, true)) });
            }
        }
    }

    pub fn notify(&self, turn: &mut Turn, method: &str, params: Option<Json>) {
        if self.is_connected() {
            self.send(turn, Message::Notification { method: method.into(), params });
        }
    }

    /// For the items of a list, which shrinks to fit where another result would fail.
    pub fn room(&self) -> usize {
        self.limit().saturating_sub(ENVELOPE_BYTES)
    }

    fn limit(&self) -> usize {
        self.max_message_bytes.unwrap_or(PAYLOAD_BYTES)
    }

    fn framing(&self) -> Framing {
        self.address.as_ref().map(|(_, framing)| *framing).unwrap_or_default()
    }

    fn authenticate(&mut self, turn: &mut Turn, token: String) {
        if self.phase != Phase::Dialling {
            self.spares.sent(token.clone());
            self.send(turn, Message::Auth { token });
        }
    }

    fn send(&self, turn: &mut Turn, message: Message) {
        if matches!(self.phase, Phase::Open | Phase::Connected) {
            turn.emit(Effect::Send(message.encode(self.framing())));
        }
    }

    fn check_size(&self, text: &str, what: &str) -> Result<(), String> {
        match self.limit() {
            limit if text.len() <= limit => Ok(()),
            limit => Err(format!("The {what} is larger than the proxy's limit of {limit} bytes.")),
        }
    }

    fn proved(&mut self, turn: &mut Turn) {
        if self.phase == Phase::Open {
            self.phase = Phase::Connected;
            self.due = Some(turn.now + HEARTBEAT_MS);
            (self.failures, self.error) = (0, None);
        }
    }

    fn start_over(&mut self, turn: &mut Turn) {
        self.hang_up(turn, Phase::Idle, None);
        (self.failures, self.error) = (0, None);
        if self.credential.token.is_some() || self.framing() == Framing::Tabmux {
            self.dial(turn);
        }
    }

    fn dial(&mut self, turn: &mut Turn) {
        if let Some((url, _)) = &self.address {
            turn.emit(Effect::OpenSocket(url.clone()));
            (self.phase, self.due) = (Phase::Dialling, Some(turn.now + HANDSHAKE_MS));
        }
    }

    fn refused(&mut self, turn: &mut Turn, reason: String) {
        if let Some(next) = self.spares.after_refusal(turn.now, &self.credential) {
            self.credential = next;
            return self.start_over(turn);
        }
        self.hang_up(turn, Phase::Idle, None);
        self.error = Some(reason);
    }

    fn retry_later(&mut self, turn: &mut Turn, reason: String) {
        if turn.now < self.moving_until {
            self.failures = 0;
        }
        let ceiling = (FIRST_RETRY_MS * f64::from(1 << self.failures.min(16))).min(LAST_RETRY_MS);
        let due = turn.now + ceiling * (0.5 + turn.random / 2.0);
        self.hang_up(turn, Phase::BackingOff, Some(due));
        self.failures += 1;
        self.error = Some(reason);
    }

    /// A request that was sent may have run, so it is never sent again.
    fn hang_up(&mut self, turn: &mut Turn, next: Phase, due: Option<Timestamp>) {
        if !matches!(self.phase, Phase::Idle | Phase::BackingOff) {
            turn.emit(Effect::CloseSocket);
        }
        (self.phase, self.due, self.awaits_pong) = (next, due, false);
        self.spares.socket_closed();
        let lost = "The connection was lost before the proxy answered.";
        self.fail_requests(turn, lost, |request| request.frame.is_none());
    }

    fn fail_requests(&mut self, turn: &mut Turn, reason: &str, which: impl Fn(&Outgoing) -> bool) {
        for request in self.outgoing.extract_if(.., |request| which(request)) {
            turn.answer(request.ticket, Err(reason.into()));
        }
    }
}
