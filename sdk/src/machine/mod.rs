//! Every decision of the worker: inputs in, effects out.

#[cfg(test)]
mod tests;

use serde_json::{Value, json};
use tabmux_events::{Entry, Filter};
use tabmux_protocol::{
    Json, Timestamp,
    sdk::{CANCELLED, FOCUSED, Message, RpcError, TOOLS_CHANGED, text_result},
};

use crate::{
    calls::Calls,
    link::Link,
    mcp::Servers,
    messages::{Credential, FromPage, Join},
    tabs::{Tab, Tabs},
    tool::{self, Tool},
    turn::{Effect, Input, PortId, StoreJob, Ticket, Turn, earliest, parsed},
};

/// A burst of registrations makes one notification.
const NOTICE_DELAY_MS: f64 = 25.0;

enum Answer {
    Now,
    /// Whoever has taken the ticket gives it.
    Later,
}

#[derive(Default)]
pub struct Machine {
    tabs: Tabs,
    link: Link,
    calls: Calls,
    servers: Servers,
    notice_due: Option<Timestamp>,
}

impl Machine {
    pub fn handle(&mut self, now: Timestamp, random: f64, input: Input) -> Vec<Effect> {
        let mut turn = Turn { now, random, effects: Vec::new() };
        let (status, credential) = (self.link.status(), self.link.credential().clone());
        let focus_told = self.tabs.last_focus().filter(|_| self.link.is_connected());
        self.dispatch(&mut turn, input);
        if let Some(focus) = self.tabs.last_focus().filter(|focus| Some(*focus) > focus_told) {
            // An age, since the clocks of a user's devices differ.
            let params = Json::of(&json!({ "agoMs": (now - focus).max(0.0) as u64 }));
            self.link.notify(&mut turn, FOCUSED, Some(params));
        }
        if !self.link.is_connected() {
            self.calls.cancel_all(&mut turn);
        }
        if credential != *self.link.credential() {
            self.tell_all(&mut turn, self.credential_news());
        }
        if status != self.link.status() {
            self.tell_all(&mut turn, self.status_news());
        }
        turn.effects
    }

    /// When to send [`Input::Tick`].
    pub fn deadline(&self) -> Option<Timestamp> {
        let Self { tabs, link, calls, servers, notice_due } = self;
        earliest([
            tabs.deadline(),
            link.deadline(),
            calls.deadline(),
            servers.deadline(),
            *notice_due,
        ])
    }

    fn dispatch(&mut self, turn: &mut Turn, input: Input) {
        match input {
            Input::Page(ticket, message) => match self.on_page(turn, ticket, message) {
                Ok(Answer::Later) => {}
                outcome => turn.answer(ticket, outcome.map(|_| Value::Null)),
            },
            Input::TabGone(port) => self.remove_tab(turn, port),
            Input::SocketOpened => self.link.opened(turn),
            Input::SocketClosed { code, reason } => self.link.closed(turn, code, reason),
            Input::SocketText(text) => {
                if let Some(message) = self.link.received(turn, &text) {
                    self.on_proxy(turn, message);
                }
            }
            Input::Found(call, events) => self.calls.found(turn, &self.link, call, &events),
            Input::Http(exchange, news) => self.servers.on_http(turn, exchange, news),
            Input::Tick => self.tick(turn),
        }
    }

