//! The crate from outside: a definition goes in; a listing, lints and checks come out.

mod arguments;
mod breaking;
mod clients;
mod costs;
mod definitions;
mod library;
mod properties;
mod results;
mod wording;

use serde_json::{Value, json};
use tabmux_protocol::{Json, Origin, tool::Definition};
use tabmux_schema::Tool;

fn define(change: impl FnOnce(&mut Definition)) -> Tool {
    let mut definition = Definition {
        name: "find.item".into(),
        description: "Finds an item.".into(),
        input_schema: Some(Json::of(&json!({ "type": "object" }))),
        ..Definition::default()
    };
    change(&mut definition);
    Tool::new("shop_example__find".into(), Origin::from_key("https://shop.example"), definition)
}

fn taking(schema: &Value) -> Tool {
    define(|definition| definition.input_schema = Some(Json::of(schema)))
}

fn giving(schema: &Value) -> Tool {
    define(|definition| definition.output_schema = Some(Json::of(schema)))
}

fn with_field(schema: &Value) -> Value {
    json!({ "type": "object", "properties": { "field": schema } })
}

fn listed(tool: &Tool) -> Value {
    tool.mcp().unwrap().parse().unwrap()
}

/// The arguments that the page gets, or the caller's error.
fn call(tool: &Tool, arguments: &Value) -> Result<Value, String> {
    let checked = tool.check_arguments(&Json::of(arguments));
    checked.map(|checked| checked.json.parse().unwrap()).map_err(|failure| failure.message)
}

fn result(tool: &Tool, returned: &Value) -> Value {
    tool.result(&Json::of(returned)).unwrap().json.parse().unwrap()
}

fn nested(levels: usize, inner: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..levels).fold(inner, |value, _| wrap(value))
}

/// Each level refers twice to the next, so that there are 2^levels paths through it.
fn doubling(levels: usize) -> Value {
    let mut schema = with_field(&json!({ "$ref": "#/$defs/d0" }));
    for level in 0..levels {
        let next = json!({ "$ref": format!("#/$defs/d{}", level + 1) });
        schema["$defs"][format!("d{level}")] = json!({ "anyOf": [next, next] });
    }
    schema["$defs"][format!("d{levels}")] = json!({ "type": "string" });
    schema
}
