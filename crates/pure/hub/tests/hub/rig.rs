use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use tabmux_hub::{
    Asker, Client, Effect, Event, Hub, Place, Profile, ProviderId, Request, TabInfo,
    naming::stable_name,
};
use tabmux_protocol::{
    Json,
    call::{Call, Caller, FailureKind, Operation, Reply},
    panel::SiteEdit,
    provider::{CallId, Navigation, Order, Outcome, Report},
    site::Settings,
    tool::Definition,
};

pub const LOCAL: &str = "http://localhost:1";
pub const REMOTE: &str = "https://bank.example";
pub const HOST: Client = Client::Host(1_000_000);
pub const PANEL: Client = Client::Panel(1_000_001);

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn tab(id: i32, origin: &str) -> TabInfo {
    TabInfo {
        id,
        url: format!("{origin}/secret-path"),
        title: "Secret title".into(),
        ..TabInfo::default()
    }
}

pub fn offer(names: &[&str]) -> Report {
    let define = |name: &&str| Definition {
        name: (*name).into(),
        description: "A tool".into(),
        ..Definition::default()
    };
    Report::Tools { put: names.iter().map(define).collect(), remove: Vec::new() }
}

pub fn navigating(call: CallId) -> Report {
    Report::Navigating(Navigation { call: Some(call), ..Navigation::default() })
}

/// A hub with a host attached, a clock, and every effect so far.
pub struct Rig {
    pub hub: Hub,
    pub now: f64,
    pub effects: Vec<Effect>,
    last_request: u32,
}

impl Rig {
    pub fn new() -> Self {
        let profile = Profile { id: "p".into(), browser_name: "Test".into() };
        let hub = Hub::new(profile, Settings::default(), Some(Vec::new()));
        let mut rig = Self { hub, now: 1e6, effects: Vec::new(), last_request: 0 };
        rig.send(Event::ClientJoined(HOST));
        rig
    }

    pub fn send(&mut self, event: Event) {
        self.effects.extend(self.hub.handle(self.now, [event]));
    }

    /// Wakes the hub only when it asked to be, so a forgotten timer shows as a hang.
    pub fn pass(&mut self, milliseconds: f64) {
        let end = self.now + milliseconds;
        while let Some(wake) = self.hub.next_wake().filter(|wake| *wake <= end) {
            assert!(wake > self.now, "the hub would spin");
            self.now = wake;
            self.effects.extend(self.hub.handle(wake, []));
        }
        self.now = end;
    }

    pub fn open(&mut self, tab: TabInfo, origin: &str, tools: &[&str]) -> ProviderId {
        let id = self.hub.ticket();
        let place = Place::Frame { tab, top: true, document: Some(id.to_string()) };
        self.send(Event::ProviderOpened { id, origin: origin.into(), place });
        self.send(Event::Report(id, offer(tools)));
        id
    }

    fn asker(&mut self, client: Client) -> Asker {
        self.last_request += 1;
        Asker { client, id: self.last_request }
    }

    /// The call's arguments carry its id, so that an echo can be traced to its caller.
    pub fn call(&mut self, client: Client, origin: &str, tool: &str) -> Asker {
        let asker = self.asker(client);
        let arguments = Json::of(&json!({ "id": asker.id }));
        let operation = Operation::CallTool { name: stable_name(origin, tool), arguments };
        let caller = if client == PANEL { Caller::Chat } else { Caller::Client("test".into()) };
        self.send(Event::Call(
            client,
            Call { id: asker.id, operation, tab: None, previous_tab: None, caller },
        ));
        asker
    }

    pub fn request(&mut self, request: Request) -> Asker {
        let asker = self.asker(HOST);
        self.send(Event::Request(asker, request));
        asker
    }

    pub fn edit(&mut self, origin: &str, edit: SiteEdit) {
        self.request(Request::EditSite { origin: origin.into(), edit });
    }

    /// Every call that was sent to a provider, with its arguments.
    pub fn runs(&self) -> Vec<(ProviderId, CallId, Json)> {
        let run = |effect: &Effect| match effect {
            Effect::Order(provider, Order::Run(run)) => {
                Some((*provider, run.call, run.operation.arguments()?.clone()))
            }
            _ => None,
        };
        self.effects.iter().filter_map(run).collect()
    }

    /// The revision with which the hub last asked about a tab.
    pub fn last_inspection(&self) -> u64 {
        let revision = |effect: &Effect| match effect {
            Effect::Inspect { revision, .. } => Some(*revision),
            _ => None,
        };
        self.effects.iter().rev().find_map(revision).unwrap_or(0)
    }

    /// The provider echoes the arguments of the run at this index.
    pub fn echo(&mut self, index: usize) {
        let (provider, call, arguments) = self.runs().swap_remove(index);
        self.send(Event::Report(
            provider,
            Report::Done { call, outcome: Outcome::Returned(arguments) },
        ));
    }

    pub fn replies(&self, asker: Asker) -> Vec<&Reply> {
        let replies = self.effects.iter().filter_map(|effect| match effect {
            Effect::Reply(client, reply) if *client == asker.client && reply.id == asker.id => {
                Some(reply)
            }
            _ => None,
        });
        replies.collect()
    }

    pub fn failure(&self, asker: Asker) -> Option<FailureKind> {
        Some(self.replies(asker).first()?.outcome.as_ref().err()?.kind)
    }

    /// All that the host was sent, as text.
    pub fn told_to_host(&self) -> String {
        let to_host = |effect: &&Effect| match effect {
            Effect::Reply(client, _) | Effect::Answer(Asker { client, .. }, _) => *client == HOST,
            effect => matches!(effect, Effect::Catalog(..)),
        };
        format!("{:?}", self.effects.iter().filter(to_host).collect::<Vec<_>>())
    }
}
