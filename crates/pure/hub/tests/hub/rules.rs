use tabmux_hub::{Effect, Event, Request};
use tabmux_protocol::{call::FailureKind, panel::SiteEdit, site::Rule};

use crate::rig::*;

fn open_question(rig: &Rig) -> u32 {
    let asked = rig.effects.iter().rev().find_map(|effect| match effect {
        Effect::View(_, view) => view.questions.as_ref()?.first(),
        _ => None,
    });
    asked.expect("a question").id
}

#[test]
fn a_host_learns_only_the_origin_of_a_new_site() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["leave"]);
    let call = rig.call(HOST, LOCAL, "leave");
    rig.effects.retain(|effect| matches!(effect, Effect::Order(..)));
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.send(Event::ProviderClosed(page));
    rig.open(tab(1, REMOTE), REMOTE, &["secret_tool"]);
    rig.open(tab(2, "file:///secret.html"), "file:///secret.html", &["secret_tool"]);
    rig.request(Request::Lint { origin: None });
    rig.request(Request::Sites);
    rig.pass(5_000.0);

    assert!(rig.replies(call)[0].outcome.is_ok());
    let told = rig.told_to_host().to_lowercase();
    assert!(told.contains(REMOTE) && !told.contains("secret"), "{told}");
}

#[test]
fn an_allowed_frame_does_not_give_away_its_page() {
    let mut rig = Rig::new();
    rig.open(tab(1, REMOTE), LOCAL, &["echo"]);
    rig.pass(100.0);
    let told = rig.told_to_host().to_lowercase();
    assert!(told.contains("echo") && !told.contains("secret") && !told.contains(REMOTE), "{told}");
}

#[test]
fn a_tool_rule_cannot_open_a_site_that_is_not_allowed() {
    let mut rig = Rig::new();
    rig.open(tab(1, REMOTE), REMOTE, &["echo"]);
    rig.edit(REMOTE, SiteEdit::ToolRule { tool: "echo".into(), rule: Some(Rule::Allow) });
    let call = rig.call(HOST, REMOTE, "echo");
    assert_eq!(rig.failure(call), Some(FailureKind::NotFound));
}

#[test]
fn blocking_a_site_withholds_the_result_of_a_running_call() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Block));
    rig.echo(0);
    assert_eq!(rig.failure(call), Some(FailureKind::NotAllowed));
}

#[test]
fn an_asked_call_runs_only_after_a_yes_for_that_document() {
    let mut rig = Rig::new();
    rig.send(Event::ClientJoined(PANEL));
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Ask));

    let unanswered = rig.call(HOST, LOCAL, "echo");
    rig.pass(60_000.0);
    assert_eq!(rig.failure(unanswered), Some(FailureKind::Declined));

    let overtaken = rig.call(HOST, LOCAL, "echo");
    let question = open_question(&rig);
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.request(Request::Decide { question, yes: true });
    assert_eq!(rig.failure(overtaken), Some(FailureKind::Unavailable));
    assert!(rig.runs().is_empty());

    rig.call(HOST, LOCAL, "echo");
    rig.request(Request::Decide { question: open_question(&rig), yes: true });
    assert_eq!(rig.runs().len(), 1);
}
