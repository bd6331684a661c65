use serde_json::json;
use tabmux_protocol::Json;
use tabmux_schema::Tool;

use crate::{define, taking};

fn has(tool: &Tool, code: &str) -> bool {
    tool.problems().iter().any(|problem| problem.code == code)
}

#[test]
fn a_placeholder_is_told_from_a_to_do_list() {
    let is_placeholder =
        |text: &&str| has(&define(|it| it.description = (*text).into()), "placeholder-description");
    assert!(
        [
            "TODO",
            "todo: write this",
            "...",
            "Lorem ipsum dolor",
            "My tool",
            "undefined",
            "find.item"
        ]
        .iter()
        .all(is_placeholder)
    );
    assert!(!["Todo items of today.", "Tests the link.", "查找商品"].iter().any(is_placeholder));
}

#[test]
fn a_destructive_verb_is_told_from_a_noun() {
    let misleads = |&(name, description): &(&str, &str)| {
        let tool = define(|it| {
            (it.name, it.description) = (name.into(), description.into());
            it.annotations = Some(Json::of(&json!({ "readOnlyHint": true })));
        });
        has(&tool, "destructive-read-only")
    };
    assert!(
        [("deleteHistory", "A"), ("cart.remove", "A"), ("tidy", "Erases old mail.")]
            .iter()
            .all(misleads)
    );
    assert!(
        ![("list_deleted", "A"), ("get_cancel_policy", "A"), ("search", "Finds what to remove.")]
            .iter()
            .any(misleads)
    );
}

#[test]
fn a_required_name_may_be_described_anywhere_that_applies() {
    let is_unknown = |schema| has(&taking(&schema), "unknown-required");
    let inner = json!({ "properties": { "a": {} }, "required": ["b"] });
    assert!(is_unknown(json!({ "type": "object", "required": ["a"] })));
    assert!(is_unknown(json!({ "properties": { "list": { "items": inner } } })));
    assert!(!is_unknown(json!({ "properties": { "b": {} }, "anyOf": [inner] })));
    assert!(!is_unknown(
        json!({ "properties": { "free": { "type": "object", "required": ["a"] } } })
    ));
}
