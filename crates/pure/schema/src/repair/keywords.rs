//! Removes each keyword whose value JSON Schema does not allow.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::dialect::{self, TYPES};
use crate::{
    json::is_deeper_than,
    lint::{Lint, Lints},
    tree::{self, Holds},
};

/// Schemas within schemas. With `DATA_DEPTH`, a whole tool list stays within the 128 levels of
/// JSON that clients read.
const SCHEMA_DEPTH: usize = 32;
/// JSON within a `default`, an `enum` or an unknown keyword.
const DATA_DEPTH: usize = 32;
const PATTERN_BYTES: usize = 4096;

const DIALECTS: [&str; 3] = [
    "https://json-schema.org/draft/2020-12/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema",
];

pub fn repair(schema: &mut Value, lints: &mut Lints) {
    let mut repair = Repair { upgraded: false };
    repair.schema(schema, 0, lints);
    if let (true, Some(keywords)) = (repair.upgraded, schema.as_object_mut()) {
        keywords.shift_remove("$schema");
    }
}

struct Repair {
    /// Whether an older dialect's keyword was rewritten, so that `$schema` no longer holds.
    upgraded: bool,
}

impl Repair {
    fn schema(&mut self, schema: &mut Value, depth: usize, lints: &mut Lints) {
        if depth > SCHEMA_DEPTH {
            lints.add(Lint::TooComplex);
            *schema = json!({});
        }
        if let Some(name) = schema.as_str().and_then(dialect::type_named) {
            lints.add(Lint::Misspelt(&schema.to_string(), &format!("{{ type: \"{name}\" }}")));
            *schema = json!({ "type": name });
        }
        match schema {
            Value::Object(keywords) => {
                self.upgraded |= dialect::upgrade(keywords, lints);
                keywords.retain(|keyword, value| self.keyword(keyword, value, depth, lints));
            }
            Value::Bool(_) => {}
            _ => {
                lints.add(Lint::NotASchema("it is not an object"));
                *schema = json!({});
            }
        }
    }

    /// Repairs what the keyword holds, and says whether to keep it.
    fn keyword(
        &mut self,
        keyword: &str,
        value: &mut Value,
        depth: usize,
        lints: &mut Lints,
    ) -> bool {
        let holds = tree::holds(keyword);
        let refusal = if is_unsupported(keyword, value, depth) {
            Lint::UnsupportedKeyword(keyword)
        } else if !is_valid(keyword, value) {
            Lint::InvalidKeyword(keyword, value)
        } else if holds.is_none() && is_deeper_than(value, DATA_DEPTH) {
            Lint::TooComplex
        } else {
            if let Some(holds) = holds {
                lints.within(keyword, |lints| self.held(holds, value, depth + 1, lints));
            }
            return true;
        };
        lints.add(refusal);
        false
    }

    fn held(&mut self, holds: Holds, value: &mut Value, depth: usize, lints: &mut Lints) {
        match (holds, value) {
            (Holds::List, Value::Array(list)) => {
                for (index, child) in list.iter_mut().enumerate() {
                    lints.within(&index.to_string(), |lints| self.schema(child, depth, lints));
                }
            }
            (Holds::Map, Value::Object(map)) => {
                for (key, child) in map {
                    lints.within(key, |lints| self.schema(child, depth, lints));
                    // The official client takes only objects as properties.
                    if let Value::Bool(allowed) = *child {
                        *child = if allowed { json!({}) } else { json!({ "not": {} }) };
                    }
                }
            }
            (_, child) => self.schema(child, depth, lints),
        }
    }
}

fn is_unsupported(keyword: &str, value: &Value, depth: usize) -> bool {
    match keyword {
        // It would have a client copy an argument into an HTTP header.
        "x-mcp-header" => true,
        "id" | "$async" | "$vocabulary" | "$dynamicRef" | "$dynamicAnchor" | "$recursiveRef"
        | "$recursiveAnchor" => true,
        "$schema" => {
            let dialect = value.as_str().unwrap_or_default().trim_end_matches('#');
            depth > 0 || !DIALECTS.contains(&dialect)
        }
        "pattern" => value.as_str().is_some_and(|pattern| pattern.len() > PATTERN_BYTES),
        // A list that is filled from the page's data may be empty for now.
        "enum" => value.as_array().is_some_and(Vec::is_empty),
        _ => false,
    }
}

fn is_valid(keyword: &str, value: &Value) -> bool {
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    let is_filled_list = || value.as_array().is_some_and(|list| !list.is_empty());
    match keyword {
        "type" => is_type(value) || (is_filled_list() && is_set_of(value, is_type)),
        "required" => is_set_of(value, Value::is_string),
        "dependentRequired" => value
            .as_object()
            .is_some_and(|map| map.values().all(|names| is_set_of(names, Value::is_string))),
        "pattern" => value.as_str().is_some_and(is_pattern),
        "patternProperties" => {
            value.as_object().is_some_and(|map| map.keys().all(|key| is_pattern(key)))
        }
        "$anchor" => value.as_str().is_some_and(is_anchor),
        "$id" | "$ref" | "$comment" | "title" | "description" | "format" | "contentEncoding"
        | "contentMediaType" => value.is_string(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|factor| factor > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minContains" | "maxContains"
        | "minProperties" | "maxProperties" => {
            value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0)
        }
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "enum" | "examples" => value.is_array(),
        // Any of these that made sense has been rewritten by now.
        "dependencies" => false,
        _ => match tree::holds(keyword) {
            Some(Holds::List) => is_filled_list(),
            Some(Holds::Map) => value.is_object(),
            Some(Holds::One) | None => true,
        },
    }
}

fn is_set_of(value: &Value, is_member: impl Fn(&Value) -> bool) -> bool {
    let mut seen = HashSet::new();
    value
        .as_array()
        .is_some_and(|list| list.iter().all(|item| is_member(item) && seen.insert(item)))
}

fn is_pattern(pattern: &str) -> bool {
    pattern.len() <= PATTERN_BYTES && jsonschema_regex::is_valid_ecma_regex(pattern)
}

fn is_anchor(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}
