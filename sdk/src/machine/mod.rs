//! Every decision of the worker: inputs in, effects out.

mod owners;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};
use tabmux_events::{Entry, Filter};
use tabmux_protocol::{
    Json, Timestamp,
    sdk::{CANCELLED, FOCUSED, Message, RpcError, TOOLS_CHANGED},
};

use crate::{
    calls::Calls,
    mcp::Servers,
    messages::{FromPage, Join},
    proxy::ProxyConnection,
    tabs::{Tab, Tabs},
    tool::{self, Tool},
    turn::{Effect, Input, Owner, PortId, StoreJob, Ticket, Turn, earliest, parsed},
};

/// A burst of registrations makes one notification.
const NOTICE_DELAY_MS: f64 = 25.0;

enum Answer {
    Now(Value),
    /// Whoever has taken the ticket gives it.
    Later,
}

#[derive(Default)]
pub struct Machine {
    tabs: Tabs,
    proxy: ProxyConnection,
    calls: Calls,
    servers: Servers,
    notice_due: Option<Timestamp>,
    told: owners::Told,
}

impl Machine {
    pub fn handle(&mut self, now: Timestamp, random: f64, input: Input) -> Vec<Effect> {
        let mut turn = Turn { now, random, effects: Vec::new() };
        let focus_told =
            self.tabs.last_focus(self.proxy.user()).filter(|_| self.proxy.is_connected());
        self.dispatch(&mut turn, input);
        self.settle_owners(&mut turn);
        let focus = self.tabs.last_focus(self.proxy.user());
        if let Some(focus) = focus.filter(|focus| Some(*focus) > focus_told) {
            // An age, since the clocks of a user's devices differ.
            let params = Json::of(&json!({ "agoMs": (now - focus).max(0.0) as u64 }));
            self.proxy.notify(&mut turn, FOCUSED, Some(params));
        }
        if !self.proxy.is_connected() {
            self.calls.cancel_all(&mut turn);
        }
        turn.effects
    }

    /// When to send [`Input::Tick`].
    pub fn deadline(&self) -> Option<Timestamp> {
        let Self { tabs, proxy, calls, servers, notice_due, .. } = self;
        earliest([
            tabs.deadline(),
            proxy.deadline(),
            calls.deadline(),
            servers.deadline(),
            *notice_due,
        ])
    }

    fn dispatch(&mut self, turn: &mut Turn, input: Input) {
        match input {
            Input::Page(ticket, message) => match self.on_page(turn, ticket, message) {
                Ok(Answer::Later) => {}
                Ok(Answer::Now(result)) => turn.answer(ticket, Ok(result)),
                Err(error) => turn.answer(ticket, Err(error)),
            },
            Input::TabGone(port) => self.remove_tab(turn, port),
            Input::SocketOpened => self.proxy.opened(turn),
            Input::SocketClosed { code, reason } => self.proxy.closed(turn, code, reason),
            Input::SocketText(text) => {
                if let Some(message) = self.proxy.received(turn, &text) {
                    self.on_proxy(turn, message);
                }
            }
            Input::Found(call, events) => self.calls.found(turn, &self.proxy, call, &events),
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
            FromPage::Join(join) => {
                self.join(turn, port, *join);
                return Ok(Answer::Now(self.credential_for(turn.now, port)));
            }
            FromPage::Describe { tab } => self.tabs.describe(turn.now, port, tab)?,
            FromPage::Leave {} => self.remove_tab(turn, port),
            FromPage::Auth { credential, owner } => {
                self.hear_of_user(turn, port, owner, credential)
            }
            FromPage::Register { tool, owner } => {
                self.tabs.register(port, owner, Tool::new(tool)?)?;
                self.tools_changed(turn);
            }
            FromPage::Unregister { name } => {
                self.tabs.unregister(port, &name)?;
                self.tools_changed(turn);
            }
            FromPage::Returned { call_id, value } => {
                self.calls.finish(turn, &self.proxy, (port, call_id), &tool::result(value));
            }
            FromPage::Threw { call_id, message } => {
                self.calls.finish(turn, &self.proxy, (port, call_id), &tool::failure(&message));
            }
            FromPage::Request { method, params, deadline, owner } => {
                self.proxy.request(turn, (ticket, owner), (method, params), deadline);
                return Ok(Answer::Later);
            }
            FromPage::StoreEvents { entries, owner, were_ownerless } => {
                let entries = entries.iter().map(Entry::to_event).collect();
                return store(turn, ticket, owner, StoreJob::Add { entries, were_ownerless });
            }
            FromPage::GetEvents { filter, owner } => {
                let filter = Filter::parse(&filter, Filter::DEFAULT_LIMIT)?;
                return store(turn, ticket, owner, StoreJob::Find(filter));
            }
            FromPage::ClearEvents { owner } => return store(turn, ticket, owner, StoreJob::Clear),
            FromPage::McpConnect { target_url, headers } => {
                let asker = (ticket, self.tabs.owner(port).cloned());
                self.servers.connect(turn, asker, target_url, &headers.unwrap_or_default());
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
        Ok(Answer::Now(Value::Null))
    }

    fn on_proxy(&mut self, turn: &mut Turn, message: Message) {
        match message {
            Message::Request { id, method, params } => match method.as_str() {
                "tools/call" => {
                    self.calls.start(turn, &self.proxy, &self.tabs, id, &parsed(params.as_ref()));
                }
                "tools/list" => self.proxy.respond(
                    turn,
                    id,
                    Ok(Json::of(&self.tabs.listing(self.proxy.user(), self.proxy.room()))),
                ),
                "ping" => self.proxy.respond(turn, id, Ok(Json::empty_object())),
                _ => self.proxy.respond(turn, id, Err(RpcError::unknown_method(&method))),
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
        self.hear_of_user(turn, port, join.owner, join.credential.unwrap_or_default());
        if let Some(url) = join.backend_ws_url {
            self.proxy.set_address(turn, url, join.framing);
        }
    }

    fn remove_tab(&mut self, turn: &mut Turn, port: PortId) {
        if self.tabs.remove(port) {
            self.tools_changed(turn);
        }
        let cause = "The tab was closed or left its page during the call.";
        self.calls.tab_lost(turn, &self.proxy, port, cause);
        self.servers.leave(turn, port, None);
        if self.tabs.ports().next().is_none() {
            self.proxy.reset(turn);
        }
    }

    fn tick(&mut self, turn: &mut Turn) {
        for port in self.tabs.silent(turn.now) {
            self.remove_tab(turn, port);
        }
        self.calls.tick(turn, &self.proxy);
        self.proxy.tick(turn);
        self.servers.tick(turn);
        if self.notice_due.take_if(|due| *due <= turn.now).is_some() {
            self.proxy.notify(turn, TOOLS_CHANGED, None);
        }
    }

    fn tools_changed(&mut self, turn: &Turn) {
        self.notice_due.get_or_insert(turn.now + NOTICE_DELAY_MS);
    }
}

fn store(
    turn: &mut Turn,
    ticket: Ticket,
    owner: Option<Owner>,
    job: StoreJob,
) -> Result<Answer, String> {
    turn.emit(Effect::Store(ticket, owner, job));
    Ok(Answer::Later)
}
