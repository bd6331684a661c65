use proptest::prelude::*;
use serde_json::{Value, json};
use tabmux_inspector::form::{Control, Field, Path, errors_in_message};

fn form(properties: Value, required: &[&str]) -> Field {
    Field::from_schema(&json!({ "type": "object", "properties": properties, "required": required }))
}

fn field(schema: Value) -> Field {
    form(json!({ "x": schema }), &[]).members()[0].1.clone()
}

fn count(field: &Field) -> usize {
    match &field.control {
        Control::List(item) => 1 + count(item),
        _ => 1 + field.members().iter().map(|(_, member)| count(member)).sum::<usize>(),
    }
}

#[test]
fn each_way_to_write_a_type_gets_its_control() {
    let choice = |label: &str, value| Control::Choice(vec![(label.into(), value)]);
    let cases = [
        (json!({ "type": ["string", "null"] }), Control::Text),
        (
            json!({ "anyOf": [{ "type": "integer" }, { "type": "null" }] }),
            Control::Number { integer: true },
        ),
        (json!({ "allOf": [{ "type": "number" }] }), Control::Number { integer: false }),
        (json!({ "type": "boolean", "default": true }), Control::Switch),
        (json!({ "enum": [1] }), choice("1", json!(1))),
        (json!({ "const": "" }), choice("\"\"", json!(""))),
        (
            json!({ "enum": ["s"], "oneOf": [{ "const": "s", "title": "Small" }] }),
            choice("Small", json!("s")),
        ),
        (json!({ "anyOf": [{ "type": "string" }, { "type": "number" }] }), Control::Json),
        (json!({ "type": "array", "prefixItems": [{}], "items": {} }), Control::Json),
        (json!({ "type": "object" }), Control::Json),
        (json!({ "$ref": "https://example.com/schema" }), Control::Json),
        (json!(true), Control::Json),
    ];
    for (schema, control) in cases {
        assert_eq!(field(schema.clone()).control, control, "{schema}");
    }
}

#[test]
fn recursive_and_exploding_schemas_give_small_forms() {
    let tree =
        form(json!({ "child": { "$ref": "#" }, "loop": { "$ref": "#/properties/loop" } }), &[]);
    assert!(tree.members().iter().all(|(_, member)| member.control == Control::Json));

    let level = |depth: usize| {
        let next = |n: usize| (n.to_string(), json!({ "$ref": format!("#/$defs/{}", depth + 1) }));
        json!({ "properties": (0..30).map(next).collect::<serde_json::Map<_, _>>() })
    };
    let levels: Vec<Value> = (0..10).map(level).collect();
    let fields = count(&Field::from_schema(&json!({ "$ref": "#/$defs/0", "$defs": levels })));
    assert!((31..=301).contains(&fields), "{fields}");
}

#[test]
fn defaults_fill_in_but_bring_no_optional_object_that_wants_more() {
    let with_default = json!({ "type": "integer", "default": 1 });
    let properties = json!({
        "page": { "properties": { "size": with_default } },
        "address": { "properties": { "floor": with_default, "city": {} }, "required": ["city"] },
        "urgent": { "type": "boolean" },
        "quiet": { "type": "boolean" },
        "tags": { "type": "array", "items": {} },
    });
    let initial = form(properties, &["urgent", "tags"]).initial();
    assert_eq!(initial, Some(json!({ "page": { "size": 1 }, "urgent": false, "tags": [] })));
}

#[test]
fn numbers_are_read_as_people_type_them_and_the_rest_is_kept() {
    let number = field(json!({ "type": "number" }));
    let typed = [" 7 ", "007", "+7", ".5", "1e3", "1,5", "NaN", "true", " "];
    let read: Vec<_> = typed.map(|typed| number.parse(typed)).into();
    assert_eq!(json!(read), json!([7, 7, 7, 0.5, 1000.0, "1,5", "NaN", "true", null]));
}

#[test]
fn errors_stand_at_their_fields() {
    let item =
        json!({ "properties": { "n": { "type": "integer", "maximum": 3 } }, "required": ["n"] });
    let properties = json!({
        "name": { "type": "string", "minLength": 2 },
        "note": { "type": ["string", "null"] },
        "items": { "type": "array", "items": item },
        "size": { "enum": ["s"] },
        "extra": { "type": "object" },
    });
    let items = json!([{ "n": 3 }, { "n": 4 }, { "n": 1.5 }, {}]);
    let arguments = json!({ "name": "é", "note": null, "items": items, "extra": "{" });
    let expected = json!({
        "extra": "Must be a JSON object.",
        "items.1.n": "Must be at most 3.",
        "items.2.n": "Must be a whole number.",
        "items.3.n": "Required.",
        "name": "The length must be at least 2.",
        "size": "Required.",
    });
    assert_eq!(json!(form(properties, &["size"]).check(&arguments)), expected);
}

#[test]
fn the_workers_refusal_is_sorted_by_field() {
    let message =
        r#"Invalid arguments: "a.0" does not match "^x"; "b" is required. The tool did not run."#;
    let expected = json!({ "a.0": r#""a.0" does not match "^x"."#, "b": r#""b" is required."# });
    assert_eq!(json!(errors_in_message(message)), expected);
}

#[test]
fn emptying_a_field_drops_its_object_but_not_its_item() {
    let mut arguments = json!({ "a": { "b": 1 }, "list": [{ "c": 1 }, 2] });
    let list = Path::default().key("list");
    for path in [Path::default().key("a").key("b"), list.index(0).key("c"), list.index(1)] {
        path.set(&mut arguments, None);
    }
    assert_eq!(arguments, json!({ "list": [{}, null] }));
}

fn any_json() -> impl Strategy<Value = Value> {
    let words = "type|properties|items|required|default|enum|anyOf|allOf|\\$ref|#|object|array|string|null|1";
    let leaf = prop_oneof![
        words.prop_map(Value::from),
        any::<i8>().prop_map(Value::from),
        Just(Value::Null)
    ];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((words, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_schema_gives_a_form_of_an_object(schema in any_json(), mut arguments in any_json()) {
        let form = Field::from_schema(&schema);
        prop_assert!(form.initial().is_some_and(|initial| initial.is_object()));
        form.complete(&mut arguments);
        prop_assert!(arguments.is_object() || !form.check(&arguments).is_empty());
    }

    #[test]
    fn a_json_box_reads_back_what_it_shows(value in any_json()) {
        let field = field(json!({}));
        prop_assert_eq!(field.parse(&field.show(&value)), Some(value));
    }
}
