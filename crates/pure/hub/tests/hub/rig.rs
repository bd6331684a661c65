use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use tabmux_hub::{
    Asker, Client, CommandRequest, Effect, Event, Hub, LinkId, Place, Profile, ProviderId, TabInfo,
    Touch, UserRequest, VisitId, naming::stable_name,
};
use tabmux_protocol::{
    CallId, Json, Origin, QuestionId, RequestId, TabId,
    call::{Call, FailureKind, Label, Operation, Reply},
    panel::SiteEdit,
    provider::{Navigation, Order, Outcome, Report},
    question::{Decision, Question},
    site::Settings,
    tool::Definition,
};

pub const LOCAL: &str = "http://localhost:1";
pub const REMOTE: &str = "https://bank.example";
pub const HOST_LINK: LinkId = LinkId(1_000_000);
pub const PANEL_LINK: LinkId = LinkId(1_000_001);
pub const CHAT_LINK: LinkId = LinkId(1_000_002);
pub const HOST: Client = Client::Host(HOST_LINK);
pub const PANEL: Client = Client::Panel(PANEL_LINK);
pub const CHAT: Client = Client::Chat(CHAT_LINK);

pub fn site(origin: &str) -> Origin {
    Origin::from_key(origin)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn tab(id: i32, origin: &str) -> TabInfo {
    TabInfo {
        id: TabId(id),
        url: format!("{origin}/secret-path"),
        title: "Secret title".into(),
        ..TabInfo::default()
    }
}

pub fn define(name: &str) -> Definition {
    Definition { name: name.into(), description: "A tool".into(), ..Definition::default() }
}

pub fn put(put: Vec<Definition>) -> Report {
    Report::Tools { put, remove: Vec::new() }
}

pub fn offer(names: &[&str]) -> Report {
    put(names.iter().copied().map(define).collect())
}

pub fn navigating(call: CallId) -> Report {
    Report::Navigating(Navigation { call: Some(call), ..Navigation::default() })
}

/// A hub with a host, a chat and a panel attached, a clock, and every effect so far.
pub struct Rig {
    pub hub: Hub,
    pub now: f64,
    pub effects: Vec<Effect>,
    /// Pages do not answer the pings that come as time passes.
    pub is_blocked: bool,
    last_request: RequestId,
    last_link: u32,
}

impl Rig {
    pub fn new() -> Self {
        let profile = Profile {
            id: "p".into(),
            browser_name: "Test".into(),
            normalise: |url| Some(url.into()),
        };
        let hub = Hub::new(profile, Settings::default(), Some(Vec::new()));
        let mut rig = Self {
            hub,
            now: 1e6,
            effects: Vec::new(),
            is_blocked: false,
            last_request: RequestId(0),
            last_link: 0,
        };
        rig.send(Event::HostJoined { link: HOST_LINK, trust_cli: false });
        rig.send(Event::ChatJoined(CHAT_LINK));
        rig.send(Event::PanelJoined { link: PANEL_LINK, is_tab: false });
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
            let before = self.effects.len();
            self.effects.extend(self.hub.handle(wake, []));
            if !self.is_blocked {
                self.answer_pings(before);
            }
        }
        self.now = end;
    }

    /// Those among the effects from this index on.
    pub fn answer_pings(&mut self, from: usize) {
        for index in from..self.effects.len() {
            if let Effect::Touch(_, Touch::Order(page, Order::Ping(call))) = self.effects[index] {
                let outcome = Outcome::Returned(Json::of(&()));
                self.send(Event::Report(page, Report::Done { call, outcome }));
            }
        }
    }

    pub fn connect(&mut self, origin: &str, place: Place) -> ProviderId {
        self.last_link += 1;
        let id = ProviderId::Connected(LinkId(self.last_link));
        self.send(Event::ProviderOpened { id, origin: site(origin), place });
        id
    }

    pub fn open(&mut self, tab: TabInfo, origin: &str, tools: &[&str]) -> ProviderId {
        let document = Some(self.last_link.to_string());
        let id = self.connect(origin, Place::Frame { tab, top: true, document });
        self.send(Event::Report(id, offer(tools)));
        id
    }

    fn asker(&mut self, client: Client) -> Asker {
        Asker { client, id: self.last_request.advance() }
    }

    /// The call's arguments carry its id, so that an echo can be traced to its caller.
    pub fn tool_call(&self, origin: &str, tool: &str) -> Call {
        let arguments = Json::of(&json!({ "id": self.last_request.0 + 1 }));
        Call::of(Operation::tool(stable_name(&site(origin), tool), arguments))
    }

    pub fn call(&mut self, client: Client, origin: &str, tool: &str) -> Asker {
        self.make(client, self.tool_call(origin, tool))
    }

    pub fn open_page(&mut self, client: Client, url: &str) -> Asker {
        self.make(client, Call::of(Operation::tool("open_page", Json::of(&json!({ "url": url })))))
    }

    pub fn make(&mut self, client: Client, call: Call) -> Asker {
        let asker = self.asker(client);
        let caller = Label::Client("test".into());
        self.send(Event::Call(client, Call { id: asker.id, caller, ..call }));
        asker
    }

    pub fn request(&mut self, request: CommandRequest) -> Asker {
        let asker = self.asker(HOST);
        self.send(Event::CommandRequest(HOST_LINK, asker.id, request));
        asker
    }

    pub fn user(&mut self, request: UserRequest) -> Asker {
        let asker = self.asker(PANEL);
        self.send(Event::UserRequest(PANEL_LINK, asker.id, request));
        asker
    }

    pub fn edit(&mut self, origin: &str, edit: SiteEdit) {
        self.user(UserRequest::EditSite { origin: site(origin), edit });
    }

    pub fn decide(&mut self, question: QuestionId, decision: Decision) {
        self.user(UserRequest::Decide { question, decision });
    }

    /// Those that the panel shows now, oldest first.
    pub fn questions(&self) -> Vec<Question> {
        let mut open: Vec<Question> = Vec::new();
        for effect in &self.effects {
            if let Effect::View(_, view) = effect {
                open.retain(|question| !view.questions.remove.contains(&question.id));
                open.extend(view.questions.put.clone());
            }
        }
        open
    }

    /// The question that the chat was last told to put for this call.
    pub fn confirmation(&self, call: Asker) -> Option<QuestionId> {
        self.effects.iter().rev().find_map(|effect| match effect {
            Effect::Confirm(asker, it) if *asker == call => Some(it.question),
            _ => None,
        })
    }

    pub fn touches(&self) -> impl DoubleEndedIterator<Item = &Touch> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Touch(_, touch) => Some(touch),
            _ => None,
        })
    }

    pub fn touched(&self, touch: Touch) -> usize {
        self.touches().filter(|made| **made == touch).count()
    }

    /// The tab that the hub asked for last.
    pub fn last_visit(&self) -> Option<VisitId> {
        self.touches().rev().find_map(|touch| match touch {
            Touch::OpenTab { visit, .. } => Some(*visit),
            _ => None,
        })
    }

    /// Every call that was sent to a provider, with its arguments.
    pub fn runs(&self) -> Vec<(ProviderId, CallId, Json)> {
        let run = |touch: &Touch| match touch {
            Touch::Order(provider, Order::Run(run)) => {
                Some((*provider, run.call, run.operation.arguments()?.clone()))
            }
            _ => None,
        };
        self.touches().filter_map(run).collect()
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

    pub fn answer(&self, asker: Asker) -> Option<Result<Json, String>> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Answer(to, answer) if *to == asker => Some(answer.clone()),
            Effect::Save(_, Some(to)) if *to == asker => Some(Ok(Json::of(&()))),
            _ => None,
        })
    }

    /// All that the client was sent, as text.
    pub fn told_to(&self, client: Client) -> String {
        let told = self.effects.iter().filter(|effect| addressee(effect) == Some(client));
        format!("{:?}", told.collect::<Vec<_>>())
    }
}

pub fn addressee(effect: &Effect) -> Option<Client> {
    match effect {
        Effect::Reply(client, _) | Effect::Catalog(client, _) => Some(*client),
        Effect::Answer(asker, _) | Effect::Update(asker, _) | Effect::Confirm(asker, ..) => {
            Some(asker.client)
        }
        _ => None,
    }
}
