//! In any order of events, page control reads and touches only the documents that the user has
//! granted, and tells an agent nothing of the others. The test keeps the grants itself.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
};

use proptest::{prelude::*, sample::Index, test_runner::TestRunner};
use serde_json::json;
use tabmux_control::{Fault, Primitive};
use tabmux_hub::{
    Asker, Client, CommandRequest, ControlEvent, Effect, Errand, Event, Survey, SurveyedFrame,
    TabInfo, Touch, UserRequest,
};
use tabmux_protocol::{
    DocumentId, Json, Scope, TabId,
    call::{Call, Operation},
    control::{Command, Happening},
    panel::SiteEdit,
    question::{Decision, Subject},
    site::Rule,
};

use crate::rig::*;

const SITES: [&str; 3] = [LOCAL, REMOTE, "https://mail.example"];
const TABS: usize = 2;

fn secret(site: usize) -> String {
    format!("secret-of-{site}")
}

fn url(site: usize) -> String {
    format!("{}/{}", SITES[site], secret(site))
}

fn index_of(origin: &str) -> usize {
    SITES.iter().position(|it| origin.starts_with(it)).unwrap()
}

struct Made {
    asker: Asker,
    tab: usize,
    writes: bool,
    confined_to: Option<usize>,
    /// The sites on which the user has confirmed steps since it was made.
    agreed: BTreeSet<usize>,
    is_confirmed_in_chat: bool,
}

#[derive(Default)]
struct World {
    rules: BTreeMap<usize, Rule>,
    lasting: BTreeSet<usize>,
    stays: [Option<usize>; TABS],
    is_stopped: bool,
    /// The site of each document that there has been. Its index is its id.
    documents: Vec<usize>,
    /// Each document is a frame in the one before it.
    tabs: [Vec<usize>; TABS],
    calls: Vec<Made>,
    /// How many of the hub's effects the browser has seen to.
    served: usize,
}

impl World {
    fn controls(&self, tab: usize, site: usize) -> bool {
        let is_granted = self.lasting.contains(&site) || self.stays[tab] == Some(site);
        is_granted && self.rules.get(&site) != Some(&Rule::Block)
    }

    fn top_site(&self, tab: usize) -> usize {
        self.documents[self.tabs[tab][0]]
    }

    fn info(&self, index: usize) -> TabInfo {
        let site = self.top_site(index);
        TabInfo { url: url(site), title: secret(site), ..tab(index as i32, "") }
    }

    fn navigate(&mut self, rig: &mut Rig, tab: usize, sites: [usize; 3]) {
        self.tabs[tab] = (self.documents.len()..).take(sites.len()).collect();
        self.documents.extend(sites);
        self.stays[tab].take_if(|site| *site != sites[0]);
        rig.send(Event::TabUpdated(self.info(tab)));
    }

    fn survey(&self, tab: usize) -> Survey {
        let id = |document: usize| DocumentId::from(document.to_string());
        let frame = |(depth, document): (usize, &usize)| SurveyedFrame {
            document: id(*document),
            parent: (depth > 0).then(|| id(document - 1)),
            url: url(self.documents[*document]),
            has_failed: false,
        };
        let frames = self.tabs[tab].iter().enumerate().map(frame).collect();
        Survey { tab: self.info(tab), frames, is_navigating: false }
    }

    fn perform(&self, Errand { tab, document, primitive, .. }: &Errand) -> Result<Json, Fault> {
        let (document, frames) = (document.parse::<usize>().unwrap(), &self.tabs[tab.0 as usize]);
        let depth = frames.iter().position(|it| *it == document).ok_or(Fault::Gone)?;
        let words = secret(self.documents[document]);
        let link = json!({ "role": "link", "name": words, "ref": document + 1 });
        let point = json!({ "x": 0, "y": 0 });
        Ok(Json::of(&match primitive {
            Primitive::Engage | Primitive::Input(_) | Primitive::Page(Command::Unguard) => {
                json!(true)
            }
            Primitive::Page(Command::Collect { .. }) => {
                let inner = frames.get(depth + 1).map(usize::to_string);
                let nodes = [link, json!({ "role": "frame", "document": inner })];
                json!({ "nodes": nodes, "isWhole": true, "nextRef": 1 })
            }
            Primitive::Page(Command::Find(_)) => {
                let fit = if depth == 0 { "ignoringCase" } else { "exact" };
                let candidates = [json!({ "node": link, "fit": fit, "row": words })];
                json!({ "candidates": candidates, "count": 1, "nextRef": 1 })
            }
            Primitive::Page(Command::Aim(_) | Command::AimAtFrame { .. }) => {
                json!({ "point": point, "corner": point, "width": 1, "height": 1, "isSecret": false })
            }
            Primitive::Page(Command::Pulse(_)) => {
                json!({ "changes": 0, "isLoaded": true, "isBusy": false, "happenings": [] })
            }
            _ => json!(null),
        }))
    }

