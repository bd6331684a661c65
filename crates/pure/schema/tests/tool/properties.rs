//! What holds for any JSON at all, drawn from the words that schemas and results use.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use tabmux_protocol::Json;
use tabmux_schema::library;

use crate::{call, giving, listed, result, taking, with_field};

const SCHEMA_WORDS: &str = "type object array string null Number properties required items a é! \
    prefixItems additionalItems additionalProperties patternProperties propertyNames allOf anyOf \
    oneOf not if then enum const $ref $defs $id $anchor $schema # #/$defs/a #/properties/é! #a \
    #/anyOf/0 #/not nullable minimum exclusiveMinimum maxLength multipleOf pattern ( (?=a) \
    dependencies dependentRequired unevaluatedProperties description x-mcp-header";
const RESULT_WORDS: &str = "content type text image audio resource resource_link data blob uri \
    mimeType AAAA data:image/png;base64,AA structuredContent isError _meta annotations a {} \
    contents messages role";

fn json_of(words: &'static str) -> impl Strategy<Value = Value> {
    let word = move || select(words.split(' ').collect::<Vec<_>>());
    let scalar = prop_oneof![
        4 => word().prop_map(Value::from),
        1 => select(vec![json!(null), json!(true), json!(false), json!(-1), json!(2), json!(0.5)]),
    ];
    scalar.prop_recursive(5, 80, 5, move |inner| {
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            4 => vec((word(), inner), 0..7).prop_map(Value::from_iter),
        ]
    })
}

fn schema() -> impl Strategy<Value = Value> {
    let part = || json_of(SCHEMA_WORDS);
    let with_targets =
        |(a, b, c)| json!({ "properties": { "é!": a }, "$defs": { "a": b }, "anyOf": [c] });
    prop_oneof![part(), (part(), part(), part()).prop_map(with_targets)]
}

/// Building it proves it valid by the meta-schema, with every `$ref` resolved.
fn compile(schema: &Value) -> jsonschema::Validator {
    jsonschema::draft202012::new(schema).unwrap_or_else(|error| panic!("{error} in {schema}"))
}

fn is_valid_block(block: &Value) -> bool {
    let has = |object: &Value, field| object[field].is_string();
    let resource = &block["resource"];
    match block["type"].as_str() {
        Some("text") => has(block, "text"),
        Some("image" | "audio") => has(block, "data") && has(block, "mimeType"),
        Some("resource") => {
            has(resource, "uri") && (has(resource, "text") || has(resource, "blob"))
        }
        Some("resource_link") => has(block, "uri") && has(block, "name"),
        _ => false,
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_input_schema_is_listed_in_a_form_that_clients_take(given in schema()) {
        let tool = taking(&given);
        let schema = &listed(&tool)["inputSchema"];
        compile(schema);
        prop_assert_eq!(&schema["type"], "object");
        prop_assert!(["$ref", "allOf", "anyOf", "oneOf"].iter().all(|key| schema.get(key).is_none()));
        for (key, property) in schema["properties"].as_object().unwrap() {
            prop_assert!(property.is_object());
            prop_assert!(key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)));
        }
        prop_assert_eq!(&listed(&taking(schema))["inputSchema"], schema);
        prop_assert!(tool.problems().iter().all(|problem| !problem.fix.is_empty()));
    }

    #[test]
    fn arguments_that_meet_the_schema_are_never_refused(
        field in json_of(SCHEMA_WORDS),
        value in json_of(SCHEMA_WORDS),
    ) {
        let schema = &listed(&taking(&with_field(&field)))["inputSchema"];
        let arguments = json!({ "field": value });
        let outcome = call(&taking(schema), &arguments);
        prop_assert!(outcome.is_ok() || !compile(schema).is_valid(&arguments), "{:?}", outcome);
    }

    #[test]
    fn any_result_is_valid_and_meets_the_listed_schema(
        given in schema(),
        value in json_of(RESULT_WORDS),
        is_block in any::<bool>(),
    ) {
        let tool = giving(&given);
        let returned = if is_block { json!({ "content": [value] }) } else { value };
        let made = result(&tool, &returned);
        prop_assert!(made["content"].as_array().unwrap().iter().all(is_valid_block));
        prop_assert!(made.get("isError").is_none_or(Value::is_boolean));
        prop_assert!(made.get("_meta").is_none_or(Value::is_object));
        prop_assert!(made.get("structuredContent").is_none_or(Value::is_object));
        if let Some(schema) = listed(&tool).get("outputSchema") {
            let validator = compile(schema);
            match made.get("structuredContent") {
                Some(structured) => prop_assert!(validator.is_valid(structured)),
                None => prop_assert_eq!(&made["isError"], true),
            }
        }
    }

    #[test]
    fn any_prompt_has_valid_blocks(message in json_of(RESULT_WORDS)) {
        let made = library::prompt_result(&Json::of(&json!({ "messages": [message] })));
        let made: Value = made.unwrap().parse().unwrap();
        let messages = made["messages"].as_array().unwrap();
        prop_assert!(messages.iter().all(|message| is_valid_block(&message["content"])));
    }
}
