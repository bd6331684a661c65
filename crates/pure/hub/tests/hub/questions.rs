use serde_json::json;
use tabmux_hub::{Asker, CommandRequest, Effect, Event, Touch};
use tabmux_protocol::{
    Json, call::FailureKind, limits::OPEN_QUESTIONS, panel::SiteEdit, question::Decision,
    script::ScriptReach, site::Rule, tool::Definition,
};

use crate::rig::*;

fn on_ask() -> Rig {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Ask));
    rig
}

fn add_script(rig: &mut Rig, reach: ScriptReach) -> Asker {
    rig.request(CommandRequest::AddScript { review: Box::default(), reach })
}

fn installs(rig: &Rig) -> Vec<bool> {
    let trust = |touch: &Touch| match touch {
        Touch::InstallScript { trusts_saves, .. } => Some(*trusts_saves),
        _ => None,
    };
    rig.touches().filter_map(trust).collect()
}

fn windows(rig: &Rig) -> Vec<&Effect> {
    let is_window = |it: &&Effect| {
        matches!(it, Effect::OpenQuestionWindow { .. } | Effect::CloseQuestionWindow)
    };
    rig.effects.iter().filter(is_window).collect()
}

#[test]
fn calls_rules_and_scripts_wait_in_one_queue() {
    let mut rig = on_ask();
    let rule = rig.request(CommandRequest::SetRule {
        origin: site(REMOTE),
        tool: None,
        rule: Rule::Allow,
    });
    rig.call(HOST, LOCAL, "echo");
    add_script(&mut rig, ScriptReach::Beyond);
    let second_script = add_script(&mut rig, ScriptReach::Beyond);
    assert!(matches!(rig.answer(second_script), Some(Err(_))));
    assert_eq!((rig.questions().len(), rig.answer(rule)), (3, None));
    assert!(rig.touches().next().is_none());

    rig.questions().iter().for_each(|question| rig.decide(question.id, Decision::Always));
    assert!(matches!(rig.answer(rule), Some(Ok(_))));
    assert_eq!((rig.runs().len(), installs(&rig), rig.questions().len()), (1, vec![true], 0));
    rig.call(HOST, LOCAL, "echo");
    assert_eq!((rig.runs().len(), rig.questions().len()), (2, 0));
}

#[test]
fn a_plain_yes_covers_no_later_call() {
    let mut rig = on_ask();
    rig.call(HOST, LOCAL, "echo");
    rig.decide(rig.questions()[0].id, Decision::Yes);
    rig.call(HOST, LOCAL, "echo");
    assert_eq!((rig.runs().len(), rig.questions().len()), (1, 1));
}

#[test]
fn a_script_needs_a_click_only_to_reach_further() {
    for (reach, trust_cli, is_asked) in [
        (ScriptReach::ThisMachine, false, false),
        (ScriptReach::Trusted, false, false),
        (ScriptReach::Beyond, true, false),
        (ScriptReach::Beyond, false, true),
    ] {
        let mut rig = Rig::new();
        rig.send(Event::HostJoined { link: HOST_LINK, trust_cli });
        let request = add_script(&mut rig, reach);
        assert_eq!((rig.questions().len() == 1, installs(&rig).is_empty()), (is_asked, is_asked));
        rig.pass(300_000.0);
        assert_eq!(matches!(rig.answer(request), Some(Err(_))), is_asked);
    }
}

#[test]
fn a_window_opens_when_no_panel_is_in_sight_and_closing_it_is_a_no() {
    let mut rig = on_ask();
    let call = rig.call(HOST, LOCAL, "echo");
    assert!(windows(&rig).is_empty());
    rig.send(Event::PanelHidden(PANEL_LINK, true));
    rig.send(Event::QuestionWindowClosed);
    assert_eq!(rig.failure(call), Some(FailureKind::Declined));

    let withdrawn = rig.call(HOST, LOCAL, "echo");
    rig.send(Event::Cancel(withdrawn));
    let open = &Effect::OpenQuestionWindow { large: false };
    assert_eq!(windows(&rig), [open, open, &Effect::CloseQuestionWindow]);
}

#[test]
fn past_the_limit_a_question_is_refused_at_once() {
    let mut rig = on_ask();
    let calls: Vec<_> = (0..=OPEN_QUESTIONS).map(|_| rig.call(HOST, LOCAL, "echo")).collect();
    assert_eq!(rig.questions().len(), OPEN_QUESTIONS);
    assert_eq!(rig.failure(calls[OPEN_QUESTIONS]), Some(FailureKind::Limit));
}

#[test]
fn the_chat_asks_unless_read_only_or_waived_or_asked_by_the_rule() {
    let cases = [
        (json!({}), Rule::Allow, false, true),
        (json!({ "readOnlyHint": "true" }), Rule::Allow, false, true),
        (json!({ "readOnlyHint": true, "consequentialHint": true }), Rule::Allow, false, true),
        (json!({ "readOnlyHint": true }), Rule::Allow, false, false),
        (json!({}), Rule::Allow, true, false),
        (json!({}), Rule::Ask, false, false),
    ];
    for (hints, rule, chat_trusted, asks) in cases {
        let mut rig = Rig::new();
        let page = rig.open(tab(1, LOCAL), LOCAL, &[]);
        let annotations = Some(Json::of(&hints));
        rig.send(Event::Report(page, put(vec![Definition { annotations, ..define("pay") }])));
        rig.edit(LOCAL, SiteEdit::Rule(rule));
        rig.edit(LOCAL, SiteEdit::ChatTrusted(chat_trusted));
        let call = rig.call(CHAT, LOCAL, "pay");
        assert_eq!(rig.confirmation(call).is_some(), asks, "{hints} {rule:?}");
        assert_eq!(rig.runs().is_empty(), asks || rule == Rule::Ask);
    }
}

#[test]
fn one_yes_covers_one_call_of_the_chat_however_late_and_always_covers_the_site() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["pay"]);
    for (decision, runs) in [(Decision::Yes, 1), (Decision::No, 1), (Decision::Always, 2)] {
        let call = rig.call(CHAT, LOCAL, "pay");
        rig.pass(3_600_000.0);
        rig.decide(rig.confirmation(call).expect("a question"), decision);
        assert_eq!(rig.runs().len(), runs);
        assert_eq!(rig.told_to(CHAT).contains("The user declined"), decision != Decision::Yes);
    }
    rig.call(CHAT, LOCAL, "pay");
    assert_eq!(rig.runs().len(), 3);
}
