//! `propose_script`, and what is told of a script's start.

use serde_json::json;
use tabmux_hub::{
    Asker, Client, CommandRequest, Effect, Event, Installation, Installer, Proposal, ScriptEvent,
    Touch, UserRequest,
};
use tabmux_protocol::{
    Json, Scope,
    call::{Call, FailureKind, Operation},
    panel::SiteEdit,
    question::Decision,
    script::{Added, Listed, Listing, ScriptError, ScriptReach},
    site::Rule,
    tool::{Definition, Source},
};

use crate::rig::*;

/// The origin that stands for any site that a script does not name.
const ANY: &str = "";

fn proposal(source: &str, sites: &[&str]) -> Proposal {
    let mut proposal =
        Proposal { sites: sites.iter().copied().map(site).collect(), ..Proposal::default() };
    proposal.review.draft.source = source.into();
    proposal
}

fn propose_within(rig: &mut Rig, client: Client, scope: Scope, proposal: Proposal) -> Asker {
    let call = Call::of(Operation::tool("propose_script", Json::of(&json!({ "source": "" }))));
    let asker = rig.make(client, Call { scope, ..call });
    let call = rig.effects.iter().rev().find_map(|effect| match effect {
        Effect::ExamineScript(call, _) => Some(*call),
        _ => None,
    });
    rig.send(Event::Script(ScriptEvent::Examined(call.unwrap(), Ok(Box::new(proposal)))));
    asker
}

fn propose(rig: &mut Rig, source: &str, sites: &[&str]) -> Asker {
    propose_within(rig, HOST, Scope::default(), proposal(source, sites))
}

fn installer(rig: &Rig) -> Option<Installer> {
    rig.touches().rev().find_map(|touch| match touch {
        Touch::InstallScript { installer, .. } => Some(*installer),
        _ => None,
    })
}

fn trusting() -> Rig {
    let mut rig = Rig::new();
    rig.send(Event::HostJoined { link: HOST_LINK, trust_cli: true });
    rig
}

/// The script is stored, and has gone to this many documents.
fn install(rig: &mut Rig, documents: usize) {
    let installation =
        Installation { id: "id".into(), revision: "r".into(), added: Added::default() };
    let installed = ScriptEvent::Installed(installer(rig).unwrap(), Ok(Box::new(installation)));
    rig.send(Event::Script(installed));
    rig.send(Event::Script(ScriptEvent::Injected { revision: "r".into(), documents }));
}

fn start(rig: &mut Rig, origin: &str, tools: &[&str]) {
    let tools = tools.iter().map(|name| name.to_string()).collect();
    rig.send(Event::Script(ScriptEvent::Started {
        revision: "r".into(),
        site: site(origin),
        tools,
    }));
}

fn register(rig: &mut Rig, id: i32, origin: &str, name: &str) {
    let page = rig.open(tab(id, origin), origin, &["pages_own"]);
    let source = Source::Userscript(String::new());
    rig.send(Event::Report(page, put(vec![Definition { source, ..define(name) }])));
}

fn failing(errors: &[(&str, &str)]) -> Vec<Listed> {
    let error = |(origin, message): &(&str, &str)| ScriptError {
        message: message.to_string(),
        line: Some(7),
        library: None,
        origin: Some(site(origin)),
    };
    let errors = errors.iter().map(error).collect();
    vec![Listed { id: "id".into(), enabled: true, summary: Default::default(), errors }]
}

fn reply(rig: &Rig, asker: Asker) -> Option<String> {
    Some(rig.replies(asker).first()?.tool_result()["content"][0]["text"].as_str()?.into())
}

#[test]
fn a_proposal_needs_a_click_on_loopback_too_unless_the_host_is_trusted() {
    for (mut rig, client, is_asked) in
        [(Rig::new(), HOST, true), (trusting(), CHAT, true), (trusting(), HOST, false)]
    {
        propose_within(&mut rig, client, Scope::default(), proposal("a", &[LOCAL]));
        assert_eq!((rig.questions().len() == 1, installer(&rig).is_none()), (is_asked, is_asked));
        rig.questions().iter().for_each(|question| rig.decide(question.id, Decision::Yes));
        assert!(installer(&rig).is_some());
    }
}

#[test]
fn a_refused_text_is_not_shown_again_and_three_unwanted_reviews_end_all_asking() {
    let mut rig = Rig::new();
    let refused = propose(&mut rig, "a b", &[LOCAL]);
    let meanwhile = propose(&mut rig, "c", &[LOCAL]);
    rig.decide(rig.questions()[0].id, Decision::No);
    let again = propose(&mut rig, "a  b\n", &[LOCAL]);
    let failures = [refused, meanwhile, again].map(|call| rig.failure(call).unwrap());
    assert_eq!(failures, [FailureKind::Declined, FailureKind::Limit, FailureKind::Declined]);

    let withdrawn = propose(&mut rig, "d", &[LOCAL]);
    rig.send(Event::Cancel(withdrawn));
    let unanswered = propose(&mut rig, "e", &[LOCAL]);
    assert_eq!(rig.questions().len(), 1);
    rig.pass(300_000.0);
    let fourth = propose(&mut rig, "f", &[REMOTE]);
    assert_eq!([unanswered, fourth].map(|it| rig.failure(it)), [Some(FailureKind::Declined); 2]);
    assert_eq!((rig.questions().len(), installer(&rig)), (0, None));

    rig.pass(600_000.0);
    for _ in 0..4 {
        propose(&mut rig, "a b", &[LOCAL]);
        rig.decide(rig.questions().first().expect("a yes is not counted").id, Decision::Yes);
    }
}

