//! The machine, driven with a clock that is only a number.

mod owners;

use serde_json::{Value, json};

use super::Machine;
use crate::{
    messages::FromPage,
    turn::{Effect, ExchangeId, HttpNews, Input, PortId, Ticket},
};

#[derive(Default)]
struct Rig {
    machine: Machine,
    now: f64,
    random: f64,
    serial: u32,
    effects: Vec<Effect>,
}

impl Rig {
    /// One tab, on port 1, with a token that the proxy has accepted.
    fn connected() -> Self {
        let mut rig = Self::default();
        rig.join(1);
        rig.feed(Input::SocketOpened);
        rig.proxy(json!({ "type": "auth_ok", "maxMessageBytes": 1000 }));
        rig.machine.notice_due = None;
        rig
    }

    /// `effects` then holds those of this input alone.
    fn feed(&mut self, input: Input) -> &mut Self {
        self.effects = self.machine.handle(self.now, self.random, input);
        self
    }

    fn page(&mut self, port: PortId, message: Value) -> &mut Self {
        self.serial += 1;
        let message = FromPage::parse(message["type"].as_str().unwrap(), &message.to_string());
        self.feed(Input::Page(Ticket { port, serial: self.serial }, message.unwrap()))
    }

    fn join(&mut self, port: PortId) -> &mut Self {
        let tab = json!({ "id": format!("tab{port}"), "url": "", "title": "", "focusedAt": port });
        let join = json!({
            "type": "join", "tab": tab, "lock": "lock", "callTimeoutMs": 5000,
            "backendWsUrl": "ws://proxy", "owner": "ada",
            "credential": { "owner": "ada", "token": "first", "since": 1 },
        });
        self.page(port, join)
    }

    fn register(&mut self, port: PortId) {
        let schema = json!({ "properties": { "n": { "type": "integer" } } });
        self.page(
            port,
            json!({ "type": "register", "tool": { "name": "t", "inputSchema": schema } }),
        );
    }

    fn proxy(&mut self, message: Value) -> &mut Self {
        self.feed(Input::SocketText(message.to_string()))
    }

    fn call(&mut self, arguments: Value) -> &mut Self {
        let params = json!({ "name": "t", "arguments": arguments });
        self.proxy(
            json!({ "type": "mcp_request", "id": "c", "method": "tools/call", "params": params }),
        )
    }

    fn drop_socket(&mut self, code: u16) -> &mut Self {
        self.feed(Input::SocketClosed { code, reason: String::new() })
    }

    /// Moves on to the next deadline, and gives the time that took.
    fn wait(&mut self) -> f64 {
        let waited = self.machine.deadline().expect("something is due") - self.now;
        self.now += waited;
        self.feed(Input::Tick);
        waited
    }

    fn pick<T>(&self, read: impl Fn(&Effect) -> Option<T>) -> Vec<T> {
        self.effects.iter().filter_map(read).collect()
    }

    fn sent(&self) -> Vec<Value> {
        self.pick(|effect| if let Effect::Send(text) = effect { text.parse().ok() } else { None })
    }

    fn told(&self, kind: &str) -> Vec<PortId> {
        self.pick(|effect| match effect {
            Effect::Tell(port, message) if message["type"] == kind => Some(*port),
            _ => None,
        })
    }

    fn answers(&self) -> Vec<(PortId, Value)> {
        self.pick(|effect| match effect {
            Effect::Answer(ticket, reply) => Some((ticket.port, reply.clone())),
            _ => None,
        })
    }

    fn dialled(&self) -> bool {
        self.effects.contains(&Effect::OpenSocket("ws://proxy".into()))
    }

    /// The text of the one response sent, which must be a tool's error.
    fn failure(&self) -> String {
        let [response] = &self.sent()[..] else { panic!("{:?}", self.effects) };
        assert_eq!(response["result"]["isError"], true);
        response["result"]["content"][0]["text"].to_string()
    }

    fn posted(&self) -> (ExchangeId, Value) {
        let mut posts = self.pick(|effect| match effect {
            Effect::Fetch(id, request) => Some((*id, request.body.as_ref()?.parse().ok()?)),
            _ => None,
        });
        posts.pop().expect("something was posted")
    }

