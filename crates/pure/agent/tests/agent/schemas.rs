//! Each provider is offered schemas that it accepts.

use serde_json::{Value, json};
use tabmux_agent::settings::{Provider, Provider::*};
use tabmux_protocol::Json;

use crate::rig::{Rig, text};

fn rig_with(provider: Provider, schema: Value) -> Rig {
    let mut rig = Rig::new(provider);
    let mut mcp: Value = rig.tools[0].mcp.parse().unwrap();
    mcp["inputSchema"] = schema;
    rig.tools[0].mcp = Json::of(&mcp);
    rig
}

fn parameters(request: &Value) -> Value {
    let places = ["/parameters", "/function/parameters", "/input_schema"];
    places.iter().find_map(|place| request["tools"][0].pointer(place)).unwrap().clone()
}

fn object(field: Value) -> Value {
    json!({ "type": "object", "properties": { "field": field } })
}

fn offered_field(provider: Provider, field: Value) -> Value {
    parameters(&rig_with(provider, object(field)).request())["properties"]["field"].take()
}

#[test]
fn only_patterns_that_every_provider_can_compile_are_offered() {
    let portable = [r"^\d{3}-[a-z]+$", r"^(?:a|b)\.\w*$", r"^\(?\d+\)?$", r"\\p"];
    let foreign =
        [r"^\p{L}+$", "(?=a)b", "(?<name>a)", r"(a)\1", r"\u{1F980}", "[^]", r"\é", r"a\"];
    for provider in Provider::ALL {
        let kept = |pattern: &&str| {
            offered_field(provider, json!({ "type": "string", "pattern": pattern }))["pattern"]
                == *pattern
        };
        assert_eq!(portable.into_iter().chain(foreign).filter(kept).collect::<Vec<_>>(), portable);
    }
}

#[test]
fn a_foreign_pattern_goes_at_any_depth_but_data_of_that_name_stays() {
    let schema = |word: Value| {
        json!({
            "type": "object",
            "properties": {
                "pattern": word,
                "default": { "type": "array", "items": { "anyOf": [word] } },
                "rule": { "default": { "pattern": r"\p{L}" } },
            },
            "$defs": { "word": word },
        })
    };
    let mut rig = rig_with(OpenAi, schema(json!({ "type": "string", "pattern": r"\p{L}" })));
    assert_eq!(parameters(&rig.request()), schema(json!({ "type": "string" })));
}

#[test]
fn dropping_a_pattern_of_names_does_not_forbid_those_names() {
    let field = json!({ "type": "object", "patternProperties": { r"\p{L}": {} }, "additionalProperties": false });
    assert_eq!(offered_field(OpenAi, field), json!({ "type": "object" }));
}

#[test]
fn arguments_reach_the_gate_as_written_to_be_checked_against_the_pages_schema() {
    let mut rig = rig_with(Gemini, object(json!({ "type": "string", "pattern": r"^\p{L}+$" })));
    rig.model_calls(&[("shop__read", r#"{"field":"123"}"#)]);
    assert_eq!(rig.tool_returns(text("")), r#"shop__read {"field":"123"}"#);
}

#[test]
fn gemini_alone_is_spared_an_empty_value_whoever_serves_it() {
    let field = json!({ "type": "string", "enum": ["", "red"] });
    assert_eq!(offered_field(Gemini, field.clone())["enum"], json!(["red"]));
    assert_eq!(offered_field(OpenRouter, field.clone()), field);
    let mut rig = rig_with(OpenRouter, object(field));
    rig.endpoint.model = "google/gemini-3-pro".into();
    assert_eq!(parameters(&rig.request())["properties"]["field"]["enum"], json!(["red"]));
}

#[test]
fn gemini_gets_each_construct_in_its_own_subset() {
    let cases = [
        (json!({ "enum": [""] }), json!({ "type": "string", "description": r#"One of [""]."# })),
        (json!({ "enum": [1, 2] }), json!({ "type": "integer", "description": "One of [1,2]." })),
        (json!({ "const": "a" }), json!({ "type": "string", "enum": ["a"] })),
        (
            json!({ "oneOf": [{ "const": "", "title": "Choose" }, { "const": "r", "title": "Red" }] }),
            json!({ "type": "string", "enum": ["r"], "description": r#""r": Red"# }),
        ),
        (json!({ "type": ["string", "null"] }), json!({ "type": "string", "nullable": true })),
        (
            json!({ "description": "Size", "anyOf": [{ "type": "number" }, { "type": "null" }] }),
            json!({ "description": "Size", "type": "number", "nullable": true }),
        ),
        (
            json!({ "type": ["string", "number"] }),
            json!({ "anyOf": [{ "type": "string" }, { "type": "number" }] }),
        ),
        (
            json!({ "type": "string", "format": "email" }),
            json!({ "type": "string", "description": "Format: email." }),
        ),
        (
            json!({ "type": "array", "uniqueItems": true, "items": { "enum": ["", "a"] } }),
            json!({ "type": "array", "items": { "type": "string", "enum": ["a"] } }),
        ),
        (
            json!({ "additionalProperties": false, "allOf": [
                { "properties": { "a": { "type": "string" } }, "required": ["a", "typo"] },
                { "properties": { "b": { "type": "number" } }, "required": ["b"] },
            ] }),
            json!({
                "type": "object",
                "properties": { "a": { "type": "string" }, "b": { "type": "number" } },
                "required": ["a", "b"],
            }),
        ),
    ];
    for (field, expected) in cases {
        assert_eq!(offered_field(Gemini, field.clone()), expected, "{field}");
    }
}

#[test]
fn references_are_written_out_for_gemini_and_endless_ones_end() {
    let node = json!({ "$ref": "#/$defs/node" });
    let mut schema = object(node.clone());
    let properties = json!({ "name": { "type": "string" }, "a": node, "b": node, "c": node, "self": { "$ref": "#/$defs/self" } });
    schema["$defs"] = json!({
        "node": { "type": "object", "properties": properties },
        "self": { "allOf": [{ "$ref": "#/$defs/self" }, { "$ref": "#/$defs/self" }] },
    });
    let written = parameters(&rig_with(Gemini, schema).request());
    assert_eq!(
        written["properties"]["field"]["properties"]["a"]["properties"]["name"]["type"],
        "string"
    );
    let written = written.to_string();
    assert!(!written.contains('$') && written.len() < 50_000, "{}", written.len());
}

#[test]
fn a_tool_without_parameters_takes_an_object_with_none() {
    for provider in Provider::ALL {
        let offered = parameters(&rig_with(provider, json!({})).request());
        assert_eq!((&offered["type"], &offered["properties"]), (&json!("object"), &json!({})));
    }
}
