//! OpenAI's Responses API, and the way back to Chat Completions.

use serde_json::{Value, json};
use tabmux_agent::{
    Action,
    settings::Provider::{Custom, OpenAi},
};

use crate::rig::{Rig, answer, events, text};

fn kinds(request: &Value) -> Vec<&str> {
    let input = request["input"].as_array().unwrap().iter();
    input.map(|item| item.get("type").unwrap_or(&item["role"]).as_str().unwrap()).collect()
}

fn after_a_call() -> Rig {
    let mut rig = Rig::new(OpenAi);
    rig.request();
    rig.stream(&answer(OpenAi, "Looking", &[("shop__read", r#"{"n":1}"#)]));
    assert_eq!(rig.tool_returns(text("found")), r#"shop__read {"n":1}"#);
    rig
}

#[test]
fn a_request_stores_nothing_asks_for_reasoning_and_keeps_optional_arguments_optional() {
    let request = Rig::new(OpenAi).fetch();
    assert_eq!(request.url, "https://models.test/v1/responses");
    let body: Value = serde_json::from_str(&request.body.unwrap()).unwrap();
    assert_eq!(body["store"], false);
    assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!(body["input"], json!([{ "role": "user", "content": "Hello" }]));
    assert_eq!(body["tools"][0]["name"], "shop__read");
    assert_eq!(body["tools"][0]["strict"], false);
}

#[test]
fn reasoning_goes_back_with_the_items_that_followed_it_even_from_storage() {
    let mut rig = after_a_call();
    rig.reopen();
    rig.agent.resume();
    let request = rig.request();
    assert_eq!(
        kinds(&request),
        ["user", "reasoning", "message", "function_call", "function_call_output"]
    );
    let input = &request["input"];
    assert_eq!(
        input[1],
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" })
    );
    assert_eq!([&input[2]["id"], &input[3]["id"]], ["msg_1", "fc_0"]);
    assert_eq!([&input[3]["call_id"], &input[4]["call_id"]], ["c0", "c0"]);
    assert_eq!(input[3]["arguments"], r#"{"n":1}"#);
    assert!(input[4]["output"].as_str().unwrap().contains("found"));
}

#[test]
fn another_model_or_format_gets_neither_the_reasoning_nor_its_ids() {
    let mut other_model = after_a_call();
    other_model.endpoint.model = "another".into();
    let mut other_format = after_a_call();
    other_format.endpoint.provider = Custom;
    for mut rig in [other_model, other_format] {
        let sent = rig.request().to_string();
        assert!(sent.contains("Looking") && sent.contains("found"), "{sent}");
        assert!(!["sealed", "rs_1", "msg_1", "fc_0"].iter().any(|it| sent.contains(it)), "{sent}");
    }
}

#[test]
fn reasoning_that_is_refused_is_left_out_once() {
    let mut rig = after_a_call();
    let stale = r#"{"error":{"message":"The encrypted content could not be verified."}}"#;
    assert!(kinds(&rig.refuse(400, None, stale)).contains(&"reasoning"));
    let second = rig.refuse(400, None, stale);
    assert_eq!(kinds(&second), ["user", "assistant", "function_call", "function_call_output"]);
    assert!(rig.notice().contains("could not be verified"));
}

#[test]
fn a_model_without_reasoning_is_asked_again_without_it() {
    let mut rig = Rig::new(OpenAi);
    let refusal = r#"{"error":{"message":"Encrypted content is not supported with this model."}}"#;
    rig.refuse(400, None, refusal);
    assert_eq!(rig.refuse(400, None, refusal).get("include"), None);
    assert!(rig.notice().contains("not supported"));
}

#[test]
fn items_that_come_only_at_the_end_count_and_lose_ids_that_name_nothing_stored() {
    let mut rig = Rig::new(OpenAi);
    let output = json!([
        { "type": "reasoning", "id": "rs_1", "summary": [] },
        { "type": "message", "id": "msg_1", "phase": "commentary", "content": [{ "text": "Hm" }] },
        { "type": "function_call", "id": "fc_1", "call_id": "c", "name": "shop__read", "arguments": "{}" },
    ]);
    rig.request();
    rig.stream(&events(&[
        json!({ "type": "response.completed", "response": { "output": output } }),
    ]));
    assert_eq!(rig.tool_returns(text("a")), "shop__read {}");
    let input = rig.request()["input"].take();
    assert_eq!(input[1], json!({ "role": "assistant", "content": "Hm", "phase": "commentary" }));
    assert_eq!(
        input[2],
        json!({ "type": "function_call", "call_id": "c", "name": "shop__read", "arguments": "{}" })
    );
}

#[test]
fn a_response_that_does_not_complete_keeps_its_text_and_runs_no_call() {
    let call = json!({ "type": "function_call", "call_id": "c", "name": "shop__read" });
    let begun = events(&[
        json!({ "type": "response.output_text.delta", "delta": "Half" }),
        json!({ "type": "response.output_item.added", "item": call }),
        json!({ "type": "response.output_item.done", "item": call }),
    ]);
    let incomplete = |reason| json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": reason } } });
    let error = json!({ "code": "server_error", "message": "Oops" });
    let endings = [
        (json!({ "type": "response.in_progress" }), "broke before"),
        (incomplete("max_output_tokens"), "length limit"),
        (incomplete("content_filter"), "declined"),
        (json!({ "type": "response.failed", "response": { "error": error } }), "It said: Oops"),
        (json!({ "type": "error", "code": "insufficient_quota" }), "out of credit"),
    ];
    for (ending, expected) in endings {
        let mut rig = Rig::new(OpenAi);
        let first = rig.request();
        rig.stream(&(begun.clone() + &events(&[ending])));
        assert!(rig.notice().contains(expected), "{}", rig.notice());
        assert_eq!(rig.agent.conversation().entries[1].turn().unwrap().text, "Half");
        assert_eq!(rig.agent.conversation().calls().count(), 0);
        rig.agent.resume();
        assert_eq!(rig.request(), first);
    }
}

#[test]
fn a_rate_limit_inside_the_stream_is_waited_out() {
    let mut rig = Rig::new(OpenAi);
    let response = json!({ "error": { "code": "rate_limit_exceeded" } });
    rig.request();
    rig.stream(&events(&[json!({ "type": "response.failed", "response": response })]));
    assert!(matches!(rig.step(), Some(Action::Wait { seconds: 2, .. })));
}

#[test]
fn a_server_without_the_api_gets_chat_completions_from_then_on() {
    for status in [404, 405, 501] {
        let mut rig = Rig::new(OpenAi);
        rig.refuse(status, None, "");
        assert_eq!(rig.fetch().url, "https://models.test/v1/chat/completions");
        rig.stream(&answer(Custom, "Hi", &[]));
        assert_eq!(rig.agent.conversation().entries.len(), 2);
        rig.send("More");
        assert_eq!(rig.refuse(status, None, "")["messages"][2]["content"], "Hi");
        assert!(rig.notice().contains("no such model or address"));
    }
}

#[test]
fn a_server_that_answers_any_path_with_a_page_gets_chat_completions() {
    let mut rig = Rig::new(OpenAi);
    rig.request();
    rig.stream("<!doctype html>");
    assert_eq!(rig.fetch().url, "https://models.test/v1/chat/completions");
    rig.stream("<!doctype html>");
    assert!(rig.notice().contains("Check the base URL"));
}

#[test]
fn openai_itself_is_never_asked_in_the_older_format() {
    for (host, falls_back) in
        [("api.openai.com", false), ("eu.api.openai.com", false), ("notopenai.com", true)]
    {
        let mut rig = Rig::new(OpenAi);
        rig.endpoint.base_url = format!("https://{host}/v1");
        rig.refuse(404, None, "");
        assert_eq!(rig.agent.is_running(), falls_back, "{host}");
    }
}
