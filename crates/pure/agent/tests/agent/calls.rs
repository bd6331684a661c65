use serde_json::json;
use tabmux_agent::{
    Action,
    conversation::Outcome,
    settings::Provider::Custom,
    toolbox::{Choice, Toolbox},
};

use crate::rig::{Rig, offered, origin, text, tool};

fn describe(rig: &Rig) -> String {
    Toolbox::new(&rig.catalog(), Some(&rig.tabs[0].tab), &Choice::All).describe_front()
}

#[test]
fn calls_run_in_order_and_each_step_lists_the_tools_anew() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("shop__read", r#"{"n":1}"#), ("shop__read", "")]);
    assert_eq!(rig.tool_returns(text("one")), r#"shop__read {"n":1}"#);
    assert_eq!(rig.tool_returns(text("two")), "shop__read {}");
    rig.tools = vec![tool("shop", "pay", json!({}))];
    assert_eq!(offered(&rig.model_says("Done")), ["shop__pay", "request_access"]);
    assert!(rig.step().is_none());
}

#[test]
fn a_call_that_is_stopped_while_the_user_is_asked_did_not_run() {
    for (has_answered, told) in [(false, "Not run"), (true, "may or may not")] {
        let mut rig = Rig::new(Custom);
        rig.model_calls(&[("shop__read", "{}")]);
        rig.step();
        rig.agent.await_answer();
        if has_answered {
            rig.agent.take_answer(Some(origin("shop")));
        }
        rig.agent.stop();
        assert!(rig.outcomes()[0].text.contains(told));
    }
}

#[test]
fn a_site_that_the_gate_keeps_back_cannot_be_listed_found_guessed_or_seen() {
    let mut rig = Rig::new(Custom);
    rig.tools = vec![tool("mail", "send", json!({}))];
    let search = ("find_tools", r#"{"query":"shop read"}"#);
    let request = rig.model_calls(&[("shop__read", "{}"), ("never__was", "{}"), search]);
    assert_eq!(offered(&request), ["mail__send", "request_access"]);
    rig.request();
    let outcomes = rig.outcomes();
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[2].text, "No tool matches. Try other words.");
    assert_eq!(describe(&rig), "");
}

#[test]
fn the_page_in_front_is_described_only_for_its_own_site_and_without_its_query() {
    let mut rig = Rig::new(Custom);
    assert_eq!(
        describe(&rig),
        r#"The user is looking at https://shop/page, titled "Title of shop"."#
    );
    rig.tabs[0].url = "https://shop.other/embeds-the-shop".into();
    assert_eq!(describe(&rig), "");
}

#[test]
fn a_scope_narrows_the_list_and_this_tab_gets_the_calls() {
    let mut rig = Rig::new(Custom);
    rig.tools.push(tool("mail", "send", json!({})));
    rig.agent.choose(Choice::Sites([origin("mail")].into()));
    assert_eq!(
        offered(&rig.model_calls(&[("shop__read", "{}")])),
        ["mail__send", "request_access"]
    );
    rig.agent.choose(Choice::Tab);
    assert!(matches!(rig.step(), Some(Action::Call { tab: Some(tab), .. }) if *tab == *"tab-1"));
}

#[test]
fn tools_beyond_the_limit_join_the_list_once_found() {
    let mut rig = Rig::new(Custom);
    rig.tools.splice(0..0, (0..300).map(|n| tool("mail", &format!("t{n:03}"), json!({}))));
    let first = rig.model_calls(&[("find_tools", r#"{"query":"T299"}"#)]);
    let second = rig.request();
    for (request, has_it) in [(&first, false), (&second, true)] {
        let names = offered(request);
        assert_eq!(names.len(), 64);
        assert!(names.contains(&"find_tools") && names.contains(&"shop__read"));
        assert_eq!(names.contains(&"mail__t299"), has_it);
    }
}

#[test]
fn malformed_arguments_run_nothing_and_are_not_sent_back() {
    for arguments in [r#"{"n": 1"#, "[1]", "null"] {
        let mut rig = Rig::new(Custom);
        rig.model_calls(&[("shop__read", arguments)]);
        let messages = rig.request()["messages"].take();
        assert_eq!(messages[2]["tool_calls"][0]["function"]["arguments"], "{}");
        assert!(messages[3]["content"].as_str().unwrap().contains("not a valid JSON object"));
    }
}

#[test]
fn the_step_limit_pauses_and_resuming_repeats_no_call() {
    let mut rig = Rig::new(Custom);
    rig.limits.steps = 2;
    for _ in 0..2 {
        rig.model_calls(&[("shop__read", "{}")]);
        rig.tool_returns(text("again"));
    }
    assert!(rig.step().is_none());
    assert_eq!(rig.notice(), "Paused at the step limit of 2.");
    rig.agent.resume();
    assert_eq!(rig.model_says("Done")["messages"].as_array().unwrap().len(), 6);
}

#[test]
fn a_conversation_stored_during_a_call_does_not_run_it_again() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("shop__read", "{}"), ("shop__read", "{}")]);
    rig.step();
    rig.reopen();
    rig.agent.resume();
    rig.request();
    assert!(rig.outcomes()[0].text.contains("may or may not"));
    assert!(rig.outcomes()[1].text.starts_with("Not run"));
}

#[test]
fn results_are_cut_at_a_character_and_binary_data_never_becomes_text() {
    let of = |result| Outcome::of(&result, None, 500);
    let long = of(json!({ "content": text(&"é".repeat(501)) }));
    assert_eq!(long.text, "é".repeat(500) + "\n[Cut: these are the first 500 of 501 characters.]");
    assert_eq!(of(json!({ "content": text(&"é".repeat(500)) })).text, "é".repeat(500));
    assert_eq!(of(json!({ "content": [], "structuredContent": { "n": 1 } })).text, r#"{"n":1}"#);
    assert_eq!(of(json!({ "content": text("") })).text, "[The tool returned nothing.]");

    let mixed = of(json!({ "content": [
        { "type": "image", "mimeType": "image/png", "data": "AAAA" },
        { "type": "image", "mimeType": "image/svg+xml", "data": "BBBB" },
        { "type": "audio", "mimeType": "audio/wav", "data": "BBBB" },
        { "type": "resource", "resource": { "uri": "a:b", "blob": "BBBB" } },
        { "type": "resource", "resource": { "uri": "a:c", "text": "notes" } },
    ] }));
    assert_eq!(mixed.images.len(), 1);
    assert_eq!(mixed.text.matches("Left out").count(), 3);
    assert!(mixed.text.ends_with("notes") && !mixed.text.contains("BBBB"));
}

#[test]
fn structured_content_is_added_unless_the_text_says_the_same() {
    let of = |said| {
        let result = json!({ "content": text(said), "structuredContent": { "n": 1, "m": 2 } });
        Outcome::of(&result, None, 500).text
    };
    assert_eq!(of("Found two"), "Found two\n{\"n\":1,\"m\":2}");
    assert_eq!(of(r#"{ "m": 2, "n": 1 }"#), r#"{ "m": 2, "n": 1 }"#);
}

#[test]
fn a_script_for_this_tab_is_confined_to_its_site() {
    let mut rig = Rig::new(Custom);
    rig.agent.choose(Choice::Tab);
    rig.model_calls(&[("propose_script", r#"{"source":""}"#)]);
    let Some(Action::Call { scope, .. }) = rig.step() else { panic!("expected a call") };
    assert_eq!(scope.sites, Some([rig.tabs[0].origin.clone()].into()));
}