    fn on_page(
        &mut self,
        turn: &mut Turn,
        ticket: Ticket,
        message: FromPage,
    ) -> Result<Answer, String> {
        let port = ticket.port;
        match message {
            FromPage::Join(join) => self.join(turn, port, *join),
            FromPage::Describe { tab } => self.tabs.describe(turn.now, port, tab)?,
            FromPage::Leave {} => self.remove_tab(turn, port),
            FromPage::Auth { credential } => self.link.set_credential(turn, credential),
            FromPage::Register { tool } => {
                self.tabs.register(port, Tool::new(tool)?)?;
                self.tools_changed(turn);
            }
            FromPage::Unregister { name } => {
                self.tabs.unregister(port, &name)?;
                self.tools_changed(turn);
            }
            FromPage::Returned { call_id, value } => {
                self.calls.finish(turn, &self.link, (port, call_id), &tool::result(value));
            }
            FromPage::Threw { call_id, message } => {
                self.calls.finish(turn, &self.link, (port, call_id), &text_result(&message, true));
            }
            FromPage::Request { method, params, deadline } => {
                self.link.request(turn, ticket, (method, params), deadline);
                return Ok(Answer::Later);
            }
            FromPage::StoreEvents { entries } => {
                return store(
                    turn,
                    ticket,
                    StoreJob::Add(entries.iter().map(Entry::to_event).collect()),
                );
            }
            FromPage::GetEvents { filter } => {
                return store(
                    turn,
                    ticket,
                    StoreJob::Find(Filter::parse(&filter, Filter::DEFAULT_LIMIT)?),
                );
            }
            FromPage::ClearEvents {} => return store(turn, ticket, StoreJob::Clear),
            FromPage::McpConnect { target_url, headers } => {
                self.servers.connect(turn, ticket, target_url, &headers.unwrap_or_default());
                return Ok(Answer::Later);
            }
            FromPage::McpRequest { connection_id, request_id, payload } => {
                self.servers.request(turn, ticket, connection_id.as_deref(), request_id, payload);
                return Ok(Answer::Later);
            }
            FromPage::McpCancel { request_id } => self.servers.cancel(turn, port, &request_id),
            FromPage::McpDisconnect { connection_id } => {
                self.servers.leave(turn, port, Some(&connection_id));
            }
        }
        Ok(Answer::Now)
    }

    fn on_proxy(&mut self, turn: &mut Turn, message: Message) {
        match message {
            Message::Request { id, method, params } => match method.as_str() {
                "tools/call" => {
                    self.calls.start(turn, &self.link, &self.tabs, id, &parsed(params.as_ref()));
                }
                "tools/list" => self.link.respond(turn, id, Ok(Json::of(&self.tabs.listing()))),
                "ping" => self.link.respond(turn, id, Ok(Json::empty_object())),
                _ => self.link.respond(turn, id, Err(RpcError::unknown_method(&method))),
            },
            Message::Notification { method, params } if method == CANCELLED => {
                self.calls.cancel(turn, &parsed(params.as_ref())["requestId"]);
            }
            _ => {}
        }
    }

    fn join(&mut self, turn: &mut Turn, port: PortId, join: Join) {
        self.tabs
            .add(turn.now, Tab::new(port, join.tab, join.lock.is_some(), join.call_timeout_ms));
        turn.effects.extend(join.lock.map(|lock| Effect::Watch(port, lock)));
        turn.effects.extend(join.retention.map(Effect::Retain));
        if let Some(credential) = join.credential {
            self.link.set_credential(turn, credential);
        }
        if let Some(url) = join.backend_ws_url {
            self.link.set_address(turn, url, join.framing);
        }
        turn.emit(Effect::Tell(port, self.credential_news()));
        turn.emit(Effect::Tell(port, self.status_news()));
    }

    fn remove_tab(&mut self, turn: &mut Turn, port: PortId) {
        if self.tabs.remove(port) {
            self.tools_changed(turn);
        }
        self.calls.tab_gone(turn, &self.link, port);
        self.servers.leave(turn, port, None);
        // A ServiceWorker outlives the last tab, but the user's token must not.
        if self.tabs.ports().next().is_none() {
            self.link.reset(turn);
        }
    }

    fn tick(&mut self, turn: &mut Turn) {
        for port in self.tabs.silent(turn.now) {
            self.remove_tab(turn, port);
        }
        self.calls.tick(turn, &self.link);
        self.link.tick(turn);
        self.servers.tick(turn);
        if self.notice_due.take_if(|due| *due <= turn.now).is_some() {
            self.link.notify(turn, TOOLS_CHANGED, None);
        }
    }

    fn tools_changed(&mut self, turn: &Turn) {
        self.notice_due.get_or_insert(turn.now + NOTICE_DELAY_MS);
    }

    fn credential_news(&self) -> Value {
        let Credential { token, since } = self.link.credential();
        json!({ "type": "auth", "credential": { "token": token, "since": since } })
    }

    fn status_news(&self) -> Value {
        json!({ "type": "status", "status": self.link.status() })
    }

    fn tell_all(&self, turn: &mut Turn, message: Value) {
        turn.effects.extend(self.tabs.ports().map(|port| Effect::Tell(port, message.clone())));
    }
}

fn store(turn: &mut Turn, ticket: Ticket, job: StoreJob) -> Result<Answer, String> {
    turn.emit(Effect::Store(ticket, job));
    Ok(Answer::Later)
}
