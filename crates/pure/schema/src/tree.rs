//! The shape of a schema: which keywords hold other schemas, and how to reach those.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::json::Object;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    One,
    List,
    Map,
}

pub fn holds(keyword: &str) -> Option<Holds> {
    match keyword {
        "items"
        | "contains"
        | "additionalProperties"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "contentSchema" => Some(Holds::One),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Some(Holds::List),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            Some(Holds::Map)
        }
        _ => None,
    }
}

/// Whether the keyword's schemas describe the same value as their parent, not a part of it.
pub fn applies_in_place(keyword: &str) -> bool {
    matches!(
        keyword,
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
    )
}

/// The schemas in one keyword's value.
pub fn held<'a>(keyword: &str, value: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
    let holds = holds(keyword);
    let one = Some(value).filter(|_| holds == Some(Holds::One));
    let list = value.as_array().filter(|_| holds == Some(Holds::List));
    let map = value.as_object().filter(|_| holds == Some(Holds::Map));
    one.into_iter()
        .chain(list.into_iter().flatten())
        .chain(map.into_iter().flat_map(Object::values))
}

/// The schemas directly inside a schema, each with its keyword.
pub fn children(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let keywords = schema.as_object().into_iter().flatten();
    keywords
        .flat_map(|(keyword, value)| held(keyword, value).map(|child| (keyword.as_str(), child)))
}

/// Visits a schema and all inside it, parents first.
pub fn visit<'a>(schema: &'a Value, action: &mut impl FnMut(&'a Object)) {
    if let Some(keywords) = schema.as_object() {
        action(keywords);
        children(schema).for_each(|(_, child)| visit(child, action));
    }
}

pub fn edit(schema: &mut Value, action: &mut impl FnMut(&mut Object)) {
    let Some(keywords) = schema.as_object_mut() else { return };
    action(keywords);
    for (keyword, value) in keywords {
        match (holds(keyword), value) {
            (Some(Holds::One), child) => edit(child, action),
            (Some(Holds::List), Value::Array(list)) => {
                list.iter_mut().for_each(|child| edit(child, action));
            }
            (Some(Holds::Map), Value::Object(map)) => {
                map.values_mut().for_each(|child| edit(child, action));
            }
            _ => {}
        }
    }
}

pub fn reference(keywords: &Object) -> Option<&str> {
    keywords.get("$ref")?.as_str()
}

/// The keys that a `#/…` reference follows from the root.
pub fn steps(reference: &str) -> Option<Vec<String>> {
    let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    let mut steps = pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~"));
    steps.next()?.is_empty().then(|| steps.collect())
}

/// The schema that a `#/…` reference names. A place that holds no schema does not count.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let mut steps = steps(reference)?.into_iter();
    let mut schema = root;
    while let Some(keyword) = steps.next() {
        let value = schema.get(&keyword)?;
        schema = match holds(&keyword)? {
            Holds::One => value,
            Holds::List => {
                let step = steps.next()?;
                value.get(step.parse().ok().filter(|index: &usize| index.to_string() == step)?)?
            }
            Holds::Map => value.get(steps.next()?)?,
        };
    }
    Some(schema)
}

pub fn allows_type(keywords: &Object, name: &str) -> bool {
    match keywords.get("type") {
        Some(Value::Array(types)) => types.iter().any(|allowed| allowed == name),
        Some(allowed) => allowed == name,
        None => false,
    }
}

/// Adds the schemas that describe the same value, up to a number that no honest schema reaches.
pub fn with_all_in_place<'a>(root: &'a Value, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
    const MOST: usize = 256;
    let mut found = Vec::new();
    while let Some(schema) = pending.pop().filter(|_| found.len() < MOST) {
        found.push(schema);
        pending.extend(schema["$ref"].as_str().and_then(|name| resolve(root, name)));
        let in_place = ["allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"];
        let inner =
            in_place.into_iter().flat_map(|name| schema.get(name).map(|value| (name, value)));
        pending.extend(inner.flat_map(|(name, value)| held(name, value)).take(MOST));
    }
    found
}
