use tabmux_hub::{Effect, Event, TabInfo};
use tabmux_protocol::{
    Json,
    call::FailureKind,
    provider::{Order, Outcome, Report},
};

use crate::rig::*;

#[test]
fn a_silent_tool_times_out_and_is_told_to_stop() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    rig.pass(59_999.0);
    assert!(rig.replies(call).is_empty());
    rig.pass(1.0);
    assert_eq!(rig.failure(call), Some(FailureKind::TimedOut));
    assert!(rig.effects.contains(&Effect::Order(page, Order::Cancel(rig.runs()[0].1))));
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
    rig.send(Event::TabFocused(2));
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
    assert!(rig.effects.contains(&Effect::Thaw(1)));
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
        Effect::Catalog(_, change) => Some(change.tools.put.len()),
        _ => None,
    });
    assert_eq!(sizes.collect::<Vec<_>>(), [1, 999], "and the one past the limit is refused");
}
