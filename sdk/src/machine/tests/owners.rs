//! Nothing crosses owners, in any order of events.
//!
//! Whatever a page makes is marked `<ada>` or `<bo>`, as its user was then. No mark may reach the
//! other user's socket or tabs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Rig;
use crate::turn::{Effect, Input, PortId};

const USERS: [&str; 2] = ["ada", "bo"];

#[derive(Clone, Default)]
struct Page {
    owner: Option<String>,
    credential: Value,
    /// In the back/forward cache, or waiting for a worker.
    is_away: bool,
    calls: Vec<Value>,
}

#[derive(Default)]
struct World {
    rig: Rig,
    pages: BTreeMap<PortId, Page>,
    /// Whose token the present socket has shown.
    socket: Option<Option<String>>,
    is_open: bool,
    is_accepted: bool,
    marks_checked: usize,
}

fn assert_private(text: &str, reader: Option<&str>) -> usize {
    let marked: Vec<_> = USERS.iter().filter(|user| text.contains(&format!("<{user}>"))).collect();
    assert!(marked.iter().all(|user| Some(**user) == reader), "{reader:?} got {text}");
    marked.len()
}

impl World {
    fn feed(&mut self, input: Input) {
        self.rig.feed(input);
        self.check();
    }

    fn say(&mut self, port: PortId, message: Value) {
        self.rig.page(port, message);
        self.check();
    }

    fn check(&mut self) {
        for effect in std::mem::take(&mut self.rig.effects) {
            match effect {
                Effect::OpenSocket(_) => self.new_socket(Some(None)),
                Effect::CloseSocket => self.new_socket(None),
                Effect::Send(text) => {
                    let user = self.socket.as_mut().expect("a socket is open");
                    let token = USERS.iter().find(|user| text.contains(&format!("token <{user}>")));
                    // A socket's first token fixes its user.
                    *user = user.take().or(token.map(ToString::to_string));
                    self.marks_checked += assert_private(&text, user.as_deref());
                }
                Effect::Search(_, owner, _) => assert_eq!(Some(owner), self.socket),
                Effect::Tell(port, message) => self.hear(port, message),
                Effect::Answer(ticket, reply) => self.hear(ticket.port, reply),
                _ => {}
            }
        }
    }

    fn new_socket(&mut self, socket: Option<Option<String>>) {
        (self.socket, self.is_open, self.is_accepted) = (socket, false, false);
    }

    fn hear(&mut self, port: PortId, message: Value) {
        let Some(page) = self.pages.get_mut(&port).filter(|page| !page.is_away) else { return };
        let news = [&message["credential"], &message["result"]];
        if let Some(credential) = news.into_iter().find(|news| news.is_object()) {
            page.credential = credential.clone();
            page.owner = page.owner.take().or(page.credential["owner"].as_str().map(Into::into));
        }
        if message["type"] == "call" {
            assert_eq!(Some(page.owner.clone()), self.socket, "{message}");
            page.calls.push(json!([message["callId"], page.owner]));
        }
        self.marks_checked += assert_private(&message.to_string(), page.owner.as_deref());
    }

    fn mark(&self, port: PortId) -> String {
        format!("<{}>", self.pages[&port].owner.as_deref().unwrap_or("nobody"))
    }

    fn description(&self, port: PortId) -> Value {
        json!({ "id": port.to_string(), "url": "", "title": "", "focusedAt": self.rig.now })
    }

    fn join(&mut self, port: PortId) {
        let page = self.pages.entry(port).or_default();
        page.is_away = false;
        let Page { owner, credential, .. } = page.clone();
        let join = json!({
            "type": "join", "tab": self.description(port), "lock": "lock", "callTimeoutMs": 5000,
            "backendWsUrl": "ws://proxy", "owner": owner, "credential": credential,
        });
        self.say(port, join);
    }

    /// As the page's own, or as heard from a tab on the other kind of worker.
    fn change_user(&mut self, port: PortId, user: Option<&str>, is_own: bool) {
        let token = user.filter(|_| is_own).map(|user| format!("token <{user}> {}", self.rig.now));
        let credential = json!({ "owner": user, "token": token, "since": self.rig.now });
        let page = self.pages.get_mut(&port).unwrap();
        if is_own || page.owner.is_none() {
            page.owner = user.map(Into::into).or(page.owner.take());
        }
        page.credential = credential.clone();
        let owner = page.owner.clone();
        self.say(port, json!({ "type": "auth", "credential": credential, "owner": owner }));
    }

