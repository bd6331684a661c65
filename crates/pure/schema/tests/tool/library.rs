use serde_json::{Value, json};
use tabmux_protocol::{Json, provider::Library};
use tabmux_schema::library;

#[test]
fn entries_are_renamed_and_unusable_ones_dropped() {
    let given = json!({
        "resources": [{ "uri": "note:1", "size": "big" }, { "uri": "note:1" }, { "name": "lost" }, 7],
        "templates": [{ "uriTemplate": "note:{id}", "name": "Note" }],
        "prompts": [{ "name": "plan", "arguments": [{ "name": "day", "required": "yes" }, {}] }],
    });
    let given: Library = Json::of(&given).parse().unwrap();
    let site = library::list(
        &tabmux_protocol::Origin::from_key("https://a.example"),
        "a",
        &given,
        |name| format!("a__{name}"),
    );
    let meta = |name| json!({ "tabmux/origin": "https://a.example", "tabmux/name": name });
    let all = site.resources.iter().chain(&site.templates).chain(&site.prompts);
    let objects: Vec<Value> = all.map(|entry| entry.mcp.parse().unwrap()).collect();
    let expected = [
        json!({ "uri": "tabmux://a/note:1", "name": "note:1", "_meta": meta("note:1") }),
        json!({ "uriTemplate": "tabmux://a/note:{id}", "name": "Note", "_meta": meta("note:{id}") }),
        json!({ "name": "a__plan", "arguments": [{ "name": "day" }], "_meta": meta("plan") }),
    ];
    assert_eq!(objects, expected);
}

#[test]
fn a_resource_is_mended_or_refused() {
    let read = |returned| library::resource_result(&Json::of(&returned));
    let mended = read(json!({ "contents": [{ "uri": "note:1", "text": [1], "mimeType": 1 }] }));
    assert_eq!(mended.unwrap().text(), r#"{"contents":[{"uri":"note:1","text":"[1]"}]}"#);
    assert!(read(json!({ "contents": [{ "uri": "note:1" }] })).is_err());
    assert!(read(json!(null)).is_err());
}

#[test]
fn a_prompt_gets_one_block_for_each_message() {
    let returned = json!({ "messages": [{ "role": "system", "content": ["a", "b"] }] });
    let message = |text| json!({ "role": "user", "content": { "type": "text", "text": text } });
    let made: Value = library::prompt_result(&Json::of(&returned)).unwrap().parse().unwrap();
    assert_eq!(made, json!({ "messages": [message("a"), message("b")] }));
    assert!(library::prompt_result(&Json::of(&json!({}))).is_err());
}
