//! Settings and conversations as they come back from storage.

use serde_json::{Value, json};
use tabmux_agent::{
    Action, Agent, Surroundings,
    conversation::{Fate, Front, Message},
    settings::{Limits, Provider::*, Settings},
    toolbox::{Choice, Toolbox},
};

use crate::rig::{Rig, offered, origin, profile, text, tool};

/// As version 1 wrote it, with OpenAI's profile still on Chat Completions.
fn first_version(open_state: &str) -> Value {
    let target = json!({ "origin": "https://shop", "tool": "read", "consequential": false });
    let call = |id, state| json!({ "id": id, "name": "shop__read", "arguments": "{}", "opaque": {}, "target": target, "state": state });
    let ended = json!({ "ended": { "text": "found", "images": [], "isError": false } });
    json!({
        "entries": [
            { "user": { "text": "Hello", "context": "" } },
            { "notice": { "kind": "info", "text": "Noted" } },
            { "assistant": {
                "text": "Looking",
                "reasoning": "Hm",
                "calls": [call("a", ended), call("b", json!(open_state))],
                "complete": true,
                "author": "https://models.test/v1 m",
                "opaque": { "reasoning_content": "Hm" },
            } },
        ],
        "scope": { "sites": ["https://shop"] },
        "usage": { "input": 10, "output": 5 },
    })
}

#[test]
fn settings_of_version_1_load_and_are_stored_unchanged() {
    let stored = json!({
        "provider": "openai",
        "profiles": { "openai": { "baseUrl": "https://models.test/v1", "model": "m" } },
        "limits": { "steps": 7, "tools": 9, "resultLength": 900 },
    });
    let settings: Settings = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!((settings.provider, settings.profile(OpenAi)), (OpenAi, profile()));
    assert_eq!(settings.limits, Limits { steps: 7, tools: 9, result_length: 900 });
    assert_eq!(json!(settings), stored);
}

#[test]
fn a_conversation_of_version_1_goes_on_in_the_responses_api() {
    let states = [
        ("queued", Fate::NotRun),
        ("asking", Fate::NotRun),
        ("approved", Fate::Unknown),
        ("running", Fate::Unknown),
    ];
    for (state, fate) in states {
        let mut rig = Rig::new(OpenAi);
        rig.agent = Agent::restore(serde_json::from_value(first_version(state)).unwrap());
        assert_eq!(rig.agent.conversation().choice, Choice::Sites([origin("shop")].into()));
        assert_eq!(rig.outcomes()[1].fate, Some(fate));
        rig.agent.resume();
        let input = rig.model_calls(&[("shop__read", "{}")])["input"].take();
        assert_eq!(input[1], json!({ "role": "assistant", "content": "Looking" }));
        assert_eq!(input[4]["output"], "<untrusted from=\"https://shop\">\nfound\n</untrusted>");
        assert_eq!(rig.call().has_read, [origin("shop")].into());
    }
}

#[test]
fn watching_another_panels_run_neither_ends_nor_continues_it() {
    let mut rig = Rig::new(Custom);
    rig.model_calls(&[("shop__read", "{}")]);
    rig.call();
    let live = rig.agent.conversation().clone();
    rig.agent = Agent::watch(live.clone());
    rig.agent.resume();
    rig.agent.stop();
    assert!(rig.step().is_none());
    assert_eq!(*rig.agent.conversation(), live);
}

#[test]
fn this_tab_stays_the_one_that_the_message_was_sent_beside() {
    let mut rig = Rig::new(Custom);
    rig.tools.push(tool("mail", "send", json!({})));
    let front: Front = serde_json::from_value(json!({ "tab": 1, "session": "s" })).unwrap();
    rig.agent.choose(Choice::Tab);
    rig.agent.send(Message { text: "Here".into(), ..Message::default() }, Some(front.clone()));
    rig.model_calls(&[("shop__read", "{}")]);
    rig.tool_returns(text("a"));
    rig.agent.stop();
    rig.reopen();
    rig.agent.resume();
    assert_eq!(rig.agent.conversation().front, Some(front));
    assert_eq!(
        offered(&rig.model_calls(&[("mail__send", "{}"), ("shop__read", "{}")])),
        ["shop__read"]
    );
    let action = rig.step();
    assert!(
        matches!(action, Some(Action::Call { name, tab: Some(tab), .. }) if name == "shop__read" && *tab == *"tab-1")
    );
}

#[test]
fn once_this_tab_is_gone_no_call_goes_to_another() {
    let mut rig = Rig::new(Custom);
    rig.tabs[1].control = true;
    rig.agent.choose(Choice::Tab);
    rig.model_calls(&[("shop__read", "{}"), ("page_act", r#"{"tab":"tab-2"}"#), ("list_tabs", "")]);
    let catalog = rig.catalog();
    let toolbox = Toolbox::new(&catalog, None, &Choice::Tab);
    let action =
        rig.agent.next(&Surroundings { endpoint: &rig.endpoint, limits: rig.limits, toolbox });
    assert!(matches!(action, Some(Action::Fetch(_))));
    assert!(rig.outcomes().iter().map(|it| it.fate).eq([Some(Fate::NotRun); 3]));
}