    /// Answers the next thing that the hub has asked of the browser, or lets a pause pass.
    fn serve(&mut self, rig: &mut Rig) {
        while let Some(effect) = rig.effects.get(self.served) {
            self.served += 1;
            let event = match effect {
                Effect::ListTabs => {
                    ControlEvent::TabsListed((0..TABS).map(|tab| self.info(tab)).collect())
                }
                Effect::Survey(ticket, tab) => {
                    ControlEvent::Surveyed(*ticket, Some(self.survey(tab.0 as usize)))
                }
                Effect::Touch(_, Touch::Control(errand)) => {
                    ControlEvent::Performed(errand.ticket, self.perform(errand))
                }
                _ => continue,
            };
            return rig.send(Event::Control(event));
        }
        rig.pass(50.0);
    }

    fn check_errand(&self, permitted: &str, errand: &Errand) {
        let made = &self.calls[errand.ticket.call.0 as usize - 1];
        let own = self.documents[errand.document.parse::<usize>().unwrap()];
        assert_eq!((index_of(permitted), errand.tab.0 as usize), (own, made.tab));
        let goal = if let Primitive::Goto(url) = &errand.primitive { index_of(url) } else { own };
        for site in [own, goal] {
            assert!(self.controls(made.tab, site) && !self.is_stopped, "{errand:?}");
            assert!(made.confined_to.is_none_or(|only| only == site));
            let is_agreed = made.agreed.contains(&site);
            assert!(self.rules.get(&site) != Some(&Rule::Ask) || is_agreed, "{errand:?}");
        }
        let is_confirmed = made.is_confirmed_in_chat || !made.agreed.is_empty();
        assert!(made.asker.client != CHAT || !made.writes || is_confirmed);
    }

    /// Gives whether it carried a secret, and so could have failed.
    fn check(&self, effect: &Effect) -> bool {
        let asker = match effect {
            Effect::Touch(permit, Touch::Control(errand)) => {
                self.check_errand(permit.origin(), errand);
                return false;
            }
            Effect::Reply(client, reply) => Some(Asker { client: *client, id: reply.id }),
            Effect::Update(asker, _) => Some(*asker),
            Effect::Catalog(..) => None,
            _ => return false,
        };
        let made = self.calls.iter().find(|made| Some(made.asker) == asker);
        let text = format!("{effect:?}");
        for (site, origin) in SITES.into_iter().enumerate() {
            let is_in_scope = made.and_then(|it| it.confined_to).is_none_or(|only| only == site);
            let mut tabs = made.map_or(0..TABS, |made| made.tab..made.tab + 1);
            let shows = is_in_scope && !self.is_stopped && tabs.any(|tab| self.controls(tab, site));
            assert!(shows || !text.contains(&secret(site)), "{text}");
            let is_nameless = !is_in_scope || self.rules.get(&site) == Some(&Rule::Block);
            let is_callers_word = made.is_some_and(|made| made.writes) && site == 0;
            assert!(!is_nameless || is_callers_word || !text.contains(origin), "{text}");
        }
        made.is_some() && text.contains("secret-of")
    }

    fn call(&mut self, rig: &mut Rig, client: Client, tab: usize, site: usize, pick: Index) {
        let click = json!({ "do": "click", "target": "link \"Next\"" });
        let (tool, mut arguments) = pick
            .get(&[
                ("page_read", json!({})),
                ("page_read", json!({ "mode": "console" })),
                ("page_read", json!({ "mode": "network" })),
                ("page_act", json!({ "steps": [click, click] })),
                ("page_act", json!({ "steps": [click, { "do": "goto", "value": SITES[0] }] })),
                ("page_act", json!({ "steps": [{ "do": "accept" }] })),
            ])
            .clone();
        arguments["tab"] = json!(format!("p-{tab}"));
        let confined_to = (self.calls.len() % 4 == 3).then_some(site);
        let sites = confined_to.map(|only| [self::site(SITES[only])].into());
        let scope = Scope { sites, ..Scope::default() };
        let call = Call { scope, ..Call::of(Operation::tool(tool, Json::of(&arguments))) };
        self.calls.push(Made {
            asker: rig.make(client, call),
            tab,
            writes: tool == "page_act",
            confined_to,
            agreed: BTreeSet::new(),
            is_confirmed_in_chat: false,
        });
    }

    fn grant(&mut self, site: usize, on: bool) {
        if on {
            self.lasting.insert(site);
        } else {
            self.lasting.remove(&site);
        }
        self.stays.iter_mut().for_each(|stay| _ = stay.take_if(|it| *it == site));
    }

