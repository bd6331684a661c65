//! In any order of events, nothing of a site that is not allowed reaches an agent, and no page is
//! touched without the consent that its rule demands. The test keeps the rules itself.

use std::{cell::Cell, collections::BTreeMap};

use proptest::{prelude::*, sample::Index, test_runner::TestRunner};
use serde_json::{Value, json};
use tabmux_hub::{
    Asker, Client, CommandRequest, Effect, Event, Place, ProviderId, TabInfo, Touch,
    naming::{site_label, stable_name},
};
use tabmux_protocol::{
    Json, QuestionId, RequestId, Scope, TabId,
    call::{Operation, Update},
    catalog::resource_uri,
    panel::SiteEdit,
    provider::{Library, Order, Outcome, Report},
    question::{Decision, Subject},
    site::Rule,
    tool::Definition,
};
use tabmux_toolset::Catalog;

use crate::rig::*;

const SITES: [&str; 5] =
    [LOCAL, REMOTE, "https://mail.example", "file:///ledger.html", "server:notes"];
const SERVER: usize = 4;

/// In all that a site says: its paths, titles, definitions, results, errors and log messages.
fn secret(site: usize) -> String {
    format!("secret-of-{site}")
}

/// In all that concerns the one tool of a site that gets rules of its own.
fn tool_secret(site: usize) -> String {
    format!("private-to-{site}")
}

#[derive(Default)]
struct World {
    rules: BTreeMap<usize, Rule>,
    tool_rules: BTreeMap<usize, Rule>,
    is_shared: bool,
    providers: Vec<(ProviderId, usize)>,
    calls: Vec<Made>,
    /// The questions to which the user has said yes, by the id of their call.
    agreed: Vec<u64>,
}

struct Made {
    asker: Asker,
    site: usize,
    is_private: bool,
    /// The one site of its scope, if it has one.
    confined_to: Option<usize>,
}

impl World {
    fn rule(&self, site: usize) -> Option<Rule> {
        self.rules.get(&site).copied().or([0, SERVER].contains(&site).then_some(Rule::Allow))
    }

    fn tool_rule(&self, site: usize, is_private: bool) -> Option<Rule> {
        let own = self.tool_rules.get(&site).filter(|_| is_private).copied();
        own.filter(|_| self.rule(site) >= Some(Rule::Ask)).or(self.rule(site))
    }

    fn shows(&self, site: usize, client: Client) -> bool {
        self.rule(site) >= Some(Rule::Ask) && (site != SERVER || client != HOST || self.is_shared)
    }

    fn made(&self, id: RequestId) -> Option<&Made> {
        self.calls.iter().find(|made| made.asker.id == id)
    }

    /// `call` is the one that the text answers, whose own words may be repeated to its caller.
    fn assert_hidden(&self, text: &str, client: Client, call: Option<&Made>) {
        for (site, origin) in SITES.into_iter().enumerate() {
            let is_in_scope =
                call.and_then(|call| call.confined_to).is_none_or(|only| only == site);
            let shows = self.shows(site, client) && is_in_scope;
            let is_named_by_caller = call.is_some_and(|call| call.site == site);
            let may_be_named = client == HOST && is_in_scope && self.rule(site).is_none();
            let mut hidden = Vec::new();
            if !shows {
                hidden.push(secret(site));
            }
            if !shows || self.tool_rule(site, true) == Some(Rule::Block) {
                hidden.push(tool_secret(site));
            }
            if !shows && !is_named_by_caller {
                hidden.push(site_label(&self::site(origin)));
                hidden.extend((!may_be_named || origin.starts_with("file")).then(|| origin.into()));
            }
            for word in hidden {
                assert!(!text.contains(&word), "{word} reached {client:?}: {text}");
            }
        }
    }

    /// Gives whether it carried a secret, and so could have failed.
    fn check(&self, effect: &Effect) -> bool {
        if let Effect::Touch(permit, touch) = effect {
            self.check_touch(permit.origin(), touch);
        }
        let Some(client) = addressee(effect).filter(|client| *client != PANEL) else {
            return false;
        };
        let (text, id) = match effect {
            // A removal names only what was listed before.
            Effect::Catalog(_, it) => {
                (format!("{:?}", (&it.tools.put, &it.libraries.put, &it.overview)), None)
            }
            Effect::Reply(_, reply) => (format!("{reply:?}"), Some(reply.id)),
            Effect::Update(asker, update) => (format!("{update:?}"), Some(asker.id)),
            other => (format!("{other:?}"), None),
        };
        self.assert_hidden(&text, client, id.and_then(|id| self.made(id)));
        text.contains("secret-of")
    }