    fn serve(&mut self, exchange: ExchangeId, status: u16, body: Value) -> &mut Self {
        let head = HttpNews::Head { status, is_event_stream: false, session: Some("s".into()) };
        self.feed(Input::Http(exchange, head));
        self.feed(Input::Http(exchange, HttpNews::Chunk(body.to_string().into())));
        self.feed(Input::Http(exchange, HttpNews::End(None)))
    }

    fn shake_hands(&mut self) -> &mut Self {
        let (exchange, request) = self.posted();
        assert_eq!(request["method"], "initialize");
        self.serve(
            exchange,
            200,
            json!({ "id": 0, "result": { "protocolVersion": "2025-11-25" } }),
        );
        self.serve(self.posted().0, 202, Value::Null)
    }
}

#[test]
fn retries_back_off_to_thirty_seconds_with_jitter() {
    for (random, share) in [(0.0, 0.5), (1.0, 1.0)] {
        let mut rig = Rig { random, ..Rig::connected() };
        for ceiling in [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000] {
            assert_eq!(rig.drop_socket(1006).wait(), f64::from(ceiling) * share);
            assert!(rig.dialled());
        }
    }
}

#[test]
fn the_heartbeat_is_small_and_finds_a_dead_proxy() {
    let mut rig = Rig::connected();
    for _ in 0..3 {
        assert_eq!(rig.wait(), 20_000.0);
        assert_eq!(rig.sent(), [json!({ "type": "ping" })]);
        rig.proxy(json!({ "type": "pong" }));
    }
    rig.wait();
    rig.wait();
    assert_eq!(rig.machine.proxy.status()["state"], "reconnecting");
}

#[test]
fn a_worker_that_a_draining_proxy_sent_away_does_not_back_off_at_first() {
    let mut rig = Rig::connected();
    rig.drop_socket(1012).wait();
    let waits: Vec<_> = (0..21).map(|_| rig.drop_socket(1006).wait()).collect();
    assert_eq!((waits[0], waits[18], waits[20]), (250.0, 250.0, 1000.0));
}

#[test]
fn a_refused_token_is_not_tried_again_and_a_stale_one_never_wins() {
    let mut rig = Rig::connected();
    assert_eq!(rig.drop_socket(4001).machine.deadline(), None);
    let credential = json!({ "owner": "ada", "token": "new", "since": 2 });
    assert!(rig.page(1, json!({ "type": "auth", "credential": credential })).dialled());
    rig.join(2).feed(Input::SocketOpened);
    assert_eq!(rig.sent(), [json!({ "type": "auth", "token": "new" })]);
}

#[test]
fn a_bad_token_falls_back_to_the_latest_that_may_be_good() {
    let offer = |rig: &mut Rig, token: &str, expires: Option<u32>| {
        rig.now += 10.0;
        let credential =
            json!({ "owner": "ada", "token": token, "since": rig.now, "expires": expires });
        rig.page(1, json!({ "type": "auth", "credential": credential }));
    };
    let after = |tokens: &[&str], accepted: usize| {
        let mut rig = Rig::connected();
        tokens.iter().for_each(|token| offer(&mut rig, token, None));
        for _ in 0..accepted {
            rig.proxy(json!({ "type": "auth_ok" }));
        }
        let is_dialling = rig.drop_socket(4001).dialled();
        is_dialling.then(|| rig.feed(Input::SocketOpened).sent()[0]["token"].clone())
    };
    assert_eq!(after(&["bad"], 0).unwrap(), "first");
    assert_eq!(after(&["good", "bad"], 1).unwrap(), "good");
    assert_eq!(after(&["bad", "good"], 0).unwrap(), "good");
    // The site has replaced the first, so that must not outlive its successor.
    assert_eq!(after(&["brief"], 1), None);

    let mut rig = Rig::connected();
    offer(&mut rig, "expired", Some(5));
    assert!(rig.sent().is_empty() && rig.machine.proxy.is_connected());
    assert_eq!(rig.machine.proxy.credential().token.as_deref(), Some("first"));
}

#[test]
fn the_token_goes_with_the_last_tab() {
    let mut rig = Rig::connected();
    assert!(rig.feed(Input::TabGone(1)).effects.contains(&Effect::CloseSocket));
    assert_eq!(rig.machine.proxy.credential().token, None);
}

