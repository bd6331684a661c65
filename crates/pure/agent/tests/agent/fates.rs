//! A call that did not simply succeed or fail says what became of it.

use tabmux_agent::{
    conversation::{CallState, Fate},
    settings::Provider::Custom,
};
use tabmux_protocol::call::{Failure, FailureKind, Reply, UNKNOWN};

use crate::rig::{Rig, origin};

fn fates(rig: &Rig) -> Vec<Option<Fate>> {
    rig.outcomes().iter().map(|outcome| outcome.fate).collect()
}

#[test]
fn the_gates_failure_tells_the_fate_and_a_page_cannot() {
    let late = format!("No answer. {UNKNOWN}");
    let cases = [
        (
            FailureKind::Declined,
            "The user declined the call. It did not run.",
            Some(Fate::Declined),
        ),
        (FailureKind::InvalidArguments, "The tool did not run.", Some(Fate::NotRun)),
        (FailureKind::OutcomeUnknown, "The tab closed.", Some(Fate::Unknown)),
        (FailureKind::TimedOut, &late, Some(Fate::Unknown)),
        (FailureKind::NotAllowed, "Step 2 was refused.", None),
        (FailureKind::Threw, "It did not run.", None),
    ];
    for (kind, message, fate) in cases {
        let mut rig = Rig::new(Custom);
        rig.model_calls(&[("shop__read", "{}")]);
        rig.call();
        rig.agent
            .end_call(&Reply::failed(Default::default(), Failure::new(kind, message)), rig.limits);
        assert_eq!(fates(&rig), [fate], "{kind:?}");
        assert!(rig.outcomes()[0].is_error && rig.outcomes()[0].text == message);
    }
}

#[test]
fn calls_that_never_reach_the_gate_did_not_run() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("never__was", "{}"), ("shop__read", "{"), ("find_tools", r#"{"query":1}"#)]);
    rig.request();
    assert_eq!(fates(&rig), [Some(Fate::NotRun); 3]);
}

#[test]
fn stopping_leaves_the_running_call_unknown_and_the_rest_not_run() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("shop__read", "{}"); 2]);
    rig.call();
    rig.agent.stop();
    rig.reopen();
    assert_eq!(fates(&rig), [Some(Fate::Unknown), Some(Fate::NotRun)]);
}

#[test]
fn calls_that_wait_for_the_user_or_their_turn_show_as_a_tool_and_its_site() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("shop__read", "{}"); 2]);
    rig.call();
    rig.agent.await_answer();
    for (call, state) in
        rig.agent.conversation().calls().zip([CallState::Asking, CallState::Queued])
    {
        let target = call.target.as_ref().unwrap();
        assert_eq!((&call.state, &*target.tool, &target.origin), (&state, "read", &origin("shop")));
    }
}