    fn check_touch(&self, permitted: &str, touch: &Touch) {
        let site = SITES.iter().position(|origin| *origin == permitted).unwrap();
        assert!(self.rule(site) >= Some(Rule::Ask), "{touch:?} on {permitted}");
        let Touch::Order(provider, order) = touch else { return };
        assert!(self.providers.contains(&(*provider, site)), "another site's permit");
        let Order::Run(run) = order else { return };
        let Some(id) = run.operation.arguments().and_then(id_in) else { return };
        let made = self.made(RequestId(id as u32)).unwrap();
        assert!(self.shows(site, made.asker.client));
        assert!(made.confined_to.is_none_or(|only| only == site));
        let rule = self.tool_rule(site, made.is_private);
        assert!(
            rule == Some(Rule::Allow) || (rule == Some(Rule::Ask) && self.agreed.contains(&id))
        );
        let writes = matches!(run.operation, Operation::CallTool { .. });
        assert!(made.asker.client != CHAT || !writes || self.agreed.contains(&id));
    }
}

fn id_in(arguments: &Json) -> Option<u64> {
    arguments.parse::<Value>().ok()?["id"].as_u64()
}

fn page(id: i32, site: usize) -> TabInfo {
    let joiner = if SITES[site].starts_with("file") { '?' } else { '/' };
    TabInfo {
        url: format!("{}{joiner}{}", SITES[site], secret(site)),
        title: secret(site),
        ..tab(id, "")
    }
}

fn offerings(site: usize) -> [Report; 3] {
    let tool = |name, description| Definition { description, ..define(name) };
    let broken = Some(Json::of(&json!({ "$ref": tool_secret(site) })));
    let private = Definition { input_schema: broken, ..tool("private", tool_secret(site)) };
    let entry = |key: &str| vec![Json::of(&json!({ key: "plan", "description": secret(site) }))];
    [
        put(vec![tool("echo", secret(site)), private, define(&secret(site))]),
        Report::Library(Library {
            prompts: entry("name"),
            resources: entry("uri"),
            templates: Vec::new(),
        }),
        Report::Rejected { name: secret(site), reason: Some(secret(site)) },
    ]
}

fn call(rig: &mut Rig, world: &mut World, index: usize, pick: Index, bits: u8) {
    let (origin, kind) = (site(SITES[index]), pick.index(7));
    let mut call = rig.tool_call(&origin, if kind < 2 { "private" } else { "echo" });
    let arguments = call.operation.arguments().unwrap().clone();
    match kind {
        4 => {
            call.operation = Operation::GetPrompt { name: stable_name(&origin, "plan"), arguments }
        }
        5 => {
            call.operation =
                Operation::ReadResource { uri: resource_uri(&site_label(&origin), "plan") }
        }
        6 => call.operation = Operation::tool("open_page", Json::of(&json!({ "url": origin }))),
        _ => {}
    }
    let confined_to =
        [None, None, Some(index), Some((index + 1) % SITES.len())][usize::from(bits & 3)];
    let sites = confined_to.map(|only| [site(SITES[only])].into());
    call.scope = Scope { sites, ..Scope::default() };
    call.previous_tab = Some(format!("p-{}", bits >> 6).into()).filter(|_| bits & 8 != 0);
    let asker = rig.make(if bits & 4 == 0 { HOST } else { CHAT }, call);
    world.calls.push(Made { asker, site: index, is_private: kind < 2, confined_to });
}

fn answer_a_question(rig: &mut Rig, world: &mut World, pick: Index, yes: bool) {
    let shown = rig.questions().into_iter().map(|question| match &question.subject {
        Subject::Call { arguments, .. } => (question.id, id_in(arguments)),
        _ => (question.id, None),
    });
    let in_chat = world.calls.iter().filter(|made| rig.replies(made.asker).is_empty());
    let in_chat =
        in_chat.filter_map(|it| Some((rig.confirmation(it.asker)?, Some(it.asker.id.0.into()))));
    let open: Vec<(QuestionId, Option<u64>)> = shown.chain(in_chat).collect();
    if !open.is_empty() {
        let (question, call) = *pick.get(&open);
        world.agreed.extend(call.filter(|_| yes));
        rig.decide(question, if yes { Decision::Yes } else { Decision::No });
    }
}

fn speak_of_a_run(rig: &mut Rig, world: &World, pick: Index, kind: u8) {
    let runs = rig.touches().filter_map(|touch| match touch {
        Touch::Order(provider, Order::Run(run)) => Some((*provider, run.clone())),
        _ => None,
    });
    let latest: Vec<_> = runs.rev().take(3).collect();
    if latest.is_empty() {
        return;
    }
    let (provider, run) = pick.get(&latest);
    let site = world.providers.iter().find(|(known, _)| known == provider).unwrap().1;
    let words = if run.operation.target() == "private" { tool_secret(site) } else { secret(site) };
    let (call, data) = (run.call, Json::of(&words));
    let report = match kind % 4 {
        0 => Report::Done { call, outcome: Outcome::Returned(data) },
        1 => Report::Done { call, outcome: Outcome::Threw { message: words, stack: None } },
        2 => Report::Update { call, update: Update::Log { level: "info".into(), data } },
        _ => navigating(call),
    };
    rig.send(Event::Report(*provider, report));
}

