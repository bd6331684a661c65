//! The proxy's tool calls, from request to response.

use serde_json::{Value, json};
use tabmux_events::{Event, Tool as EventTool};
use tabmux_protocol::{
    Json, Timestamp,
    call::UNKNOWN,
    sdk::{TABS_TOOL, text_result},
};

use crate::{
    proxy::ProxyConnection,
    tabs::Tabs,
    turn::{CallId, Effect, Owner, PortId, Turn, earliest, parsed},
};

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Tab { port: PortId, deadline: Timestamp },
    Store(EventTool),
}

struct Call {
    id: CallId,
    /// The proxy's id for it.
    request: Json,
    runner: Runner,
}

impl Call {
    fn port(&self) -> Option<PortId> {
        if let Runner::Tab { port, .. } = self.runner { Some(port) } else { None }
    }

    fn deadline(&self) -> Option<Timestamp> {
        if let Runner::Tab { deadline, .. } = self.runner { Some(deadline) } else { None }
    }

    fn give_up(self, turn: &mut Turn, proxy: &ProxyConnection, cause: &str) {
        self.abort(turn);
        proxy.respond(turn, self.request, Ok(text_result(&format!("{cause} {UNKNOWN}"), true)));
    }

    fn abort(&self, turn: &mut Turn) {
        if let Some(port) = self.port() {
            turn.emit(Effect::Tell(port, json!({ "type": "cancel", "callId": self.id })));
        }
    }
}

#[derive(Default)]
pub struct Calls {
    running: Vec<Call>,
    last_id: CallId,
}

impl Calls {
    pub fn start(
        &mut self,
        turn: &mut Turn,
        proxy: &ProxyConnection,
        tabs: &Tabs,
        request: Json,
        params: &Value,
    ) {
        let name = params["name"].as_str().unwrap_or_default();
        if name == TABS_TOOL {
            return proxy.respond(turn, request, Ok(json_text(&tabs.summary(proxy.user()))));
        }
        self.last_id += 1;
        let id = self.last_id;
        match dispatch(turn, tabs, proxy.user(), id, name, &params["arguments"]) {
            Ok(runner) => self.running.push(Call { id, request, runner }),
            Err(refusal) => proxy.respond(turn, request, Ok(text_result(&refusal, true))),
        }
    }

    /// Only the tab that was given the call can end it.
    pub fn finish(
        &mut self,
        turn: &mut Turn,
        proxy: &ProxyConnection,
        (port, id): (PortId, CallId),
        result: &Json,
    ) {
        for call in self.take(|call| call.id == id && call.port() == Some(port)) {
            proxy.respond(turn, call.request, Ok(result.clone()));
        }
    }

    pub fn found(
        &mut self,
        turn: &mut Turn,
        proxy: &ProxyConnection,
        id: CallId,
        events: &Result<Vec<Event>, String>,
    ) {
        for call in self.take(|call| call.id == id) {
            let Runner::Store(tool) = call.runner else { continue };
            let result = match events {
                Ok(events) => json_text(&tool.answer(events, proxy.room())),
                Err(error) => text_result(error, true),
            };
            proxy.respond(turn, call.request, Ok(result));
        }
    }

    pub fn tab_lost(
        &mut self,
        turn: &mut Turn,
        proxy: &ProxyConnection,
        port: PortId,
        cause: &str,
    ) {
        for call in self.take(|call| call.port() == Some(port)) {
            call.give_up(turn, proxy, cause);
        }
    }

    pub fn tick(&mut self, turn: &mut Turn, proxy: &ProxyConnection) {
        for call in self.take(|call| turn.is_past(call.deadline())) {
            call.give_up(turn, proxy, "The tool did not answer within the page's `callTimeoutMs`.");
        }
    }

    pub fn cancel(&mut self, turn: &mut Turn, request: &Value) {
        for call in self.take(|call| parsed(Some(&call.request)) == *request) {
            call.abort(turn);
        }
    }

    pub fn cancel_all(&mut self, turn: &mut Turn) {
        for call in self.running.drain(..) {
            call.abort(turn);
        }
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        earliest(self.running.iter().map(Call::deadline))
    }

    fn take(&mut self, which: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.running.extract_if(.., |call| which(call)).collect()
    }
}

fn dispatch(
    turn: &mut Turn,
    tabs: &Tabs,
    user: Option<&Owner>,
    id: CallId,
    name: &str,
    arguments: &Value,
) -> Result<Runner, String> {
    if let Some(tool) = EventTool::named(name) {
        turn.emit(Effect::Search(id, user.cloned(), tool.filter(arguments)?));
        return Ok(Runner::Store(tool));
    }
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    let tab = tabs.route(user, name, &mut arguments)?;
    let deadline = turn.now + tab.call_timeout_ms;
    let call = json!({
        "type": "call", "callId": id, "name": name, "input": arguments, "deadline": deadline,
        "owner": user,
    });
    turn.emit(Effect::Tell(tab.port, call));
    Ok(Runner::Tab { port: tab.port, deadline })
}

fn json_text(answer: &Value) -> Json {
    text_result(Json::of(answer).text(), false)
}
