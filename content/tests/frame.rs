//! A frame's connection, driven with the text that crosses its port.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tabmux_content::{Frame, Step};
use tabmux_protocol::{
    limits::TOOLS_PER_FRAME,
    page::ToFrame,
    provider::{Outcome, Report},
    tool::{Definition, Source},
};

fn send(frame: &mut Frame, message: Value) -> Step {
    frame.receive(json!([message]).to_string())
}

fn tools(put: Value, remove: Value) -> Value {
    json!({ "report": { "tools": { "put": put, "remove": remove } } })
}

fn changes(step: &Step) -> (&[Definition], &[String]) {
    match &step.to_hub[..] {
        [Report::Tools { put, remove }] => (put, remove),
        other => panic!("expected one change of tools, got {other:?}"),
    }
}

fn asked(step: &Step) -> Vec<&str> {
    let methods = step.to_frame.iter().filter_map(|message| match message {
        ToFrame::Ask { method, .. } => Some(method.as_str()),
        _ => None,
    });
    methods.collect()
}

/// Answers the last request of a step.
fn answer(frame: &mut Frame, step: &Step, result: Value) -> Step {
    let Some(ToFrame::Ask { id, .. }) = step.to_frame.last() else { panic!("nothing was asked") };
    send(frame, json!({ "server": { "answer": { "id": id, "result": result } } }))
}

/// Starts a server with these capabilities, and gives the step that asks for its lists.
fn start_server(frame: &mut Frame, capabilities: Value) -> Step {
    let greeting = send(frame, json!({ "server": "ready" }));
    assert_eq!(asked(&greeting), ["initialize"]);
    answer(frame, &greeting, json!({ "capabilities": capabilities }))
}

fn list_changed(frame: &mut Frame) -> Step {
    send(frame, json!({ "server": { "notified": "notifications/tools/list_changed" } }))
}

