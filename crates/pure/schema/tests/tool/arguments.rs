use serde_json::json;
use tabmux_protocol::{Json, call::FailureKind, limits};

use crate::{call, define, doubling, listed, nested, taking, with_field};

#[test]
fn valid_arguments_go_on_as_written() {
    let arguments = Json::from_text(r#"{ "field": 1.50 }"#.into()).unwrap();
    let tool = taking(&with_field(&json!({ "type": "number" })));
    assert_eq!(tool.check_arguments(&arguments).unwrap().json, arguments);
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
fn only_the_costly_keyword_is_skipped() {
    let words: Vec<_> = (0..2_000).map(|index| format!("w{index}")).collect();
    let branches: Vec<_> = words.iter().map(|word| json!({ "required": [word] })).collect();
    let long = json!("x".repeat(500_000));
    let cases = [
        (json!({ "type": "string", "pattern": "^y" }), long.clone()),
        (json!({ "items": { "pattern": "^y" } }), json!(vec!["x".repeat(9_000); 50])),
        (json!({ "items": { "enum": words } }), json!(vec!["none"; 5_000])),
        (json!({ "items": { "anyOf": branches } }), json!(vec![json!({}); 5_000])),
        (json!({ "$ref": "#/$defs/d0" }), json!(1)),
    ];
    for (costly, field) in cases {
        let mut schema = doubling(60);
        schema["required"] = json!(["to"]);
        let to = json!({ "pattern": "@", "anyOf": [{ "maxLength": 5 }] });
        schema["properties"] = json!({ "field": costly, "again": { "pattern": "^y" }, "to": to });
        let with = |to: &str| json!({ "field": field, "again": long, "to": to });
        let tool = taking(&schema);
        assert!(call(&tool, &with("a@b")).is_ok());
        assert!(call(&tool, &with("ab")).unwrap_err().contains(r#""to" does not match"#));
        assert!(call(&tool, &with("ada@example")).is_err());
        assert!(
            call(&tool, &json!({ "field": field })).unwrap_err().contains(r#""to" is required"#)
        );
    }
}

#[test]
fn a_key_that_the_schema_lacks_is_named() {
    let tool = taking(&json!({
        "properties": {
            "body": {},
            "rows": { "items": { "$ref": "#/$defs/row" } },
            "free": { "type": "object" },
            "open": { "properties": { "a": {} }, "additionalProperties": true },
        },
        "anyOf": [{ "properties": { "state": {} } }],
        "$defs": { "row": { "properties": { "size": {} } } },
    }));
    let notice = |arguments| tool.check_arguments(&Json::of(&arguments)).unwrap().notice;
    let known =
        json!({ "state": 1, "rows": [{ "size": 1 }], "free": { "x": 1 }, "open": { "x": 1 } });
    assert_eq!(notice(known), None);
    let said = notice(json!({ "bdy": 1, "rows": [{}, { "sise": 1 }] })).unwrap();
    assert!(
        said.contains(r#"no "bdy", "rows.1.sise","#) && said.contains("It has: body,"),
        "{said}"
    );
    let free = define(|_| {}).check_arguments(&Json::of(&json!({ "any": 1 })));
    assert_eq!(free.unwrap().notice, None);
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
