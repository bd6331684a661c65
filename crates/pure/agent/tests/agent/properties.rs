use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};
use tabmux_agent::{
    Action, Agent, Refusal,
    conversation::Usage,
    settings::Provider::{Anthropic, Custom, OpenAi},
};

use crate::rig::{Rig, answer, reply, text, tool};

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// What every API demands: unique call ids, each answered at once, and no assistant at either end.
fn assert_acceptable(body: &Value) {
    if let Some(input) = body["input"].as_array() {
        return assert_acceptable_items(input);
    }
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut messages = list(&body["messages"]);
    messages.retain(|message| message["role"] != "system");
    assert_eq!(messages[0]["role"], "user");
    assert_ne!(messages[messages.len() - 1]["role"], "assistant");
    let (mut seen, mut open) = (BTreeSet::new(), Vec::new());
    for message in &messages {
        let blocks = list(&message["content"]);
        let results = blocks.iter().filter_map(|block| block.get("tool_use_id"));
        for id in results.chain(message.get("tool_call_id")) {
            assert_eq!(*id, open.remove(0));
        }
        assert!(open.is_empty() || message["role"] == "tool", "{body}");
        assert!(blocks.iter().all(|block| block["text"] != ""), "{body}");
        for id in blocks.iter().chain(&list(&message["tool_calls"])).filter_map(|it| it.get("id")) {
            assert!(seen.insert(id.to_string()), "{body}");
            open.push(id.clone());
        }
    }
    assert!(open.is_empty(), "{body}");
}

/// The Responses API also refuses reasoning without the item that followed it.
fn assert_acceptable_items(input: &[Value]) {
    let last = &input[input.len() - 1];
    assert_eq!(input[0]["role"], "user");
    assert!(last["role"] == "user" || last["type"] == "function_call_output", "{last}");
    let (mut seen, mut open) = (BTreeSet::new(), Vec::new());
    for (index, item) in input.iter().enumerate() {
        match item["type"].as_str() {
            Some("function_call") => {
                assert!(seen.insert(item["call_id"].to_string()), "{input:?}");
                open.push(&item["call_id"]);
            }
            Some("function_call_output") => assert_eq!(item["call_id"], *open.remove(0)),
            Some("reasoning") => assert!(input[index + 1]["id"].is_string(), "{input:?}"),
            _ => assert!(open.is_empty(), "{input:?}"),
        }
    }
    assert!(open.is_empty(), "{input:?}");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_stream_reads_the_same_however_it_is_split(
        provider in select(&[OpenAi, Anthropic, Custom]),
        words in "[a-z\"\\\\\né界🦀]{0,12}",
        line_end in select(&["\n", "\r\n", "\r"]),
        start in select(&["", "\u{feff}", ": keep-alive\n\n"]),
        sizes in vec(1..40_usize, 1..8),
    ) {
        let arguments = json!({ "words": words }).to_string();
        let stream = answer(provider, &words, &[("shop__read", &arguments)]);
        let stream = format!("{start}{stream}").replace('\n', line_end);
        let mut rig = Rig::new(provider);
        rig.request();
        let (mut rest, mut sizes) = (stream.as_bytes(), sizes.into_iter().cycle());
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(sizes.next().unwrap().min(rest.len()));
            rig.agent.receive(chunk);
        }
        rig.agent.end_stream(&rig.endpoint, false);
        let conversation = rig.agent.conversation();
        prop_assert_eq!(&conversation.entries[1].turn().unwrap().text, &words);
        prop_assert_eq!(conversation.usage, Usage { input: 10, output: 5 });
        prop_assert_eq!(rig.tool_returns(text("")), format!("shop__read {arguments}"));
    }

    #[test]
    fn whatever_happens_requests_are_acceptable(
        provider in select(&[OpenAi, Anthropic, Custom]),
        events in vec((0..12_u8, 0..1500_usize), 1..40),
    ) {
        let mut rig = Rig::new(provider);
        rig.tools.push(tool("shop", "pay", json!({})));
        let calls = [("shop__pay", "{}"), ("shop__read", "{"), ("no such", ""), ("shop__read", "")];
        for (event, number) in events {
            let action = rig.step();
            if let Some(Action::Fetch(request)) = &action {
                assert_acceptable(&serde_json::from_str(request.body.as_ref().unwrap()).unwrap());
            }
            let stream = answer(rig.endpoint.provider, ["", "Hi"][number % 2], &calls[..number % 5]);
            let part = &stream[..number.min(stream.len())];
            match (action, event) {
                (None, 0..6) => rig.agent.resume(),
                (None, _) => {
                    rig.endpoint.provider = [OpenAi, Anthropic, Custom][number % 3];
                    rig.send("Again");
                }
                (Some(_), 0) => {
                    rig.agent.receive(part.as_bytes());
                    rig.agent.stop();
                }
                (Some(_), 1) => {
                    rig.agent.receive(part.as_bytes());
                    rig.agent = Agent::restore(rig.agent.conversation().clone());
                }
                (Some(Action::Fetch(_)), 2) => rig.stream(part),
                (Some(Action::Fetch(_)), 3) => {
                    let (status, body) = ([401, 404, 413, 429][number % 4], String::new());
                    let refusal = Refusal { status, retry_after: None, body, our_origin: String::new() };
                    rig.agent.refuse(&refusal, &rig.endpoint);
                }
                (Some(Action::Fetch(_)), _) => rig.stream(&stream),
                (Some(Action::Call { .. }), _) => {
                    if event > 8 {
                        rig.agent.await_answer();
                    }
                    rig.agent.end_call(&reply(json!({ "content": text(&"x".repeat(number * 2)) })), rig.limits);
                }
                (Some(Action::Wait { .. }), _) => {}
            }
        }
    }
}