#[test]
fn the_offline_queue_is_bounded_and_nothing_is_sent_twice() {
    let mut rig = Rig::connected();
    let request = json!({ "type": "request", "method": "ping", "deadline": 9000 });
    rig.drop_socket(1006);
    for _ in 0..100 {
        assert_eq!(rig.page(1, request.clone()).effects, []);
    }
    assert!(rig.page(1, request).answers()[0].1["error"].to_string().contains("100 requests"));
    rig.wait();
    rig.feed(Input::SocketOpened);
    let sent = rig.proxy(json!({ "type": "auth_ok" })).sent();
    assert_eq!(sent.iter().filter(|message| message["method"] == "ping").count(), 100);
    assert_eq!(rig.drop_socket(1006).answers().len(), 100);
}

#[test]
fn a_call_goes_to_the_named_tab_or_else_the_one_focused_last() {
    let mut rig = Rig::connected();
    rig.join(3).join(2);
    rig.register(1);
    rig.register(2);
    assert_eq!(rig.call(json!({})).told("call"), [2]);
    assert_eq!(rig.call(json!({ "tabId": "tab1" })).told("call"), [1]);
    assert!(rig.call(json!({ "tabId": "tab3" })).failure().contains("No open tab with that"));
    assert!(rig.call(json!({ "n": 1.5 })).failure().contains("`n` must be of type integer"));
}

#[test]
fn a_call_ends_once_whatever_befalls_it() {
    type Ending = fn(&mut Rig) -> String;
    let endings: [(Ending, &str); 3] = [
        (|rig| rig.feed(Input::TabGone(1)).failure(), "tab was closed"),
        (
            |rig| {
                rig.wait();
                assert_eq!(rig.told("cancel"), [1]);
                rig.failure()
            },
            "did not answer",
        ),
        (
            |rig| {
                rig.page(1, json!({ "type": "returned", "callId": 1, "value": "x".repeat(1000) }))
                    .failure()
            },
            "limit of 1000 bytes",
        ),
    ];
    for (end, cause) in endings {
        let mut rig = Rig::connected();
        rig.join(2).register(1);
        rig.wait();
        rig.call(json!({}));
        let late = json!({ "type": "returned", "callId": 1, "value": 1 });
        assert!(rig.page(2, late.clone()).sent().is_empty(), "another tab cannot answer");
        assert!(end(&mut rig).contains(cause));
        assert!(rig.page(1, late).sent().is_empty());
    }
}

#[test]
fn a_burst_of_registrations_makes_one_notice() {
    let mut rig = Rig::connected();
    (0..50).for_each(|_| rig.register(1));
    rig.wait();
    assert_eq!(rig.sent()[0]["method"], "notifications/tools/list_changed");
    assert_eq!(rig.machine.deadline(), Some(20_000.0));
}

#[test]
fn equal_request_ids_stay_apart_and_a_forgotten_session_is_renewed() {
    let mut rig = Rig::default();
    let connect = json!({ "type": "/#/mcp/connect", "targetUrl": "https://a.example/mcp" });
    let first = rig.page(1, connect.clone()).shake_hands().answers().remove(0).1;
    assert_eq!(rig.page(2, connect).answers(), [(2, first)]);

    let request = json!({ "type": "/#/mcp/request", "requestId": "r", "payload": { "id": 1, "method": "m" } });
    let (one, two) = (rig.page(1, request.clone()).posted(), rig.page(2, request).posted());
    let answer = |port: PortId, result| {
        let payload = json!({ "id": 1, "result": result });
        [(port, json!({ "type": "/#/mcp/response", "requestId": "r", "payload": payload }))]
    };
    rig.serve(two.0, 200, json!({ "id": two.1["id"], "result": "two" }));
    assert_eq!(rig.answers(), answer(2, "two"));

    let (exchange, again) = rig.serve(one.0, 404, Value::Null).shake_hands().posted();
    assert_eq!(again, one.1);
    rig.serve(exchange, 200, json!({ "id": again["id"], "result": "one" }));
    assert_eq!(rig.answers(), answer(1, "one"));
}
