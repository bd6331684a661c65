use serde_json::{Value, json};
use tabmux_schema::breaking;

use crate::with_field;

fn said(side: &str, old: &Value, new: &Value) -> Vec<String> {
    let [old, new] = [old, new].map(|schema| json!({ side: schema }));
    breaking::between(&old, &new).into_iter().map(|it| it.message).collect()
}

/// Each second schema allows less than its first.
fn narrowings() -> Vec<[Value; 2]> {
    let nullable = |schema: Value| json!({ "anyOf": [schema, { "type": "null" }] });
    let text = || json!({ "type": "string" });
    vec![
        [json!({ "type": "number" }), json!({ "type": "integer" })],
        [json!({ "type": ["string", "number"] }), text()],
        [json!({}), text()],
        [nullable(text()), text()],
        [
            json!({ "type": ["string", "null"] }),
            nullable(json!({ "type": "string", "maxLength": 3 })),
        ],
        [text(), json!({ "enum": ["a"] })],
        [json!({ "enum": ["a", "b"] }), json!({ "const": "a" })],
        [json!({ "type": "boolean" }), json!({ "const": true })],
        [
            json!({ "type": "number", "minimum": 0 }),
            json!({ "type": "number", "exclusiveMinimum": 0 }),
        ],
        [json!({ "type": "number", "maximum": 9 }), json!({ "type": "number", "maximum": 8 })],
        [json!({ "type": "integer" }), json!({ "type": "integer", "multipleOf": 5 })],
        [text(), json!({ "type": "string", "pattern": "^a" })],
        [text(), json!({ "allOf": [text(), { "minLength": 1 }] })],
        [json!({ "type": "array", "items": {} }), json!({ "type": "array", "items": text() })],
        [json!({ "type": "object" }), json!({ "type": "object", "additionalProperties": text() })],
        [
            with_field(&text()),
            json!({ "type": "object", "properties": { "field": text() }, "required": ["field"] }),
        ],
    ]
}

#[test]
fn an_input_may_widen_and_an_output_may_narrow() {
    for pair in narrowings() {
        let [wide, narrow] = pair.each_ref().map(with_field);
        assert_eq!(said("inputSchema", &wide, &narrow).len(), 1, "{pair:?}");
        assert_eq!(said("outputSchema", &narrow, &wide).len(), 1, "{pair:?}");
        assert_eq!(said("inputSchema", &narrow, &wide), [""; 0], "{pair:?}");
        assert_eq!(said("outputSchema", &wide, &narrow), [""; 0], "{pair:?}");
    }
}

#[test]
fn a_schema_that_contains_itself_is_followed_once() {
    let tree = |id: Value| {
        let node = json!({ "type": "object", "properties": { "id": id, "kids": { "type": "array", "items": { "$ref": "#/$defs/node" } } } });
        json!({ "type": "object", "properties": { "top": { "$ref": "#/$defs/node" } }, "$defs": { "node": node } })
    };
    let (old, new) = (tree(json!({ "enum": [1, 2] })), tree(json!({ "enum": [1] })));
    assert_eq!(
        said("inputSchema", &old, &new),
        ["the input `top.id` is narrowed: it no longer takes 2"]
    );
}

#[test]
fn a_renamed_input_breaks_and_new_words_do_not() {
    let old = with_field(&json!({ "type": "string", "description": "Old" }));
    let renamed = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
    assert_eq!(said("inputSchema", &old, &renamed), ["the input `field` was removed"]);
    assert!(said("inputSchema", &old, &with_field(&json!({ "type": "string" }))).is_empty());
    assert!(
        said("annotations", &json!({}), &json!({ "readOnlyHint": false, "title": "A" })).is_empty()
    );
}
