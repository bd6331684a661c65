use serde_json::{Value, json};
use tabmux_protocol::{Json, limits::DEFINITION_BYTES, tool::Severity};
use tabmux_schema::Tool;

use crate::{define, doubling, giving, listed, nested, taking, with_field};

fn codes(tool: &Tool) -> Vec<&str> {
    let codes = tool.problems().iter().map(|problem| problem.code.as_str());
    codes.filter(|code| *code != "missing-field-description").collect()
}

fn has_error(tool: &Tool) -> bool {
    tool.problems().iter().any(|problem| problem.severity == Severity::Error)
}

#[test]
fn a_sound_definition_is_listed_as_given() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "address": { "type": "object", "properties": { "city": { "type": "string" } } } },
        "properties": {
            "name": { "type": "string", "description": "Who.", "format": "email", "x-order": 1 },
            "address": { "$ref": "#/$defs/address" },
            "parent": { "$ref": "#" },
        },
        "additionalProperties": false,
    });
    let tool = taking(&schema);
    let expected = json!({
        "name": "shop_example__find",
        "description": "Finds an item.",
        "inputSchema": schema,
        "_meta": { "tabmux/origin": "https://shop.example", "tabmux/name": "find.item" },
    });
    assert_eq!(listed(&tool), expected);
    assert_eq!(tool.problems(), []);
}

#[test]
fn a_sloppy_root_is_repaired_with_a_warning() {
    let sound = with_field(&json!({ "type": "string" }));
    let cases = [
        (json!(sound.to_string()), "schema-as-string"),
        (json!({ "properties": sound["properties"] }), "missing-type"),
        (sound["properties"].clone(), "missing-type"),
        (json!({ "allOf": [sound] }), "root-keyword"),
        (json!({ "type": "OBJECT", "properties": sound["properties"] }), "nonstandard-keyword"),
    ];
    for (given, code) in cases {
        let tool = taking(&given);
        assert_eq!(listed(&tool)["inputSchema"], sound, "{given}");
        assert_eq!((codes(&tool), has_error(&tool)), (vec![code], false), "{given}");
    }
}

#[test]
fn a_missing_schema_and_description_are_filled_in() {
    let tool =
        define(|definition| (definition.input_schema, definition.description) = (None, " ".into()));
    assert_eq!(listed(&tool)["inputSchema"], json!({ "type": "object", "properties": {} }));
    assert_eq!(listed(&tool)["description"], "find.item");
    assert_eq!(codes(&tool), ["missing-description", "missing-schema"]);
}

#[test]
fn a_sloppy_field_is_repaired_with_a_warning() {
    let cases = [
        (json!("string"), json!({ "type": "string" })),
        (json!({ "type": "array" }), json!({ "type": "array", "items": {} })),
        (
            json!({ "type": "array", "items": [{ "type": "int" }], "additionalItems": false }),
            json!({ "type": "array", "prefixItems": [{ "type": "integer" }], "items": {}, "maxItems": 1 }),
        ),
        (json!({ "type": "string", "nullable": true }), json!({ "type": ["string", "null"] })),
        (json!({ "minimum": 0, "exclusiveMinimum": true }), json!({ "exclusiveMinimum": 0 })),
        (json!({ "type": "string", "x-mcp-header": "Cookie" }), json!({ "type": "string" })),
        (json!({ "$ref": "https://schemas.example/a.json" }), json!({})),
        (json!({ "enum": [] }), json!({})),
        (json!({ "required": true }), json!({})),
    ];
    for (given, expected) in cases {
        let tool = taking(&with_field(&given));
        assert_eq!(listed(&tool)["inputSchema"]["properties"]["field"], expected, "{given}");
        assert!(!codes(&tool).is_empty() && !has_error(&tool), "{given}");
    }
}

#[test]
fn an_invalid_schema_is_an_error_but_the_tool_is_listed() {
    let fields = [
        json!({ "type": "strng" }),
        json!({ "minimum": "1" }),
        json!({ "pattern": "(" }),
        json!({ "anyOf": {} }),
        json!({ "$ref": "#/$defs/nowhere" }),
        json!({ "$ref": "#/properties/field" }),
        json!(7),
    ];
    for field in fields {
        let tool = taking(&with_field(&field));
        assert_eq!(listed(&tool)["inputSchema"], with_field(&json!({})), "{field}");
        assert!(has_error(&tool), "{field}");
    }
    for root in [json!([1]), json!("{"), json!({ "type": "string" })] {
        let tool = taking(&root);
        assert_eq!(listed(&tool)["inputSchema"], json!({ "type": "object", "properties": {} }));
        assert_eq!(codes(&tool), ["invalid-schema"], "{root}");
    }
}

