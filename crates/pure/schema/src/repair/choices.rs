//! Says a field's choices in the few keywords that every client passes on. Codex keeps only `type`,
//! `enum` and `description`, takes a field with no `type` for a string, and empties each `anyOf`
//! of a large schema.

use serde_json::Value;

use crate::{json::Object, tree};

const UNIONS: [&str; 2] = ["anyOf", "oneOf"];
const LONG_LIST: usize = 20;
const LARGE_SCHEMA_BYTES: usize = 4_000;

pub fn spell_out(schema: &mut Value) {
    let mut has_unions = false;
    tree::edit(schema, &mut |keywords| {
        has_unions |= repeat_labels(keywords);
    });
    let is_large = has_unions && schema.to_string().len() > LARGE_SCHEMA_BYTES;
    tree::edit(schema, &mut |keywords| {
        shorten_union(keywords, if is_large { 0 } else { LONG_LIST });
        add_type(keywords);
    });
    if has_unions {
        super::references::remove_dangling(schema);
    }
}

/// A form's formats come from its controls, so no author has described them.
pub fn repeat_formats(schema: &mut Value) {
    tree::edit(schema, &mut |keywords| {
        let text = |keyword| keywords.get(keyword).and_then(Value::as_str);
        let format = match (text("format"), text("pattern")) {
            (Some("date"), _) => "Format: YYYY-MM-DD".to_owned(),
            (_, Some(pattern)) => format!("Pattern: {pattern}"),
            (Some(format), None) => format!("Format: {format}"),
            (None, None) => return,
        };
        describe(keywords, &format);
    });
}

/// The union's keyword and branches, if each branch is one value.
fn choices(keywords: &Object) -> Option<(&'static str, &Vec<Value>)> {
    let is_choice = |branch: &Value| {
        let is_plain = |keyword: &String| ["const", "title", "type"].contains(&&**keyword);
        branch.get("const").is_some()
            && branch.as_object().is_some_and(|it| it.keys().all(is_plain))
    };
    UNIONS.into_iter().find_map(|union| {
        let branches = keywords.get(union)?.as_array()?;
        branches.iter().all(is_choice).then_some((union, branches))
    })
}

/// Says whether the field has choices.
fn repeat_labels(keywords: &mut Object) -> bool {
    let Some((_, branches)) = choices(keywords) else { return false };
    let label = |branch: &Value| {
        let title = branch["title"].as_str().filter(|title| branch["const"] != *title)?;
        Some(format!("{} = {title}", branch["const"]))
    };
    let labels: Vec<_> = branches.iter().filter_map(label).collect();
    if !labels.is_empty() {
        describe(keywords, &labels.join(", "));
    }
    true
}

fn describe(keywords: &mut Object, more: &str) {
    let description = match keywords.get("description").and_then(Value::as_str) {
        Some(said) if !said.trim().is_empty() => format!("{said} ({more})"),
        _ => more.to_owned(),
    };
    keywords.insert("description".into(), description.into());
}

fn shorten_union(keywords: &mut Object, most: usize) {
    let Some((union, branches)) = choices(keywords).filter(|(_, it)| it.len() > most) else {
        return;
    };
    let values = branches.iter().map(|branch| branch["const"].clone()).collect();
    keywords.shift_remove(union);
    keywords.entry("enum").or_insert(values);
}

fn add_type(keywords: &mut Object) {
    if keywords.contains_key("type") || keywords.contains_key("$ref") {
        return;
    }
    let listed = keywords.get("enum").and_then(Value::as_array).into_iter().flatten();
    let mut types = Vec::new();
    let fixed = keywords.get("const").filter(|value| !value.is_string());
    for name in listed.chain(fixed).map(type_of) {
        if !types.contains(&name) {
            types.push(name);
        }
    }
    match types[..] {
        [] => None,
        [only] => keywords.insert("type".into(), only.into()),
        _ => keywords.insert("type".into(), types.into()),
    };
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