#[test]
fn a_confined_caller_neither_adds_nor_replaces_a_script_of_another_site() {
    let scope = Scope { sites: Some([site(LOCAL)].into()), ..Scope::default() };
    let replacing = Proposal { replaced_sites: [site(REMOTE)].into(), ..proposal("a", &[LOCAL]) };
    let mut rig = trusting();
    for proposal in [proposal("a", &[LOCAL, REMOTE]), proposal("a", &[LOCAL, ANY]), replacing] {
        let call = propose_within(&mut rig, HOST, scope.clone(), proposal);
        assert_eq!((rig.failure(call), installer(&rig)), (Some(FailureKind::NotAllowed), None));
    }
    assert!(!rig.told_to(HOST).contains(REMOTE));
    propose_within(&mut rig, HOST, scope, proposal("a", &[LOCAL]));
    assert!(installer(&rig).is_some());
}

#[test]
fn a_blocked_site_looks_like_a_refusal_and_a_stop_ends_a_review() {
    let mut rig = Rig::new();
    rig.edit(REMOTE, SiteEdit::Rule(Rule::Block));
    let blocked = propose(&mut rig, "a", &[LOCAL, REMOTE]);
    let refused = propose(&mut rig, "b", &[LOCAL]);
    rig.decide(rig.questions()[0].id, Decision::No);
    assert_eq!(rig.replies(blocked)[0].outcome, rig.replies(refused)[0].outcome);

    let stopped = propose(&mut rig, "c", &[LOCAL]);
    rig.user(UserRequest::StopControl(true));
    assert_eq!((rig.failure(stopped), rig.questions().len()), (Some(FailureKind::NotAllowed), 0));
    assert_eq!(installer(&rig), None);
}

#[test]
fn the_answer_waits_for_each_document_and_its_tools() {
    let mut rig = trusting();
    let call = propose(&mut rig, "a", &[LOCAL]);
    install(&mut rig, 2);
    start(&mut rig, LOCAL, &[]);
    rig.pass(1_000.0);
    start(&mut rig, LOCAL, &["late"]);
    rig.pass(1_000.0);
    assert_eq!(reply(&rig, call), None);
    register(&mut rig, 1, LOCAL, "late");
    assert!(reply(&rig, call).unwrap().ends_with(r#"Its tools: ["localhost_1__late"]"#));

    let hanging = propose(&mut rig, "b", &[LOCAL]);
    install(&mut rig, 1);
    rig.pass(5_000.0);
    assert!(reply(&rig, hanging).unwrap().contains("not known yet"));
}

#[test]
fn nothing_is_told_of_what_a_script_does_on_a_site_that_is_not_allowed() {
    let answers = [None, Some(Rule::Block)].map(|rule| {
        let mut rig = trusting();
        rule.into_iter().for_each(|rule| rig.edit(REMOTE, SiteEdit::Rule(rule)));
        let call = propose(&mut rig, "a", &[ANY]);
        install(&mut rig, 1);
        register(&mut rig, 1, REMOTE, "hidden");
        rig.send(Event::Script(ScriptEvent::Listed(failing(&[(REMOTE, "hidden")]))));
        start(&mut rig, REMOTE, &["hidden"]);
        reply(&rig, call).unwrap()
    });
    let mut rig = trusting();
    let with_no_tab = propose(&mut rig, "a", &[ANY]);
    install(&mut rig, 0);
    assert_eq!(answers.map(Some), [reply(&rig, with_no_tab), reply(&rig, with_no_tab)]);
}

#[test]
fn commands_get_the_errors_of_allowed_sites_alone() {
    let mut rig = Rig::new();
    let scripts = failing(&[(LOCAL, "shown"), (REMOTE, "hidden")]);
    let add = CommandRequest::AddScript { review: Box::default(), reach: ScriptReach::ThisMachine };
    let add = rig.request(add);
    install(&mut rig, 1);
    rig.send(Event::Script(ScriptEvent::Listed(scripts.clone())));
    start(&mut rig, LOCAL, &[]);
    let list = rig.request(CommandRequest::ListScripts(Listing { scripts, blocked: None }));
    let lints = [None, Some(site(LOCAL))]
        .map(|origin| rig.request(CommandRequest::Lint { origin, tabs: Vec::new() }));
    for request in [add, list].into_iter().chain(lints) {
        let answer = rig.answer(request).unwrap().unwrap();
        assert!(answer.text().contains("shown") && !answer.text().contains("hidden"), "{answer:?}");
    }
}
