//! What the model settings put into a request.

use serde_json::Value;
use tabmux_agent::{
    settings::{Endpoint, Profile, Provider::*},
    wire::Request,
};

use crate::rig::{KEY, Rig, profile};

#[test]
fn extra_headers_go_with_every_request_and_replace_those_of_the_format() {
    let mut rig = Rig::new(Anthropic);
    let headers = " Anthropic-Workspace-Id : wrk:1 \r\n\nAnthropic-Version: 2030-01-01";
    rig.endpoint = Endpoint::new(Anthropic, &profile(), KEY, headers).unwrap();
    for request in [Request::models(&rig.endpoint), rig.fetch()] {
        assert_eq!(request.headers["anthropic-workspace-id"], "wrk:1");
        assert_eq!(request.headers["anthropic-version"], "2030-01-01");
        assert_eq!(request.headers["x-api-key"], KEY);
    }
}

#[test]
fn a_header_that_the_browser_would_not_send_is_refused() {
    let malformed =
        ["no colon", ": value", "two words: 1", "a: é", "a: 1\rb: 2"].map(|it| (it, "Name: value"));
    let reserved = ["Cookie: a", "ORIGIN: a", "Sec-Fetch-Mode: a"].map(|it| (it, "no extension"));
    for (headers, expected) in malformed.into_iter().chain(reserved) {
        let error = Endpoint::new(Custom, &profile(), KEY, headers).err();
        assert!(error.is_some_and(|it| it.contains(expected)), "{headers}");
    }
}

#[test]
fn a_secret_in_a_header_is_not_repeated_in_a_notice() {
    let mut rig = Rig::new(Custom);
    let headers = "x-token: secret-0123\nx-auth: Bearer secret-4567\nx-tier: a";
    rig.endpoint = Endpoint::new(Custom, &profile(), "", headers).unwrap();
    rig.refuse(400, None, "Bad secret-0123 and secret-4567");
    assert!(rig.notice().ends_with("It said: Bad [key] and [key]"), "{}", rig.notice());
}

#[test]
fn the_length_of_an_answer_is_a_setting_that_only_anthropic_always_gets() {
    let cases = [
        (Anthropic, "max_tokens", 16_000.into()),
        (OpenAi, "max_output_tokens", Value::Null),
        (Custom, "max_tokens", Value::Null),
    ];
    for (provider, field, usual) in cases {
        let mut rig = Rig::new(provider);
        assert_eq!(rig.model_says("Hi")[field], usual);
        rig.set_profile(&Profile { answer_tokens: Some(64_000), ..profile() });
        rig.send("More");
        assert_eq!(rig.request()[field], 64_000);
    }
}

#[test]
fn anthropic_is_asked_for_all_its_models_at_once() {
    let url = |provider| Request::models(&Rig::new(provider).endpoint).url;
    assert_eq!(url(Anthropic), "https://models.test/v1/models?limit=1000");
    assert_eq!(url(OpenAi), "https://models.test/v1/models");
}
