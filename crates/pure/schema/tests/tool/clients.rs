//! What particular MCP clients do to a schema, or to the arguments that their models write.

use serde_json::{Value, json};
use tabmux_protocol::{Json, tool::Source};

use crate::{call, define, giving, listed, taking, with_field};

fn listed_field(field: &Value) -> Value {
    listed(&taking(&with_field(field)))["inputSchema"]["properties"]["field"].take()
}

fn choices(count: usize) -> Value {
    (0..count).map(|n| json!({ "const": n, "title": format!("Room {n}") })).collect()
}

#[test]
fn a_clients_own_argument_is_dropped_unless_the_tool_declares_it() {
    let given = json!({ "a": 1, "wait_for_previous": true });
    for others in [true, false] {
        let tool = taking(&json!({ "properties": { "a": {} }, "additionalProperties": others }));
        assert_eq!(call(&tool, &given), Ok(json!({ "a": 1 })));
    }
    let declares = taking(&json!({ "allOf": [{ "properties": { "wait_for_previous": {} } }] }));
    assert_eq!(call(&declares, &given), Ok(given));
}

#[test]
fn an_argument_is_mended_only_where_it_fails_as_sent_and_passes_when_mended() {
    let folder = json!({ "type": "object", "properties": { "its id": { "type": "string" } } });
    let branch = |kind, due| json!({ "properties": { "kind": { "const": kind }, "due": due, "tag": { "type": "string" } } });
    let tool = taking(&json!({
        "$defs": { "Folder": folder, "Count": { "type": "integer" } },
        "properties": {
            "folder": { "$ref": "#/$defs/Folder" },
            "maybe": { "anyOf": [{ "$ref": "#/$defs/Folder" }, { "type": "null" }] },
            "count": { "$ref": "#/$defs/Count" },
            "size": { "type": "integer" },
            "note": { "type": "string" },
            "list": { "items": { "type": "string" } },
            "task": { "anyOf": [branch("a", json!({ "type": "string" })), branch("b", json!({}))] },
        },
    }));
    for (sent, received) in [
        (
            json!({ "folder": r#"{"its_id":"1"}"#, "note": null }),
            json!({ "folder": { "its id": "1" } }),
        ),
        (
            json!({ "maybe": r#"{"its_id":null}"#, "count": "5" }),
            json!({ "maybe": {}, "count": 5 }),
        ),
        (
            json!({ "maybe": null, "note": "{}", "size": null }),
            json!({ "maybe": null, "note": "{}" }),
        ),
        (
            json!({ "task": { "kind": "b", "due": null, "tag": null } }),
            json!({ "task": { "kind": "b", "due": null } }),
        ),
    ] {
        assert_eq!(call(&tool, &sent), Ok(received));
    }
    for sent in [
        json!({ "size": "5" }),
        json!({ "folder": "[]" }),
        json!({ "folder": "{" }),
        json!({ "list": [null] }),
    ] {
        assert!(call(&tool, &sent).is_err(), "{sent}");
    }
    let requires =
        taking(&json!({ "properties": { "a": { "type": "string" } }, "required": ["a"] }));
    assert!(call(&requires, &json!({ "a": null })).unwrap_err().contains(r#""a" is required"#));
}

#[test]
fn an_enum_gets_the_type_that_its_values_imply() {
    assert_eq!(listed_field(&json!({ "enum": [1, 2.5] }))["type"], "number");
    assert_eq!(listed_field(&json!({ "const": true }))["type"], "boolean");
    assert_eq!(listed_field(&json!({ "enum": ["a", null] }))["type"], json!(["string", "null"]));
    assert_eq!(listed_field(&json!({ "type": "integer", "enum": [1] }))["type"], "integer");
}

#[test]
fn labels_are_repeated_in_the_description_and_a_long_list_is_a_bare_enum() {
    let short = listed_field(&json!({ "description": "Room", "oneOf": choices(2) }));
    assert_eq!(short["description"], "Room (0 = Room 0, 1 = Room 1)");
    let long = listed_field(&json!({ "anyOf": choices(30) }));
    assert_eq!(
        (&long["anyOf"], &long["enum"][29], &long["type"]),
        (&Value::Null, &json!(29), &json!("number"))
    );
    assert!(long["description"].as_str().unwrap().ends_with("29 = Room 29"));

    let fields: Value =
        (0..20).map(|n| (format!("f{n}"), json!({ "anyOf": choices(10) }))).collect();
    assert!(!listed(&taking(&json!({ "properties": fields }))).to_string().contains("anyOf"));
}

#[test]
fn a_forms_formats_are_repeated_in_the_description() {
    let form = define(|definition| {
        let fields = json!({ "day": { "format": "date", "description": "Day" }, "code": { "pattern": "[A-Z]+" } });
        definition.input_schema = Some(Json::of(&json!({ "properties": fields })));
        definition.source = Source::Form;
    });
    let fields = &listed(&form)["inputSchema"]["properties"];
    assert_eq!(fields["day"]["description"], "Day (Format: YYYY-MM-DD)");
    assert_eq!(fields["code"]["description"], "Pattern: [A-Z]+");
}

#[test]
fn an_output_schema_names_no_draft() {
    let schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "type": "object" });
    assert_eq!(listed(&giving(&schema))["outputSchema"], json!({ "type": "object" }));
}
