use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use tabmux_control::{Run, Task, target::Target};

use crate::{deeds, seeded};

fn refusal(step: Value) -> String {
    deeds(json!([{ "do": "reload" }, step])).err().expect("it is refused")
}

#[test]
fn a_wrong_step_is_named_before_any_runs() {
    for (step, why) in [
        (json!({ "do": "click" }), "step 2 (click): it needs `target`"),
        (json!({ "do": "click", "target": "e1", "value": "x" }), "it takes no `value`"),
        (json!({ "do": "click", "target": "Pay" }), "a target is a ref"),
        (json!({ "do": "drag", "target": "e1" }), "it needs `to`"),
        (json!({ "do": "wait", "target": "e1", "value": "x" }), "either `value`"),
        (json!({ "do": "scroll", "value": "101%" }), "expected down, up"),
        (json!({ "do": "press", "value": "hello" }), "To type, use fill"),
        (json!({ "do": "press", "value": "Hyper+a" }), "the modifiers are"),
        (json!({ "do": "fill", "target": "e1", "value": "x".repeat(2 << 20) }), "limit of 1 MB"),
    ] {
        let refusal = refusal(step);
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[test]
fn steps_are_taken_as_models_write_them() {
    let steps = json!([
        { "do": "click", "target": "@e1", "value": "", "to": "", "files": [] },
        { "do": "fill", "target": "[e1]", "value": 2 },
        { "do": "fill", "target": " Textbox \"Name\" ", "value": "" },
        { "do": "press", "value": "ctrl++" },
        { "do": "press", "value": "esc" },
    ]);
    let names = BTreeMap::from([(1, "spinbutton \"Size\"".into())]);
    assert_eq!(
        Run::new(Task::Act(deeds(steps).unwrap()), &names).proposal,
        [
            r#"click spinbutton "Size""#,
            r#"fill spinbutton "Size" with "2""#,
            r#"fill textbox "Name" with """#,
            r#"press "ctrl++""#,
            r#"press "esc""#,
        ]
    );
}

#[test]
fn no_spelling_of_a_key_pastes() {
    for keys in ["Control+v", "ctrl+V", "Cmd+v", "Control+Shift+v", "Shift+Insert", "shift+insert"]
    {
        assert!(refusal(json!({ "do": "press", "value": keys })).contains("clipboard"), "{keys}");
    }
}

#[test]
fn a_selector_cannot_ask_about_the_value_of_another_element() {
    for selector in [
        "form:has([value^=a]) button",
        "[value^=a] + button",
        "[v\\61lue^=a] ~ button",
        ":nth-child(1 of [value$=a])",
        "form:H\\41S([value*=a])",
    ] {
        assert!(Target::parse(&format!("css={selector}")).is_err(), "{selector}");
    }
    assert!(Target::parse("css=tr:has([name=id]) + tr [href]").is_ok());
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_is_a_step_or_a_refusal(text in "[e1+\"\\\\\\[\\]=cs é😀%]{0,8}") {
        for (verb, field) in [("click", "target"), ("press", "value"), ("scroll", "value")] {
            let refusal = deeds(json!([{ "do": verb, field: text }])).err();
            prop_assert!(refusal.is_none_or(|why| why.starts_with("step 1 (")));
        }
    }
}