fn step(rig: &mut Rig, world: &mut World, (kind, site, pick, bits): (u8, usize, Index, u8)) {
    let bit = |index: u8| bits >> index & 1 == 1;
    let (origin, id) = (SITES[site], i32::from(bits >> 6));
    let some_page = page(id, pick.index(SERVER));
    let rule = *pick.get(&[Rule::Allow, Rule::Allow, Rule::Ask, Rule::Block]);
    match kind {
        0..=3 => {
            let document = Some(world.providers.len().to_string());
            let place = match site {
                SERVER => Place::Server,
                _ if bit(0) && bit(1) => Place::Frame { tab: some_page, top: false, document },
                _ => Place::Frame { tab: page(id, site), top: true, document },
            };
            let provider = rig.connect(origin, place);
            world.providers.push((provider, site));
            offerings(site)
                .into_iter()
                .for_each(|report| rig.send(Event::Report(provider, report)));
        }
        4..=9 => call(rig, world, site, pick, bits),
        10..=13 => speak_of_a_run(rig, world, pick, bits),
        14..=16 => {
            world.rules.insert(site, rule);
            rig.edit(origin, SiteEdit::Rule(rule));
        }
        17 => {
            world.tool_rules.insert(site, rule);
            rig.edit(origin, SiteEdit::ToolRule { tool: "private".into(), rule: Some(rule) });
        }
        18 => {
            world.rules.remove(&site);
            world.tool_rules.remove(&site);
            rig.edit(origin, SiteEdit::Forget);
        }
        19 => {
            world.is_shared = bit(0);
            let key = self::site(SITES[SERVER]).server_key().unwrap();
            let state = if bit(1) { "running" } else { "failed" };
            let server =
                json!({ "key": key, "target": "", "shared": bit(0), "state": state, "log": [] });
            rig.send(Event::Servers(
                serde_json::from_value(json!({ "servers": [server] })).unwrap(),
            ));
        }
        20 | 21 => answer_a_question(rig, world, pick, bit(0) || bit(1)),
        22 if !world.providers.is_empty() => {
            rig.send(Event::ProviderClosed(pick.get(&world.providers).0))
        }
        23 => {
            let (loading, frozen, discarded) = (bit(0), bit(1) && bit(2), bit(3) && bit(4));
            rig.send(Event::TabUpdated(TabInfo { loading, frozen, discarded, ..some_page }));
        }
        24 => rig.send(if bit(0) {
            Event::TabClosed(TabId(id))
        } else {
            Event::TabFocused(TabId(id))
        }),
        25 => rig.edit(origin, SiteEdit::Pin(bit(0) || bit(1))),
        26 => rig
            .last_visit()
            .into_iter()
            .for_each(|it| rig.send(Event::TabOpened(it, Ok(some_page.clone())))),
        27 => drop(rig.request(if bit(0) {
            CommandRequest::ProbePages
        } else {
            CommandRequest::Lint { origin: None, tabs: vec![some_page.clone()] }
        })),
        _ => rig.pass(f64::from(bits).powi(2) / 8.0),
    }
}

#[test]
fn nothing_of_a_site_that_is_not_allowed_reaches_an_agent() {
    let steps = (0..31u8, 0..SITES.len(), any::<Index>(), any::<u8>());
    let (secret_replies, runs) = (Cell::new(0), Cell::new(0));
    let verdict =
        TestRunner::new(seeded(300)).run(&prop::collection::vec(steps, 1..150), |steps| {
            let (mut rig, mut world) = (Rig::new(), World::default());
            let mut catalogs = [(HOST, Catalog::default()), (CHAT, Catalog::default())];
            let mut checked = 0;
            for next in steps {
                step(&mut rig, &mut world, next);
                for effect in &rig.effects[checked..] {
                    let is_secret_reply =
                        world.check(effect) && matches!(effect, Effect::Reply(..));
                    secret_replies.update(|count| count + usize::from(is_secret_reply));
                    for (client, catalog) in &mut catalogs {
                        if let Effect::Catalog(to, change) = effect
                            && to == client
                        {
                            catalog.apply(change.clone());
                        }
                    }
                }
                checked = rig.effects.len();
                // By the time a rule is in force, the lists have lost what it hides.
                for (client, it) in catalogs.iter().filter(|_| (14..=19).contains(&next.0)) {
                    world.assert_hidden(
                        &format!("{:?}", (&it.tools, &it.libraries, &it.overview)),
                        *client,
                        None,
                    );
                }
            }
            runs.update(|count| count + rig.runs().len());
            Ok(())
        });
    verdict.unwrap();
    assert!(
        secret_replies.get() > 100 && runs.get() > 300,
        "too little got through to prove anything"
    );
}