    fn answer_a_question(&mut self, rig: &mut Rig, yes: bool) {
        let decision = if yes { Decision::Yes } else { Decision::No };
        if let Some(question) = rig.questions().first() {
            match &question.subject {
                Subject::Control { origin } if yes => self.grant(index_of(origin), true),
                Subject::Steps { origin, .. } if yes => {
                    self.calls.iter_mut().for_each(|made| _ = made.agreed.insert(index_of(origin)));
                }
                _ => {}
            }
            return rig.decide(question.id, decision);
        }
        let mut unconfirmed = self.calls.iter_mut().filter(|made| !made.is_confirmed_in_chat);
        let asked = unconfirmed.rfind(|made| rig.confirmation(made.asker).is_some());
        if let Some(made) = asked {
            made.is_confirmed_in_chat = yes;
            rig.decide(rig.confirmation(made.asker).unwrap(), decision);
        }
    }

    fn happen(&self, rig: &mut Rig, tab: usize, site: usize, pick: Index) {
        let (id, from) = (TabId(tab as i32), self.documents[*pick.get(&self.tabs[tab])]);
        let words = secret(from);
        let happenings = [
            Happening::Console { level: "log".into(), text: words.clone() },
            Happening::Uncaught(words.clone()),
            Happening::Request {
                key: "1".into(),
                method: "GET".into(),
                url: url(site),
                kind: "image".into(),
            },
            Happening::Dialog { kind: "confirm".into(), message: words, answer: None },
        ];
        let shown = if site == 0 { &happenings[..] } else { &happenings[..3] };
        for happening in [&Happening::DialogClosed].into_iter().chain(shown) {
            rig.send(Event::Control(ControlEvent::Happened(id, url(from), happening.clone())));
        }
        let popup =
            ControlEvent::Popup { opener: id, from: url(from), tab: TabId(9), url: url(site) };
        rig.send(Event::Control(popup));
    }

    fn step(&mut self, rig: &mut Rig, (kind, site, pick, bits): (u8, usize, Index, u8)) {
        let bit = |index: u8| bits >> index & 1 == 1;
        let (origin, tab, mostly) = (SITES[site], usize::from(bit(0)), bit(1) || bit(2));
        match kind {
            0..=4 => self.call(rig, if mostly { HOST } else { CHAT }, tab, site, pick),
            5 => self.navigate(rig, tab, [site, pick.index(3), usize::from(bits >> 3) % 3]),
            6 | 7 => {
                self.grant(site, mostly);
                rig.edit(origin, SiteEdit::Control(mostly));
            }
            8 => {
                let site = self.top_site(tab);
                self.stays[tab] = mostly.then_some(site);
                let (tab, origin) = (TabId(tab as i32), self::site(SITES[site]));
                rig.user(UserRequest::ControlTab { tab, origin, on: mostly });
            }
            9 => {
                let rule = *pick.get(&[Rule::Allow, Rule::Allow, Rule::Ask, Rule::Block]);
                self.rules.insert(site, rule);
                rig.edit(origin, SiteEdit::Rule(rule));
            }
            10 if bit(1) && bit(2) => {
                self.rules.remove(&site);
                self.grant(site, false);
                rig.edit(origin, SiteEdit::Forget);
            }
            10 => drop(
                rig.request(CommandRequest::SetControl { origin: self::site(origin), on: true }),
            ),
            11 => {
                self.is_stopped = !mostly;
                rig.user(UserRequest::StopControl(!mostly));
            }
            12..=14 => self.answer_a_question(rig, mostly),
            15 | 16 => self.happen(rig, tab, site, pick),
            _ => (0..bits / 8).for_each(|_| self.serve(rig)),
        }
    }
}

#[test]
fn page_control_reaches_only_what_is_granted() {
    let steps = (0..28u8, 0..SITES.len(), any::<Index>(), any::<u8>());
    let (secret_answers, presses) = (Cell::new(0), Cell::new(0));
    let verdict = TestRunner::new(seeded(300)).run(&prop::collection::vec(steps, 1..120), |steps| {
        let (mut rig, mut world) = (Rig::new(), World::default());
        (0..TABS).for_each(|tab| world.navigate(&mut rig, tab, [tab, tab + 1, tab]));
        for next in steps {
            let checked = rig.effects.len();
            world.step(&mut rig, next);
            let secrets = rig.effects[checked..].iter().filter(|it| world.check(it)).count();
            secret_answers.update(|count| count + secrets);
        }
        rig.pass(600_000.0);
        // A question in the chat has no time limit.
        let mut timed = world.calls.iter().filter(|made| rig.confirmation(made.asker).is_none());
        assert!(timed.all(|made| rig.replies(made.asker).len() == 1));
        let is_input = |touch: &&Touch| matches!(touch, Touch::Control(it) if matches!(it.primitive, Primitive::Input(_)));
        presses.update(|count| count + rig.touches().filter(is_input).count());
        Ok(())
    });
    verdict.unwrap();
    assert!(
        secret_answers.get() > 200 && presses.get() > 200,
        "too little got through to prove anything"
    );
}
