use serde_json::{Value, json};
use tabmux_protocol::Json;

use crate::{define, giving, result, with_field};

const PNG: &str = "iVBORw0KGgo=";

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn of(returned: &Value) -> Value {
    result(&define(|_| {}), returned)
}

#[test]
fn a_valid_result_is_not_rebuilt() {
    let returned = Json::of(&json!({
        "content": [
            { "type": "text", "text": "é", "annotations": { "lastModified": "2030-06-08T17:00:00Z" } },
            { "type": "image", "data": PNG, "mimeType": "image/png" },
            { "type": "resource", "resource": { "uri": "a:b", "blob": PNG } },
            { "type": "resource_link", "uri": "a:b", "name": "b" },
        ],
        "structuredContent": { "field": 1 },
        "isError": false,
        "_meta": { "page": 1 },
    }));
    for tool in [define(|_| {}), giving(&with_field(&json!({ "type": "number" })))] {
        assert!(std::ptr::eq(tool.result(&returned).unwrap().json.text(), returned.text()));
    }
}

#[test]
fn plain_values_are_wrapped() {
    let image = json!({ "type": "image", "data": PNG, "mimeType": "image/png" });
    let cases = [
        (json!("a \"b\"\n"), text("a \"b\"\n")),
        (json!(7), text("7")),
        (json!([1, "a"]), text(r#"[1,"a"]"#)),
        (json!(null), text("The tool ran and returned nothing.")),
        (json!(format!("data:image/png;base64,{PNG}")), image.clone()),
        (json!([image]), image.clone()),
    ];
    for (returned, block) in cases {
        assert_eq!(of(&returned), json!({ "content": [block] }));
    }
    for data in
        [json!({ "a": 1 }), json!({ "content": "x" }), json!({ "content": [1], "pages": 2 })]
    {
        let expected = json!({ "content": [text(&data.to_string())], "structuredContent": data });
        assert_eq!(of(&data), expected);
    }
}

#[test]
fn malformed_blocks_are_mended_or_become_text() {
    let image = json!({ "type": "image", "data": PNG, "mimeType": "image/png" });
    let cases = [
        (json!("a"), text("a")),
        (json!({ "text": "a" }), text("a")),
        (json!({ "type": "text", "text": { "a": 1 } }), text(r#"{"a":1}"#)),
        (
            json!({ "type": "text", "text": "a", "annotations": { "priority": 9 }, "_meta": 1 }),
            text("a"),
        ),
        (
            json!({ "type": "text", "text": "a", "annotations": { "lastModified": "today" } }),
            text("a"),
        ),
        (json!({ "type": "video" }), text(r#"{"type":"video"}"#)),
        (json!({ "type": "image", "data": "?" }), text(r#"{"type":"image","data":"?"}"#)),
        (json!({ "type": "image", "data": format!("data:image/png;base64,{PNG}") }), image.clone()),
        (json!({ "type": "image", "data": "iVBORw0KGgo" }), image),
    ];
    for (given, block) in cases {
        assert_eq!(of(&json!({ "content": [given] })), json!({ "content": [block] }));
    }
}

#[test]
fn an_error_stays_an_error_and_loses_nothing() {
    let returned = Json::of(&json!({ "isError": true, "message": "Sold out" }));
    let made = define(|_| {}).result(&returned).unwrap();
    let expected = json!({ "isError": true, "content": [text(r#"{"message":"Sold out"}"#)] });
    assert_eq!((made.is_error, made.json.parse::<Value>().unwrap()), (true, expected));
    assert_eq!(of(&json!({ "content": [], "isError": 1 }))["isError"], true);
}

#[test]
fn structured_content_that_is_no_object_is_said_once_as_text() {
    let made = |said| of(&json!({ "content": [text(said)], "structuredContent": 1 }));
    assert_eq!(made("1"), json!({ "content": [text("1")] }));
    assert_eq!(made("a"), json!({ "content": [text("a"), text(r#"{"structuredContent":1}"#)] }));
}

#[test]
fn a_page_cannot_set_reserved_fields() {
    let meta = json!({ "tabmux/tab": "forged", "own": 1 });
    let returned = json!({ "content": [], "resultType": "input_required", "_meta": meta });
    assert_eq!(of(&returned), json!({ "content": [], "_meta": { "own": 1 } }));

    let reparsed = Json::from_text(r#"[{"$serde_json::private::Number":"[]"}]"#.into()).unwrap();
    assert!(define(|_| {}).result(&reparsed).is_err());
}

#[test]
fn half_an_emoji_is_replaced() {
    let returned = Json::from_text(r#""\ud83d\ude00 \\ud83d \ud83d""#.into()).unwrap();
    let made: Value = define(|_| {}).result(&returned).unwrap().json.parse().unwrap();
    assert_eq!(made["content"][0], text("😀 \\ud83d \u{FFFD}"));
}

#[test]
fn structured_content_is_taken_from_the_text_when_a_schema_promises_it() {
    let tool = giving(&with_field(&json!({ "type": "number" })));
    for returned in [json!(r#"{"field":1}"#), json!({ "content": [text(r#"{"field":1}"#)] })] {
        assert_eq!(result(&tool, &returned)["structuredContent"], json!({ "field": 1 }));
    }
}

#[test]
fn a_result_that_breaks_its_schema_keeps_its_text() {
    let tool = giving(&with_field(&json!({ "type": "number" })));
    for (returned, why) in [(json!({ "field": "kept" }), "\"field\""), (json!("kept"), "no object")]
    {
        let made = tool.result(&Json::of(&returned)).unwrap();
        let value: Value = made.json.parse().unwrap();
        assert!(made.is_error && made.problem.unwrap().message.contains(why));
        assert!(value["content"][0]["text"].as_str().unwrap().contains("kept"));
        assert!(value["content"][1]["text"].as_str().unwrap().starts_with("The tool ran"));
        assert_eq!(value.get("structuredContent"), None);
    }
}

#[test]
fn breaking_a_schema_that_clients_never_saw_is_only_a_problem() {
    let tool = giving(&json!({ "type": "array" }));
    let outcome = |returned| {
        let made = tool.result(&Json::of(&returned)).unwrap();
        (made.is_error, made.problem.is_some())
    };
    assert_eq!(outcome(json!([1])), (false, false));
    assert_eq!(outcome(json!(1)), (false, true));
}

#[test]
fn data_with_a_content_field_stays_data() {
    let node = json!({ "type": "paragraph", "content": [text("hi")] });
    assert_eq!(of(&node)["structuredContent"], node);
    let tool =
        giving(&json!({ "type": "object", "properties": { "content": { "type": "array" } } }));
    let lines = json!({ "content": ["a", "b"] });
    assert_eq!(result(&tool, &lines)["structuredContent"], lines);
}
