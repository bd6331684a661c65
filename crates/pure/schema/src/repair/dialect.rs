//! Rewrites older drafts, OpenAPI and common slips as JSON Schema 2020-12.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::{
    json::Object,
    lint::{Lint, Lints},
    tree,
};

pub const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/// The type that a name such as `String` or `int` stands for.
pub fn type_named(name: &str) -> Option<&'static str> {
    match name {
        "int" => Some("integer"),
        "float" | "double" => Some("number"),
        "bool" => Some("boolean"),
        _ => TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name)),
    }
}

/// Returns whether the result has keywords that older drafts lack.
pub fn upgrade(keywords: &mut Object, lints: &mut Lints) -> bool {
    // Serialisers write null for "not set".
    keywords.retain(|keyword, value| !value.is_null() || matches!(&**keyword, "default" | "const"));
    type_name(keywords, lints);
    nullable(keywords, lints);
    required(keywords, lints);
    exclusive_bound(keywords, "exclusiveMinimum", "minimum", lints);
    exclusive_bound(keywords, "exclusiveMaximum", "maximum", lints);
    tuple(keywords, lints) | dependencies(keywords, lints)
}

fn type_name(keywords: &mut Object, lints: &mut Lints) {
    if let Some(Value::String(written)) = keywords.get_mut("type")
        && let Some(meant) = type_named(written).filter(|meant| *meant != written.as_str())
    {
        lints.add(Lint::Misspelt(written, meant));
        *written = meant.into();
    }
}

fn nullable(keywords: &mut Object, lints: &mut Lints) {
    if keywords.shift_remove("nullable") != Some(Value::Bool(true))
        || tree::allows_type(keywords, "null")
    {
        return;
    }
    match keywords.get_mut("type") {
        Some(Value::Array(types)) => types.push("null".into()),
        Some(only) => *only = json!([only.take(), "null"]),
        None => return,
    }
    if let Some(Value::Array(options)) = keywords.get_mut("enum")
        && !options.contains(&Value::Null)
    {
        options.push(Value::Null);
    }
    lints.add(Lint::Misspelt("nullable: true", "type: […, \"null\"]"));
}

/// Moves a property's own `required: true` to its parent's list, and drops repeats there.
fn required(keywords: &mut Object, lints: &mut Lints) {
    let mut flagged = Vec::new();
    let properties = keywords.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if let Some(property) = property.as_object_mut()
            && let Some(&Value::Bool(is_required)) = property.get("required")
        {
            property.shift_remove("required");
            flagged.extend(is_required.then(|| Value::from(name.as_str())));
        }
    }
    if !flagged.is_empty() {
        lints.add(Lint::Misspelt("required: true", "required: [NAME]"));
        keywords.entry("required").or_insert(json!([]));
    }
    if let Some(Value::Array(names)) = keywords.get_mut("required") {
        let mut seen = HashSet::new();
        names.extend(flagged);
        names.retain(|name| name.as_str().is_none_or(|name| seen.insert(name.to_owned())));
    }
}

fn exclusive_bound(keywords: &mut Object, exclusive: &str, inclusive: &str, lints: &mut Lints) {
    let Some(&Value::Bool(is_exclusive)) = keywords.get(exclusive) else { return };
    keywords.shift_remove(exclusive);
    if is_exclusive && let Some(bound) = keywords.shift_remove(inclusive) {
        lints.add(Lint::Misspelt(&format!("{exclusive}: true"), &format!("{exclusive}: {bound}")));
        keywords.insert(exclusive.into(), bound);
    }
}

fn tuple(keywords: &mut Object, lints: &mut Lints) -> bool {
    let rest = keywords.shift_remove("additionalItems");
    let Some(items) = keywords.get_mut("items").filter(|items| items.is_array()) else {
        return false;
    };
    let first = std::mem::replace(items, rest.unwrap_or(json!({})));
    if first != json!([]) {
        keywords.insert("prefixItems".into(), first);
    }
    lints.add(Lint::Misspelt("items: […]", "prefixItems: […]"));
    true
}

fn dependencies(keywords: &mut Object, lints: &mut Lints) -> bool {
    let Some(Value::Object(dependencies)) = keywords.get_mut("dependencies") else { return false };
    let (names, schemas): (Object, Object) =
        std::mem::take(dependencies).into_iter().partition(|(_, needs)| needs.is_array());
    keywords.shift_remove("dependencies");
    for (keyword, map) in [("dependentRequired", names), ("dependentSchemas", schemas)] {
        if !map.is_empty() {
            lints.add(Lint::Misspelt("dependencies", keyword));
            keywords.insert(keyword.into(), map.into());
        }
    }
    true
}
