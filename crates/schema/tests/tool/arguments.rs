use serde_json::json;
use tabmux_protocol::{Json, call::FailureKind, limits};

use crate::{call, define, doubling, listed, nested, taking, with_field};

#[test]
fn valid_arguments_go_on_as_written() {
    let arguments = Json::from_text(r#"{ "field": 1.50 }"#.into()).unwrap();
    let tool = taking(&with_field(&json!({ "type": "number" })));
    assert_eq!(tool.check_arguments(&arguments), Ok(arguments));
    assert_eq!(call(&tool, &json!(null)), Ok(json!({})));
    assert!(call(&tool, &json!([])).unwrap_err().contains("must be a JSON object"));
}

#[test]
fn an_error_names_the_field() {
    let cases = [
        (json!({ "type": "integer" }), json!("2"), r#""field" is not of type "integer""#),
        (json!({ "required": ["city"] }), json!({}), r#""field.city" is required"#),
        (json!({ "items": { "minimum": 1 } }), json!([1, 0]), r#""field.1" is less than"#),
        (json!({ "enum": [1, 2, 3, 4] }), json!(5), r#""field" is not one of [1,2,3,4]"#),
        (json!({ "const": "a" }), json!("b"), r#""field" must be "a""#),
        (json!({ "pattern": "^\\d+$" }), json!("x"), r#""field" does not match"#),
        (
            json!({ "properties": { "a": {} }, "additionalProperties": false }),
            json!({ "typo": 1 }),
            "typo",
        ),
        (json!({ "anyOf": [{ "type": "null" }, { "required": ["id"] }] }), json!({}), "field.id"),
        (json!({ "type": "number" }), json!("x".repeat(1 << 20)), r#""field" is not of type"#),
    ];
    for (schema, field, expected) in cases {
        let error = call(&taking(&with_field(&schema)), &json!({ "field": field })).unwrap_err();
        assert!(error.contains(expected) && error.len() < 300, "{error}");
    }
}

#[test]
fn all_the_missing_fields_are_named_at_once() {
    let error = call(&taking(&json!({ "required": ["to", "body"] })), &json!({})).unwrap_err();
    assert!(error.contains(r#""to" is required; "body" is required"#), "{error}");
}

#[test]
fn a_root_union_is_still_enforced() {
    let tool = taking(&json!({ "anyOf": [{ "required": ["id"] }, { "required": ["name"] }] }));
    assert!(call(&tool, &json!({ "name": "a" })).is_ok());
    assert!(call(&tool, &json!({})).unwrap_err().contains(r#""id" is required, or "name""#));
}

#[test]
fn renamed_keys_are_mapped_back() {
    let tool = taking(&json!({
        "type": "object",
        "properties": {
            "first name": { "type": "string" },
            "first_name": { "type": "number" },
            "rows[]": { "type": "array", "items": { "$ref": "#/$defs/row" } },
            "alias": { "$ref": "#/properties/first name" },
            "free": { "type": "object" },
        },
        "required": ["first name"],
        "$defs": { "row": { "properties": { "名前": { "type": "string" } } } },
    }));
    let schema = &listed(&tool)["inputSchema"];
    assert_eq!(schema["required"], json!(["first_name_2"]));
    assert_eq!(schema["properties"]["alias"]["$ref"], "#/properties/first_name_2");
    assert_eq!(schema["$defs"]["row"]["properties"]["field"]["title"], "名前");

    let sent = json!({ "first_name_2": "a", "first_name": 1, "rows": [{ "field": "b" }], "free": { "rows": 2 } });
    let own = json!({ "first name": "a", "first_name": 1, "rows[]": [{ "名前": "b" }], "free": { "rows": 2 } });
    assert_eq!(call(&tool, &sent), Ok(own));
    let error = call(&tool, &json!({ "rows": [{ "field": 1 }] })).unwrap_err();
    assert!(error.contains("\"rows.0.field\"") && error.contains("\"first_name_2\""), "{error}");
}

#[test]
fn a_pattern_that_needs_backtracking_is_left_to_the_page() {
    let tool = taking(&with_field(&json!({ "type": "string", "pattern": "(a+)+\\1(?=b)" })));
    assert!(call(&tool, &json!({ "field": "a".repeat(100) })).is_ok());
    assert!(call(&tool, &json!({ "field": 1 })).is_err());

    let linear = taking(&with_field(&json!({ "pattern": "^(a+)+$" })));
    assert!(call(&linear, &json!({ "field": format!("{}!", "a".repeat(100)) })).is_err());
}

#[test]
fn a_check_that_could_take_for_ever_is_left_to_the_page() {
    let wrong = json!({ "field": 1 });
    assert!(call(&taking(&doubling(4)), &wrong).is_err());
    assert!(call(&taking(&doubling(60)), &wrong).is_ok());
}

#[test]
fn a_recursive_schema_is_checked_at_depth() {
    let tool = taking(&with_field(&json!({ "$ref": "#" })));
    let wrap = |inner| json!({ "field": inner });
    assert!(call(&tool, &nested(50, json!({}), wrap)).is_ok());
    assert!(call(&tool, &nested(50, json!(1), wrap)).is_err());
}

#[test]
fn arguments_past_a_limit_are_refused() {
    let refusal = |value| define(|_| {}).check_arguments(&Json::of(&value)).err().map(|it| it.kind);
    let deep = |levels| nested(levels, json!(1), |inner| json!({ "a": inner }));
    assert_eq!(refusal(deep(limits::JSON_DEPTH)), None);
    assert_eq!(refusal(deep(limits::JSON_DEPTH + 1)), Some(FailureKind::Limit));
    assert_eq!(refusal(json!("x".repeat(limits::PAYLOAD_BYTES))), Some(FailureKind::Limit));
}
