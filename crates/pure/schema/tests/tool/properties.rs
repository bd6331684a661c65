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

fn checked_value() -> impl Strategy<Value = Value> {
    let scalars = json!([null, true, 0, 1, 1.0, 2, -3, 0.3, 1.5, 6, "", "a", "b", "ab", "é😀"]);
    let scalar = select(scalars.as_array().unwrap().clone());
    scalar.prop_recursive(2, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((select(vec!["a", "b", "ab"]), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Well formed, with every keyword that is checked.
fn checked_schema() -> impl Strategy<Value = Value> {
    let with = |names: &'static str, held: BoxedStrategy<Value>| {
        (select(names.split(' ').collect::<Vec<_>>()), held).boxed()
    };
    let one_of = |values: Value| select(values.as_array().unwrap().clone()).boxed();
    let counts = "minLength maxLength minItems maxItems minProperties maxProperties minContains \
                  maxContains";
    let leaf = prop_oneof![
        with("type", one_of(json!(["integer", "number", "string", "object", ["array", "null"]]))),
        with("minimum maximum exclusiveMinimum exclusiveMaximum", one_of(json!([0, 1, 1.5]))),
        with("multipleOf", one_of(json!([0.1, 1.5, 2, 3]))),
        with(counts, one_of(json!([0, 1, 2]))),
        with("const", checked_value().boxed()),
        with("enum", vec(checked_value(), 1..4).prop_map(Value::from).boxed()),
        with("uniqueItems", one_of(json!([true, false]))),
        with("pattern", one_of(json!(["^a", "b$", "^..$"]))),
        with("required", one_of(json!([["a"], ["a", "b"]]))),
        with("dependentRequired", one_of(json!([{ "a": ["b"] }]))),
        with("$ref", one_of(json!(["#/$defs/few"]))),
    ];
    let simple = prop_oneof![
        8 => vec(leaf.clone(), 1..3).prop_map(Value::from_iter),
        1 => any::<bool>().prop_map(Value::from),
    ];
    simple.prop_recursive(3, 24, 3, move |inner| {
        let map = vec((select(vec!["a", "b", "ab"]), inner.clone()), 1..3);
        let keyword = prop_oneof![
            leaf.clone(),
            with("items contains additionalProperties propertyNames", inner.clone()),
            with("not if then else", inner.clone()),
            with("allOf anyOf oneOf prefixItems", vec(inner, 1..4).prop_map(Value::from).boxed()),
            with(
                "properties patternProperties dependentSchemas",
                map.prop_map(Value::from_iter).boxed()
            ),
        ];
        vec(keyword, 1..5).prop_map(Value::from_iter)
    })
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
    fn arguments_are_judged_as_by_a_general_validator(
        field in checked_schema(),
        values in vec(checked_value(), 8),
    ) {
        let few = json!({ "maxItems": 1, "maxLength": 1, "maximum": 1 });
        let schema = json!({ "properties": { "field": field }, "$defs": { "few": few } });
        let (tool, general) = (taking(&schema), compile(&schema));
        for arguments in values.into_iter().map(|value| json!({ "field": value })) {
            // What passes only once it is mended has not passed.
            let passed = call(&tool, &arguments).is_ok_and(|given| given == arguments);
            prop_assert_eq!(passed, general.is_valid(&arguments), "{} in {}", arguments, schema);
        }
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
