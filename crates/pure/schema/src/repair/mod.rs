//! Turns whatever a page calls a schema into one that is valid, self-contained and bounded.

pub mod choices;
mod dialect;
pub mod keys;
mod keywords;
pub mod loosen;
pub mod references;
pub mod root;

use serde_json::{Value, json};
use tabmux_protocol::Json;

use crate::{
    json::{self, Object},
    lint::{Lint, Lints},
    tree,
};

/// An object that is valid JSON Schema 2020-12 and means what the page meant, as far as one can
/// tell. `None` if the page gave nothing of the kind.
pub fn valid_schema(given: &Json, lints: &mut Lints) -> Option<Value> {
    let keywords = read(given, lints).inspect_err(|why| lints.add(Lint::NotASchema(why))).ok()?;
    let mut schema = if is_bare_properties(&keywords) {
        json!({ "properties": keywords })
    } else {
        keywords.into()
    };
    keywords::repair(&mut schema, lints);
    references::repair(&mut schema, lints);
    Some(schema)
}

fn read(given: &Json, lints: &mut Lints) -> Result<Object, String> {
    let mut value = json::read(given).map_err(|error| error.to_string())?.value;
    if let Value::String(text) = &value {
        value = json::parse(text).map_err(|error| format!("its text is not JSON ({error})"))?;
        lints.add(Lint::SchemaAsString);
    }
    match value {
        Value::Object(keywords) => Ok(keywords),
        Value::Bool(true) => Ok(Object::new()),
        _ => Err("it is not an object".into()),
    }
}

/// `{ query: { type: "string" } }`, with the object around it forgotten.
fn is_bare_properties(keywords: &Object) -> bool {
    let is_field = |(key, value): (&String, &Value)| {
        tree::holds(key).is_none() && value.get("type").is_some_and(Value::is_string)
    };
    !keywords.is_empty() && keywords.iter().all(is_field)
}
