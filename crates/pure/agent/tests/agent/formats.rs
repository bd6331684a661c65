use serde_json::json;
use tabmux_agent::{
    settings::{Endpoint, Profile, Provider, Provider::*},
    wire::Request,
};

use crate::rig::{Rig, delta, events, text, tool};

const DONE: &str = "data: [DONE]\n\n";

#[test]
fn gemini_calls_without_an_index_keep_their_signature_for_that_model_alone() {
    let mut rig = Rig::new(Gemini);
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let part = |part| delta(json!({ "tool_calls": [part] }));
    let call = |n| part(json!({ "id": "", "function": { "name": "shop__read", "arguments": n } }));
    rig.request();
    let parts = [call(r#"{"n":1}"#), part(json!({ "extra_content": signature })), call("{}")];
    rig.stream(&(events(&parts) + DONE));
    assert_eq!(rig.tool_returns(text("a")), r#"shop__read {"n":1}"#);
    assert_eq!(rig.tool_returns(text("b")), "shop__read {}");
    let calls = rig.model_says("Done")["messages"][2]["tool_calls"].take();
    assert_eq!(calls[0]["extra_content"], signature);
    assert_ne!(calls[0]["id"], calls[1]["id"]);

    rig.endpoint.model = "another".into();
    rig.send("More");
    assert!(!rig.request().to_string().contains("c2ln"));
}

#[test]
fn calls_may_interleave_or_share_an_index() {
    let part = |index, id: Option<&str>, arguments| {
        let function = json!({ "name": id.map(|_| "shop__read"), "arguments": arguments });
        delta(json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] }))
    };
    let (a, b, start) = (Some("a"), Some("b"), r#"{"n":"#);
    let streams = [
        [part(0, a, start), part(1, b, start), part(0, None, "1}"), part(1, None, "2}")],
        [part(0, a, start), part(0, a, "1}"), part(0, b, start), part(0, None, "2}")],
    ];
    for stream in streams {
        let mut rig = Rig::new(Custom);
        rig.request();
        rig.stream(&(events(&stream) + DONE));
        assert_eq!(rig.tool_returns(text("a")), r#"shop__read {"n":1}"#);
        assert_eq!(rig.tool_returns(text("b")), r#"shop__read {"n":2}"#);
    }
}

#[test]
fn reasoning_details_are_joined_and_sent_back() {
    let mut rig = Rig::new(OpenRouter);
    let detail = |text, signature| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let sealed = json!({ "type": "reasoning.encrypted", "index": 0, "data": "xyz" });
    let parts = [detail("Let me ", None), detail("see", Some("sig")), sealed.clone()];
    let parts = parts.map(|part| delta(json!({ "content": "x", "reasoning_details": [part] })));
    rig.request();
    rig.stream(&(events(&parts) + DONE));
    rig.send("More");
    let sent = rig.request()["messages"][2]["reasoning_details"].take();
    assert_eq!(sent, json!([detail("Let me see", Some("sig")), sealed]));
}

#[test]
fn anthropic_gets_its_thinking_back_until_it_calls_the_signature_stale() {
    let mut rig = Rig::new(Anthropic);
    let start = |block| json!({ "type": "content_block_start", "content_block": block });
    let more = |delta| json!({ "type": "content_block_delta", "delta": delta });
    let used = json!({ "type": "tool_use", "id": "t1", "name": "shop__read", "input": {} });
    let sealed = json!({ "type": "redacted_thinking", "data": "xyz" });
    rig.request();
    rig.stream(&events(&[
        start(json!({ "type": "thinking", "thinking": "" })),
        more(json!({ "type": "thinking_delta", "thinking": "Hm" })),
        more(json!({ "type": "signature_delta", "signature": "sig" })),
        start(used.clone()),
        start(sealed.clone()),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
    ]));
    rig.tool_returns(text("a"));
    rig.tools.push(tool("shop", "new", json!({})));

    let stale = "messages.1.content.0: Invalid `signature` in `thinking` block";
    let thought = json!({ "type": "thinking", "thinking": "Hm", "signature": "sig" });
    assert_eq!(
        rig.refuse(400, None, stale)["messages"][1]["content"],
        json!([thought, used, sealed])
    );
    assert_eq!(rig.refuse(400, None, stale)["messages"][1]["content"], json!([used]));
    assert!(rig.notice().contains("Invalid `signature`"));
}

#[test]
fn images_go_as_image_blocks() {
    let after_image = |provider: Provider| {
        let mut rig = Rig::new(provider);
        rig.model_calls(&[("shop__read", "{}")]);
        rig.tool_returns(json!([{ "type": "image", "mimeType": "image/png", "data": "AAAA" }]));
        rig.request()["messages"].take()
    };
    assert_eq!(
        after_image(Custom)[4]["content"][1]["image_url"]["url"],
        "data:image/png;base64,AAAA"
    );
    assert_eq!(after_image(Anthropic)[2]["content"][0]["content"][1]["source"]["data"], "AAAA");
}

#[test]
fn a_base_url_and_key_are_taken_as_pasted() {
    let endpoint = |url: &str, key| {
        Endpoint::new(Custom, &Profile { base_url: url.into(), ..Profile::default() }, key, "")
    };
    for url in [
        "http://a.test/v1",
        " http://a.test/v1/ ",
        "http://a.test/v1/chat/completions",
        "http://a.test/v1/responses",
    ] {
        let request = Request::models(&endpoint(url, " key\n").unwrap());
        assert_eq!(request.url, "http://a.test/v1/models");
        assert_eq!(request.headers, [("authorization".into(), "Bearer key".into())].into());
    }
    for (url, key) in [("a.test/v1", ""), ("http://a.test?key=1", ""), ("http://a.test", "k…y")] {
        assert!(endpoint(url, key).is_err(), "{url} {key}");
    }
}