#[test]
fn a_result_passes_as_its_own_text() {
    let batch = r#"[{"report":{"done":{"call":1,"outcome":{"returned":{"n": 1e400}}}}}]"#;
    let step = Frame::default().receive(batch.into());
    let [Report::Done { outcome: Outcome::Returned(json), .. }] = &step.to_hub[..] else {
        panic!("expected a result, got {step:?}");
    };
    assert_eq!(json.text(), r#"{"n": 1e400}"#);
}

#[test]
fn a_burst_of_changes_becomes_one_report_ahead_of_results() {
    let done = json!({ "report": { "done": { "call": 1, "outcome": { "returned": null } } } });
    let put = |name| tools(json!([{ "name": name }]), json!([]));
    let batch = json!([done, put("a"), put("b"), tools(json!([]), json!(["a"])), "junk"]);
    let step = Frame::default().receive(batch.to_string());
    let [Report::Tools { put, .. }, Report::Done { .. }] = &step.to_hub[..] else {
        panic!("expected tools and then a result, got {step:?}");
    };
    assert_eq!(put.iter().map(|tool| &tool.name).collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_page_cannot_choose_a_source_that_it_is_not() {
    let claim = tools(json!([{ "name": "a", "source": "server" }]), json!([]));
    let from_page = send(&mut Frame::default(), claim.clone());
    assert_eq!(changes(&from_page).0[0].source, Source::Script);
    let from_script = send(&mut Frame::of_userscript("Reader".into()), claim);
    assert_eq!(changes(&from_script).0[0].source, Source::Userscript("Reader".into()));
}

#[test]
fn forged_tools_stop_at_the_limit() {
    let many: Vec<_> = (0..3 * TOOLS_PER_FRAME).map(|n| json!({ "name": n.to_string() })).collect();
    let step = send(&mut Frame::default(), tools(json!(many), json!([])));
    assert_eq!(changes(&step).0.len(), TOOLS_PER_FRAME);
}

#[test]
fn a_tool_seen_twice_is_listed_once_with_what_each_side_knows() {
    let mut frame = Frame::default();
    let registered = json!({ "name": "a", "annotations": { "untrustedContentHint": true } });
    send(&mut frame, tools(json!([registered]), json!([])));
    let listing = start_server(&mut frame, json!({ "tools": {} }));
    let served = json!({
        "name": "a", "outputSchema": { "type": "object" }, "annotations": { "destructiveHint": true },
    });
    let step = answer(&mut frame, &listing, json!({ "tools": [served] }));
    let ([tool], []) = changes(&step) else { panic!("expected one tool, got {step:?}") };
    assert_eq!(tool.source, Source::Script);
    assert!(tool.output_schema.is_some());
    assert!(tool.hint("untrustedContentHint") && tool.hint("destructiveHint"));

    let step = send(&mut frame, tools(json!([]), json!(["a"])));
    assert_eq!(changes(&step).1, ["a"]);
}

#[test]
fn a_servers_copy_that_adds_nothing_is_no_change() {
    let mut frame = Frame::default();
    let tool = json!({ "name": "a", "annotations": { "readOnlyHint": true } });
    send(&mut frame, tools(json!([tool]), json!([])));
    let listing = start_server(&mut frame, json!({}));
    assert_eq!(answer(&mut frame, &listing, json!({ "tools": [tool] })), Step::default());
}

#[test]
fn only_declared_lists_are_read() {
    let step = start_server(&mut Frame::default(), json!({ "prompts": {} }));
    assert_eq!(asked(&step), ["tools/list", "prompts/list"]);
}

#[test]
fn changes_during_a_reading_cause_one_more() {
    let mut frame = Frame::default();
    let listing = start_server(&mut frame, json!({}));
    for _ in 0..3 {
        assert_eq!(list_changed(&mut frame), Step::default());
    }
    let again = answer(&mut frame, &listing, json!({ "tools": [] }));
    assert_eq!(asked(&again), ["tools/list"]);
    assert_eq!(answer(&mut frame, &again, json!({ "tools": [] })), Step::default());
}

#[test]
fn a_list_without_a_last_page_still_ends() {
    let mut frame = Frame::default();
    let mut step = start_server(&mut frame, json!({}));
    for page in 0..TOOLS_PER_FRAME {
        let page = json!({ "tools": [{ "name": "a" }], "nextCursor": page.to_string() });
        step = answer(&mut frame, &step, page);
    }
    assert!(step.to_frame.is_empty());
    assert_eq!(changes(&step).0.len(), 1);
}

#[test]
fn an_empty_cursor_is_followed_once_whatever_it_leads_to() {
    let page = |name| json!({ "tools": [{ "name": name }], "nextCursor": "" });
    for (second, count) in [(page("a"), 1), (page("b"), 2), (Value::Null, 1)] {
        let mut frame = Frame::default();
        let listing = start_server(&mut frame, json!({}));
        let step = answer(&mut frame, &listing, page("a"));
        let step = answer(&mut frame, &step, second);
        assert!(step.to_frame.is_empty());
        assert_eq!(changes(&step).0.len(), count);
    }
}

#[test]
fn a_failed_reading_keeps_the_last_list_and_a_stop_clears_it() {
    let mut frame = Frame::default();
    let listing = start_server(&mut frame, json!({}));
    answer(&mut frame, &listing, json!({ "tools": [{ "name": "a" }] }));
    let again = list_changed(&mut frame);
    assert_eq!(answer(&mut frame, &again, Value::Null), Step::default());
    assert_eq!(changes(&send(&mut frame, json!({ "server": "stopped" }))).1, ["a"]);
}

fn any_json() -> impl Strategy<Value = Value> {
    let word = "tools|prompts|capabilities|nextCursor|name|annotations|resources";
    let leaf =
        prop_oneof![Just(Value::Null), (0..9).prop_map(Value::from), word.prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((word, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_answers_leave_a_frame_working(answers in prop::collection::vec(any_json(), 1..8)) {
        let mut frame = Frame::default();
        send(&mut frame, json!({ "server": "ready" }));
        for (id, result) in (1..).zip(answers) {
            send(&mut frame, json!({ "server": { "answer": { "id": id, "result": result } } }));
        }
        let step = send(&mut frame, tools(json!([{ "name": "still" }]), json!([])));
        prop_assert_eq!(&changes(&step).0[0].name, "still");
    }
}