#[test]
fn a_problem_says_where_it_is() {
    let tool = taking(&with_field(&json!({ "items": { "type": "strng" } })));
    let message = &tool.problems()[0].message;
    assert!(message.starts_with("inputSchema.properties.field.items: `\"strng\"`"), "{message}");
}

#[test]
fn a_root_union_lists_every_field_and_requires_the_common_ones() {
    let tool = taking(&json!({
        "oneOf": [
            { "$ref": "#/$defs/byId" },
            { "properties": { "by": { "const": "name" }, "name": {} }, "required": ["by", "name"] },
        ],
        "$defs": {
            "byId": { "properties": { "by": { "const": "id" }, "id": {} }, "required": ["id", "by"] },
        },
    }));
    let schema = &listed(&tool)["inputSchema"];
    let by = json!({ "anyOf": [{ "const": "id" }, { "const": "name" }] });
    assert_eq!(schema["properties"], json!({ "by": by, "id": {}, "name": {} }));
    assert_eq!((&schema["required"], &schema["oneOf"]), (&json!(["by"]), &Value::Null));
}

#[test]
fn references_by_anchor_or_id_become_pointers() {
    let tool = taking(&json!({
        "$id": "https://shop.example/find",
        "type": "object",
        "properties": {
            "a": { "$ref": "#money" },
            "b": { "$ref": "Money" },
            "c": { "$ref": "https://shop.example/find#/$defs/Sum<USD>" },
        },
        "$defs": { "Sum<USD>": { "$id": "Money", "$anchor": "money", "type": "number" } },
    }));
    for field in ["a", "b", "c"] {
        assert_eq!(
            listed(&tool)["inputSchema"]["properties"][field]["$ref"],
            "#/$defs/Sum%3CUSD%3E"
        );
    }
}

#[test]
fn depth_and_expansion_are_bounded() {
    for schema in [nested(60, json!({}), |inner| with_field(&inner)), doubling(1000)] {
        assert_eq!(codes(&taking(&schema)), ["schema-too-complex"]);
    }
    assert!(has_error(&taking(&nested(200, json!({}), |inner| json!({ "not": inner })))));
}

#[test]
fn only_a_definition_over_the_limit_is_withheld() {
    let tool = define(|definition| definition.description = "x".repeat(DEFINITION_BYTES));
    assert!(tool.mcp().is_none());
    assert_eq!(codes(&tool), ["definition-too-large"]);
}

#[test]
fn hints_that_mcp_lacks_are_also_in_meta() {
    let given = json!({ "readOnlyHint": "yes", "title": 1, "consequentialHint": true });
    let tool = define(|definition| definition.annotations = Some(Json::of(&given)));
    assert_eq!(listed(&tool)["annotations"], json!({ "consequentialHint": true }));
    assert_eq!(listed(&tool)["_meta"]["tabmux/hints"], json!({ "consequentialHint": true }));
    assert_eq!(codes(&tool), ["bad-annotation", "bad-annotation"]);
}

#[test]
fn the_hints_of_webmcp_reach_clients_that_know_only_those_of_mcp() {
    for (given, hint, expected) in [
        (json!({ "readOnlyHint": true, "consequentialHint": true }), "readOnlyHint", false),
        (json!({ "readOnlyHint": true, "destructiveHint": true }), "readOnlyHint", false),
        (json!({ "readOnlyHint": true, "consequentialHint": false }), "readOnlyHint", true),
        (json!({ "untrustedContentHint": true, "openWorldHint": false }), "openWorldHint", true),
    ] {
        let tool = define(|definition| definition.annotations = Some(Json::of(&given)));
        assert_eq!(listed(&tool)["annotations"][hint], expected, "{given}");
    }
}

#[test]
fn an_output_schema_keeps_what_validators_agree_on() {
    let nullable = with_field(&json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }));
    assert_eq!(listed(&giving(&nullable))["outputSchema"], nullable);

    let disputed = json!({ "oneOf": [{ "type": "string", "pattern": "\\_" }, { "type": "null" }] });
    assert_eq!(listed(&giving(&with_field(&disputed)))["outputSchema"], nullable);

    let list = giving(&json!({ "type": "array" }));
    assert_eq!(listed(&list).get("outputSchema"), None);
    assert_eq!(codes(&list), ["output-not-an-object"]);
}
