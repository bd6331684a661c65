//! Neither a schema nor a payload chooses how much work and memory it takes.

use serde_json::{Value, json};
use tabmux_protocol::{Json, call::FailureKind};

use crate::*;

const ROWS: usize = 300_000;

fn rows(row: &str) -> String {
    format!("[{}]", vec![row; ROWS].join(","))
}

fn text(json: String) -> Json {
    Json::from_text(json).unwrap()
}

fn of_rows(item: &Value) -> Value {
    let rows = json!({ "type": "array", "items": item, "minItems": ROWS });
    json!({ "type": "object", "properties": { "rows": rows, "mode": { "enum": ["all"] } }, "required": ["rows", "mode"] })
}

#[test]
fn many_small_rows_take_a_small_multiple_of_their_text() {
    let data = format!(r#"{{"rows":{},"mode":"all"}}"#, rows(r#"{"name":"abcdefghijklmnop"}"#));
    let envelope =
        format!(r#"{{"content":[{{"type":"text","text":"Rows"}}],"structuredContent":{data}}}"#);
    let schema = of_rows(&json!({ "type": "object" }));
    for (tool, returned, has_structure) in [
        (define(|_| ()), rows("[[0]]"), false),
        (define(|_| ()), data.clone(), false),
        (define(|_| ()), envelope.clone(), true),
        (giving(&schema), data.clone(), true),
        (giving(&schema), envelope, true),
        (giving(&schema), json!(data).to_string(), true),
    ] {
        let (returned, mut result) = (text(returned), None);
        let used = allocation_counter::measure(|| result = tool.result(&returned).ok());
        let (result, size) = (result.unwrap(), returned.text().len());
        assert!(used.bytes_max as usize <= 10 * size, "{} for {size}", used.bytes_max);
        let ending = format!(r#""structuredContent":{data}}}"#);
        assert_eq!(
            (result.is_error, result.json.text().ends_with(&ending)),
            (false, has_structure)
        );
        if !has_structure {
            assert_eq!(
                result.json.parse::<Value>().unwrap()["content"][0]["text"],
                returned.text()
            );
        }
    }
}

#[test]
fn bulky_data_is_checked_around_its_arrays_and_at_their_start() {
    let schema = of_rows(&json!({ "type": "integer" }));
    for (row, mode, fault) in
        [("1", "all", None), ("1", "some", Some("mode")), ("true", "all", Some("rows.0"))]
    {
        let data = text(format!(r#"{{"rows":{},"mode":"{mode}"}}"#, rows(row)));
        match (taking(&schema).check_arguments(&data), fault) {
            (Ok(checked), None) => assert_eq!(checked.json, data),
            (Err(failure), Some(field)) => assert!(failure.message.contains(field), "{failure:?}"),
            (checked, _) => panic!("{row} {mode}: {:?}", checked.err()),
        }
        let result = giving(&schema).result(&data).unwrap();
        assert_eq!(result.is_error, fault.is_some());
        assert_eq!(result.json.text().contains("structuredContent"), fault.is_none());
    }
}

#[test]
fn bulky_data_is_held_to_the_limits_of_any_other() {
    let beside_rows = |other: &str| text(format!("[{},{other}]", rows("0")));
    let deep = "[".repeat(128) + &"]".repeat(128);
    for other in [&deep, r#"{"$serde_json::private::RawValue_":"1"}"#] {
        let refused = define(|_| ()).result(&beside_rows(other)).err();
        assert_eq!(refused.map(|failure| failure.kind), Some(FailureKind::Limit));
    }
    let mended = define(|_| ()).result(&beside_rows(r#""a\ud83d""#)).unwrap();
    assert!(mended.json.text().contains("ufffd"));
}

#[test]
fn a_large_pattern_is_left_to_the_page_for_a_long_text_only() {
    for pattern in ["a[a-z]{900}!", "(a|b)*a(a|b){900}c"] {
        let mut schema = with_field(&json!({ "type": "string", "pattern": pattern }));
        schema["properties"]["code"] = json!({ "pattern": "^[0-9]+$" });
        let (tool, long) = (taking(&schema), "ab".repeat(30_000));
        assert!(call(&tool, &json!({ "field": "ab" })).is_err());
        assert!(call(&tool, &json!({ "field": long })).is_ok());
        assert!(call(&tool, &json!({ "field": long, "code": "x" })).is_err());
    }
}

#[test]
fn references_that_multiply_are_not_listed() {
    let uses_references = |schema: &Value| schema.to_string().contains("$ref");
    assert!(uses_references(&listed(&giving(&doubling(5)))["outputSchema"]));
    assert!(!uses_references(&listed(&giving(&doubling(30)))["outputSchema"]));
    assert!(!uses_references(&listed(&taking(&doubling(30)))["inputSchema"]));
}

#[test]
fn a_client_gets_no_result_that_would_multiply_its_references() {
    let again = with_field(&json!({ "$ref": "#" }));
    let tool = giving(&json!({ "type": "object", "allOf": [again, again] }));
    let deep = |levels| nested(levels, json!({}), |inner| json!({ "field": inner }));
    assert_eq!(result(&tool, &deep(5))["structuredContent"], deep(5));
    let refused = result(&tool, &deep(30));
    assert_eq!((&refused["isError"], refused.get("structuredContent")), (&json!(true), None));
    assert_eq!(refused["content"][0]["text"], deep(30).to_string());
}
