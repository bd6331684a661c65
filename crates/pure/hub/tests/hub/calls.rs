use serde_json::json;
use tabmux_hub::{Effect, Event, TabInfo, Touch};
use tabmux_protocol::{
    Json, TabId,
    call::FailureKind,
    panel::SiteEdit,
    provider::{Outcome, Report},
    tool::Definition,
};

use crate::rig::*;

#[test]
fn a_silent_tool_times_out_and_is_told_to_stop() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    rig.pass(54_999.0);
    assert!(rig.replies(call).is_empty());
    rig.pass(1.0);
    assert_eq!(rig.failure(call), Some(FailureKind::TimedOut));
    assert!(rig.effects.contains(&Effect::Cancel(page, rig.runs()[0].1)));
}

#[test]
fn a_page_cannot_answer_for_another() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let stranger = rig.open(tab(2, REMOTE), REMOTE, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    let forged =
        Report::Done { call: rig.runs()[0].1, outcome: Outcome::Returned(Json::of("forged")) };
    rig.send(Event::Report(stranger, forged));
    assert!(rig.replies(call).is_empty());
}

#[test]
fn a_call_waits_for_its_reloading_tab_rather_than_run_in_another() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let old = rig.open(tab(2, LOCAL), LOCAL, &["echo"]);
    rig.send(Event::TabFocused(TabId(2)));
    rig.send(Event::ProviderClosed(old));
    rig.send(Event::TabUpdated(TabInfo { loading: true, ..tab(2, LOCAL) }));
    rig.call(HOST, LOCAL, "echo");
    rig.pass(3_000.0);
    assert!(rig.runs().is_empty());
    let new = rig.open(tab(2, LOCAL), LOCAL, &["echo"]);
    assert_eq!(rig.runs()[0].0, new);
}

#[test]
fn a_tab_that_stays_frozen_fails_the_call_without_running_it() {
    let mut rig = Rig::new();
    rig.open(TabInfo { frozen: true, ..tab(1, LOCAL) }, LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    assert_eq!(rig.touched(Touch::Thaw(TabId(1))), 1);
    rig.pass(3_000.0);
    assert_eq!(rig.failure(call), Some(FailureKind::Unavailable));
    rig.send(Event::TabUpdated(tab(1, LOCAL)));
    assert!(rig.runs().is_empty());
}

#[test]
fn a_burst_of_registrations_is_announced_twice_at_most() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &[]);
    rig.pass(1_000.0);
    rig.effects.clear();
    for index in 0..1_001 {
        rig.send(Event::Report(page, offer(&[&format!("t{index}")])));
    }
    rig.pass(1_000.0);
    let sizes = rig.effects.iter().filter_map(|effect| match effect {
        Effect::Catalog(HOST, change) => Some(change.tools.put.len()),
        _ => None,
    });
    assert_eq!(sizes.collect::<Vec<_>>(), [1, 999], "and the one past the limit is refused");
}

#[test]
fn registering_the_same_tools_again_is_no_change() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    rig.send(Event::Report(page, offer(&["echo"])));
    rig.echo(0);
    assert_eq!(rig.replies(call)[0].notice, None);
}

#[test]
fn a_reload_after_a_change_of_route_is_known_as_a_reload() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let cart = TabInfo { url: format!("{LOCAL}/cart"), ..tab(1, LOCAL) };
    rig.send(Event::TabUpdated(cart.clone()));
    let call = rig.call(HOST, LOCAL, "echo");
    rig.send(Event::ProviderClosed(page));
    rig.send(Event::TabUpdated(TabInfo { loading: true, ..cart }));
    let failure = rig.replies(call)[0].outcome.clone().unwrap_err();
    assert!(failure.message.starts_with("The page reloaded"), "{}", failure.message);
}

#[test]
fn a_navigating_tool_with_an_output_schema_gives_what_clients_accept() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &[]);
    let output_schema = Some(Json::of(&json!({ "type": "object" })));
    let put = vec![Definition { name: "go".into(), output_schema, ..Definition::default() }];
    rig.send(Event::Report(page, Report::Tools { put, remove: Vec::new() }));
    let call = rig.call(HOST, LOCAL, "go");
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.send(Event::ProviderClosed(page));
    rig.pass(4_000.0);
    let result = rig.replies(call)[0].tool_result();
    assert_eq!(result["isError"], true);
    assert!(result.to_string().contains("do not repeat the call"));
}

#[test]
fn a_navigating_tool_waits_for_the_next_pages_tools_under_control_too() {
    for has_control in [false, true] {
        let mut rig = Rig::new();
        rig.edit(LOCAL, SiteEdit::Control(has_control));
        let page = rig.open(tab(1, LOCAL), LOCAL, &["go"]);
        let call = rig.call(HOST, LOCAL, "go");
        rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
        rig.echo(0);
        rig.send(Event::ProviderClosed(page));
        rig.send(Event::TabUpdated(tab(1, LOCAL)));
        rig.pass(200.0);
        rig.open(tab(1, LOCAL), LOCAL, &["arrived"]);
        rig.pass(200.0);
        assert!(rig.replies(call)[0].tool_result().to_string().contains("__arrived"));
    }
}

#[test]
fn a_navigating_tool_waits_while_the_next_page_gets_its_scripts() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["go"]);
    let call = rig.call(HOST, LOCAL, "go");
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.echo(0);
    rig.send(Event::ProviderClosed(page));
    rig.send(Event::ScriptsAsked(tab(1, LOCAL).id));
    rig.send(Event::TabUpdated(tab(1, LOCAL)));
    rig.pass(900.0);
    rig.send(Event::ScriptsGiven(tab(1, LOCAL).id));
    rig.pass(200.0);
    rig.open(tab(1, LOCAL), LOCAL, &["arrived"]);
    rig.pass(200.0);
    assert!(rig.replies(call)[0].tool_result().to_string().contains("__arrived"));
}

#[test]
fn being_shown_for_a_thaw_does_not_make_a_tab_the_most_recent() {
    let mut rig = Rig::new();
    rig.open(TabInfo { last_accessed: 1.0, ..tab(1, LOCAL) }, LOCAL, &["echo"]);
    let recent = rig.open(TabInfo { last_accessed: 2.0, ..tab(2, LOCAL) }, LOCAL, &["echo"]);
    rig.send(Event::TabUpdated(TabInfo { last_accessed: 3.0, ..tab(1, LOCAL) }));
    rig.call(HOST, LOCAL, "echo");
    assert_eq!(rig.runs()[0].0, recent);
}

#[test]
fn open_page_says_where_the_tab_is_when_its_time_runs_out_or_that_it_may_have_opened() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.pass(100.0);
    let lost = rig.open_page(HOST, LOCAL);
    rig.pass(10_000.0);
    assert_eq!(rig.failure(lost), Some(FailureKind::OutcomeUnknown));

    let slow = rig.open_page(HOST, LOCAL);
    let loading = TabInfo { loading: true, ..tab(2, LOCAL) };
    rig.send(Event::TabOpened(rig.last_visit().unwrap(), Ok(loading)));
    rig.pass(10_000.0);
    let opened = &rig.replies(slow)[0].tool_result()["structuredContent"];
    assert!(opened["tab"] == "p-2" && opened.to_string().contains("still loading"), "{opened}");
}