    fn page_acts(&mut self, port: PortId, dice: &mut fastrand::Rng) {
        if self.pages.get(&port).is_none_or(|page| page.is_away) {
            return self.join(port);
        }
        let (mark, owner) = (self.mark(port), self.pages[&port].owner.clone());
        match dice.u8(..14) {
            0..=2 => self.change_user(port, dice.choice(USERS), true),
            3 => self.change_user(
                port,
                dice.choice([None, Some("ada"), Some("bo")]).flatten(),
                false,
            ),
            4..=7 => {
                let tool = json!({ "name": format!("t{}", dice.u8(..2)), "description": mark });
                self.say(port, json!({ "type": "register", "owner": owner, "tool": tool }));
            }
            8 => {
                let deadline = self.rig.now + 9000.0;
                let request = json!({ "type": "request", "method": mark, "owner": owner, "deadline": deadline });
                self.say(port, request);
            }
            9 => {
                self.pages.get_mut(&port).unwrap().is_away = true;
                self.say(port, json!({ "type": "leave" }));
            }
            10 => {
                self.pages.remove(&port);
                self.feed(Input::TabGone(port));
            }
            _ => {
                let Some(call) = self.pages.get_mut(&port).unwrap().calls.pop() else { return };
                let value = format!("<{}>", call[1].as_str().unwrap_or("nobody"));
                self.say(port, json!({ "type": "returned", "callId": call[0], "value": value }));
            }
        }
    }

    fn proxy_acts(&mut self, dice: &mut fastrand::Rng) {
        let Some(user) = self.socket.clone() else { return };
        let message = match user {
            _ if !self.is_open => {
                self.is_open = true;
                return self.feed(Input::SocketOpened);
            }
            None => return,
            // A lost connection, or an expired token.
            Some(_) if dice.u8(..20) == 0 => {
                self.new_socket(None);
                let code = if dice.bool() { 1006 } else { 4001 };
                return self.feed(Input::SocketClosed { code, reason: String::new() });
            }
            Some(_) if !self.is_accepted => json!({ "type": "auth_ok" }),
            Some(user) => {
                let name = dice.choice(["t0", "t1", "get_user_events", "list_browser_tabs"]);
                let method = dice.choice(["tools/list", "tools/call", "tools/call"]);
                let params = json!({ "name": name, "arguments": { "from": format!("<{user}>") } });
                json!({ "type": "mcp_request", "id": self.rig.now, "method": method, "params": params })
            }
        };
        self.is_accepted = true;
        self.feed(Input::SocketText(message.to_string()));
    }

    fn restart_worker(&mut self) {
        self.rig = Rig { now: self.rig.now, ..Rig::default() };
        self.new_socket(None);
        for page in self.pages.values_mut() {
            (page.is_away, page.calls) = (true, Vec::new());
        }
    }
}

#[test]
fn nothing_crosses_owners() {
    let mut marks_checked = 0;
    for seed in 0..300 {
        println!("seed {seed}");
        let (mut world, mut dice) = (World::default(), fastrand::Rng::with_seed(seed));
        for _ in 0..200 {
            world.rig.now += 100.0;
            match dice.u8(..100) {
                0 => world.restart_worker(),
                1..=10 => world.feed(Input::Tick),
                11..=50 => world.page_acts(dice.u32(..3), &mut dice),
                _ => world.proxy_acts(&mut dice),
            }
        }
        marks_checked += world.marks_checked;
    }
    assert!(marks_checked > 10_000, "only {marks_checked} marks went anywhere");
}

#[test]
fn a_token_goes_with_its_owners_last_tab_and_a_refused_one_is_not_handed_on() {
    let token_told = |rig: &mut Rig| {
        let tab = json!({ "id": "new", "url": "", "title": "", "focusedAt": 0 });
        let join = json!({ "type": "join", "tab": tab, "callTimeoutMs": 1 });
        rig.page(9, join).answers()[0].1["result"]["token"].clone()
    };
    assert_eq!(token_told(&mut Rig::connected()), "first");
    assert_eq!(token_told(Rig::connected().drop_socket(4001)), Value::Null);

    let mut rig = Rig::connected();
    let credential = json!({ "owner": "bo", "token": "second", "since": 2 });
    rig.join(2).page(2, json!({ "type": "auth", "owner": "bo", "credential": credential }));
    assert!(rig.feed(Input::TabGone(2)).effects.contains(&Effect::CloseSocket));
    assert_eq!(token_told(&mut rig), Value::Null);
}
