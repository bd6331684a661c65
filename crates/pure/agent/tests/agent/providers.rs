//! What single providers do their own way.

use serde_json::json;
use tabmux_agent::{Action, settings::Provider::*};

use crate::rig::{Rig, delta, events, finish, text};

#[test]
fn gemini_gets_a_placeholder_signature_for_another_models_calls() {
    let mut rig = Rig::new(OpenAi);
    rig.model_calls(&[("shop__read", "{}")]);
    rig.tool_returns(text("a"));
    rig.endpoint.provider = Custom;
    assert!(!rig.refuse(401, None, "").to_string().contains("thought_signature"));
    rig.endpoint.provider = Gemini;
    rig.agent.resume();
    assert_eq!(
        rig.request()["messages"][2]["tool_calls"][0]["extra_content"],
        json!({ "google": { "thought_signature": "skip_thought_signature_validator" } })
    );
}

#[test]
fn a_call_that_gemini_could_not_read_is_asked_for_again_three_times() {
    let malformed = events(&[
        delta(json!({ "content": "I will" })),
        finish("function_call_filter: MALFORMED_FUNCTION_CALL"),
    ]);
    let mut rig = Rig::new(Gemini);
    let first = rig.request();
    for _ in 0..3 {
        rig.stream(&malformed);
        assert!(
            matches!(rig.step(), Some(Action::Wait { reason, .. }) if reason.contains("tool call"))
        );
        assert_eq!(rig.request(), first);
    }
    rig.stream(&malformed);
    assert_eq!(rig.notice(), "The model wrote a tool call that its provider could not read.");
    assert!(rig.step().is_none());
}

#[test]
fn geminis_wait_is_read_from_the_body() {
    let error =
        |delay| json!({ "error": { "details": [{ "violations": [] }, { "retryDelay": delay }] } });
    let cases = [
        (None, error("37.5s"), 38),
        (None, json!([error("9s")]), 9),
        (Some(5), error("9s"), 5),
        (None, error("soon"), 2),
    ];
    for (header, body, wait) in cases {
        let mut rig = Rig::new(Gemini);
        rig.refuse(429, header, &body.to_string());
        assert!(
            matches!(rig.step(), Some(Action::Wait { seconds, .. }) if seconds == wait),
            "{body}"
        );
    }
    let mut rig = Rig::new(Gemini);
    rig.refuse(429, None, &error("3600s").to_string());
    assert!(rig.notice().contains("Try again in 3600 s."));
}

#[test]
fn openrouter_tells_what_the_provider_behind_it_said() {
    let inner = json!({ "error": { "message": "Bad schema" } });
    for raw in [json!("Bad schema"), json!(inner.to_string()), inner] {
        let error = json!({ "message": "Provider returned error", "code": 400, "metadata": { "raw": raw } });
        let (mut refused, mut streamed) = (Rig::new(OpenRouter), Rig::new(OpenRouter));
        refused.refuse(400, None, &json!({ "error": error }).to_string());
        streamed.request();
        streamed.stream(&events(&[
            json!({ "choices": [{ "finish_reason": "error", "error": error }] }),
        ]));
        for rig in [refused, streamed] {
            assert_eq!(
                rig.notice(),
                "models.test could not answer (400).\nIt said: Provider returned error: Bad schema"
            );
        }
    }
}

#[test]
fn ollama_is_suspected_of_cutting_a_prompt_of_which_it_counts_far_too_little() {
    // A few tokens are what a cache has left to count.
    let cases = [(Ollama, 4_096, 1), (Ollama, 15_000, 0), (Ollama, 20, 0), (Custom, 4_096, 0)];
    for (provider, counted, warnings) in cases {
        let mut rig = Rig::new(provider);
        rig.send(&"word ".repeat(12_000));
        let call = json!({ "tool_calls": [{ "function": { "name": "shop__read" } }] });
        for _ in 0..2 {
            rig.request();
            rig.stream(&events(&[
                delta(call.clone()),
                finish("stop"),
                json!({ "usage": { "prompt_tokens": counted } }),
            ]));
            rig.tool_returns(text("a"));
        }
        assert_eq!(rig.remarks().len(), warnings, "{provider:?} {counted}");
        assert!(rig.remarks().iter().all(|it| it.contains("OLLAMA_CONTEXT_LENGTH")));
    }
}
