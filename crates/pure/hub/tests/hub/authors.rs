//! What a page's author meets: blocked pages, reloads under `doctor`, and tools for debugging.

use serde_json::json;
use tabmux_hub::{CommandRequest, Event, PageError, TabInfo, Touch};
use tabmux_protocol::{
    Json, TabId, call::FailureKind, panel::SiteEdit, site::Rule, tool::Definition,
};

use crate::rig::*;

#[test]
fn a_blocked_page_ends_an_agents_call_and_holds_back_the_next_but_the_user_may_debug() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["ask"]);
    rig.is_blocked = true;
    let [agents, users] = [HOST, PANEL].map(|client| rig.call(client, LOCAL, "ask"));
    rig.pass(4_000.0);
    let held = rig.call(HOST, LOCAL, "ask");
    rig.pass(6_000.0);
    let failures = [agents, users, held].map(|call| rig.failure(call));
    assert_eq!(failures, [Some(FailureKind::OutcomeUnknown), None, Some(FailureKind::Unavailable)]);
    assert_eq!(rig.runs().len(), 2);

    rig.answer_pings(0);
    rig.call(HOST, LOCAL, "ask");
    assert_eq!(rig.runs().len(), 3);
}

#[test]
fn a_probe_that_meets_a_reload_asks_the_new_document() {
    let mut rig = Rig::new();
    let old = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let probe = rig.request(CommandRequest::ProbePages);
    rig.send(Event::TabUpdated(TabInfo { loading: true, ..tab(1, LOCAL) }));
    rig.send(Event::ProviderClosed(old));
    rig.pass(3_000.0);
    let before = rig.effects.len();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.answer_pings(before);
    rig.pass(2_000.0);
    assert_eq!(
        rig.answer(probe),
        Some(Ok(Json::of(&json!([{ "origin": LOCAL, "answered": true }]))))
    );
}

#[test]
fn lint_hears_no_error_of_a_site_that_is_not_allowed_or_that_the_tab_has_gone_to() {
    let mut rig = Rig::new();
    let lint = rig
        .request(CommandRequest::Lint { origin: None, tabs: vec![tab(1, LOCAL), tab(2, REMOTE)] });
    let touches: Vec<_> = rig.touches().cloned().collect();
    let [Touch::ReadPageError(id, TabId(1))] = touches[..] else { panic!("{touches:?}") };
    let error = PageError { url: format!("{REMOTE}/"), text: "Secret".into() };
    rig.send(Event::PageErrorRead(id, TabId(1), Some(error)));
    assert!(rig.answer(lint).unwrap().unwrap_err().starts_with("Nothing was checked"));
}

#[test]
fn the_chat_gets_a_debugging_tool_only_by_a_rule_of_its_own() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &[]);
    let annotations = Some(Json::of(&json!({ "debugging": true, "readOnlyHint": true })));
    rig.send(Event::Report(page, put(vec![Definition { annotations, ..define("dump_state") }])));
    rig.pass(100.0);
    assert!(rig.told_to(HOST).contains("dump_state") && !rig.told_to(CHAT).contains("dump_state"));
    let call = rig.call(CHAT, LOCAL, "dump_state");
    assert_eq!(rig.failure(call), Some(FailureKind::NotFound));

    rig.edit(LOCAL, SiteEdit::ToolRule { tool: "dump_state".into(), rule: Some(Rule::Allow) });
    rig.call(CHAT, LOCAL, "dump_state");
    assert_eq!(rig.runs().len(), 1);
}
