use serde_json::json;
use tabmux_agent::{Action, settings::Provider::*};

use crate::rig::{KEY, Rig, answer, delta, events, finish, text, tool};

const FULL: &str = r#"{"error":{"message":"the request exceeds the available context size"}}"#;

#[test]
fn each_refusal_names_its_cause_and_never_the_key() {
    let echo = format!(r#"{{"error":{{"message":"Bad key {KEY}"}}}}"#);
    let cases = [
        (
            OpenAi,
            401,
            echo.as_str(),
            "rejected the API key (401). Check it in the model settings.\nIt said: Bad key [key]",
        ),
        (Gemini, 400, r#"[{"error":{"message":"API key not valid"}}]"#, "rejected the API key"),
        (Ollama, 403, "", "OLLAMA_ORIGINS=chrome-extension://ours"),
        (Ollama, 404, r#"{"error":"model not found"}"#, "It said: model not found"),
        (OpenAi, 429, r#"{"error":{"code":"insufficient_quota"}}"#, "out of credit"),
        (Custom, 500, "Oops", "could not answer (500).\nIt said: Oops"),
    ];
    for (provider, status, body, expected) in cases {
        let mut rig = Rig::new(provider);
        rig.refuse(status, None, body);
        assert!(rig.notice().contains(expected), "{}", rig.notice());
        assert!(rig.step().is_none());
    }
}

#[test]
fn a_rate_limit_is_waited_out_three_times_unless_the_wait_is_long() {
    let mut rig = Rig::new(OpenAi);
    for (header, wait) in [(Some(7), 7), (None, 4), (Some(60), 60)] {
        rig.refuse(429, header, "");
        assert!(matches!(rig.step(), Some(Action::Wait { seconds, .. }) if seconds == wait));
    }
    rig.refuse(429, Some(1), "");
    assert!(rig.step().is_none());
    rig.agent.resume();
    rig.refuse(429, Some(61), "");
    assert_eq!(rig.notice(), "models.test is limiting requests (429). Try again in 61 s.");
}

#[test]
fn an_answer_that_does_not_finish_keeps_its_text_and_runs_no_call() {
    let call = json!([{ "index": 0, "id": "a", "function": { "name": "shop__read" } }]);
    let begun = events(&[delta(json!({ "content": "Half", "tool_calls": call }))]);
    let finish = |reason| events(&[finish(reason)]);
    let endings = [
        (String::new(), "broke before"),
        (finish("length"), "length limit"),
        (finish("content_filter"), "declined"),
        (finish("error") + "data: [DONE]\n\n", "the answer ended with \"error\""),
        (events(&[json!({ "error": { "type": "overloaded_error" } })]), "unavailable (529)"),
        ("data: <html>\n\n".into(), "not in its API's format"),
    ];
    for (ending, expected) in endings {
        let mut rig = Rig::new(Custom);
        let first = rig.request();
        rig.stream(&format!("{begun}{ending}"));
        assert!(rig.notice().contains(expected), "{}", rig.notice());
        assert_eq!(rig.agent.conversation().entries[1].turn().unwrap().text, "Half");
        assert!(rig.step().is_none());
        rig.agent.resume();
        assert_eq!(rig.request(), first);
    }
}

#[test]
fn a_web_page_in_place_of_a_stream_points_at_the_base_url() {
    let mut rig = Rig::new(Custom);
    rig.request();
    rig.stream("<!doctype html>\n\n<p>Welcome");
    assert!(rig.notice().contains("Check the base URL"));
}

#[test]
fn a_connection_that_breaks_before_any_event_does_not_blame_the_base_url() {
    for provider in [OpenAi, Anthropic, Custom] {
        let mut rig = Rig::new(provider);
        let first = rig.request();
        rig.agent.end_stream(&rig.endpoint, true);
        assert_eq!(
            rig.notice(),
            "The connection to models.test broke before the answer was whole."
        );
        rig.agent.resume();
        assert_eq!(rig.request(), first);
    }
}

#[test]
fn an_answer_that_was_whole_before_the_connection_broke_stands() {
    for provider in [OpenAi, Anthropic, Custom] {
        let mut rig = Rig::new(provider);
        rig.request();
        rig.agent.receive(answer(provider, "", &[("shop__read", "{}")]).as_bytes());
        rig.agent.end_stream(&rig.endpoint, true);
        assert_eq!(rig.tool_returns(text("a")), "shop__read {}");
    }
}

#[test]
fn a_full_context_shrinks_the_request_step_by_step_and_loses_nothing() {
    let mut rig = Rig::new(LlamaCpp);
    rig.tools.extend((0..15).map(|n| tool("mail", &format!("t{n}"), json!({}))));
    for message in ["Second", "Third"] {
        rig.model_says("Yes");
        rig.send(message);
        rig.model_calls(&[("shop__read", "{}")]);
        rig.tool_returns(text(&"x".repeat(5_000)));
    }
    let mut sizes = Vec::new();
    while rig.agent.is_running() {
        sizes.push(rig.refuse(400, None, FULL).to_string().len());
    }
    assert_eq!(sizes.len(), 5);
    assert!(sizes.is_sorted_by(|earlier, later| earlier > later), "{sizes:?}");
    assert!(rig.notice().starts_with("The model's context is full, even"));
    rig.agent.resume();
    assert_eq!(rig.request().to_string().len(), sizes[0]);
}

#[test]
fn a_model_without_vision_gets_the_result_without_its_image() {
    let mut rig = Rig::new(LlamaCpp);
    rig.model_calls(&[("shop__read", "{}")]);
    rig.tool_returns(json!([{ "type": "image", "mimeType": "image/png", "data": "AAAA" }]));
    assert!(rig.refuse(500, None, "image input is not supported").to_string().contains("AAAA"));
    assert!(!rig.request().to_string().contains("AAAA"));
}
