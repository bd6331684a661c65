//! One part of a listed schema, taken by itself.

use serde_json::{Value, json};

use crate::{check::Check, repair::keys::Renames, tree};

const MOST_PARTS: usize = 256;

/// Tells whether a value fits the part.
pub struct Fit(Check);

impl Fit {
    pub fn new(root: &Value, part: &Value) -> Self {
        let mut schema =
            json!({ "allOf": [if part.is_null() { &Value::Bool(true) } else { part }] });
        // References lead into the whole, which gets a place where it applies to nothing.
        if part.to_string().contains("\"$ref\"") {
            schema["$defs"] = json!({ "whole": root });
            tree::edit(&mut schema, &mut |keywords| {
                if let Some(inner) = tree::reference(keywords).and_then(|it| it.strip_prefix('#')) {
                    keywords["$ref"] = format!("#/$defs/whole{inner}").into();
                }
            });
        }
        Self(Check::new(schema))
    }

    pub fn holds(&self, value: &Value) -> bool {
        self.0.run(value, value.to_string().len(), &Renames::default()).is_ok()
    }
}

/// The part, with what its `$ref` and `allOf` say written into it.
pub fn flat(root: &Value, part: &Value) -> Value {
    let (mut whole, mut pending) = (json!({}), vec![part]);
    for _ in 0..MOST_PARTS {
        let Some(next) = pending.pop() else { break };
        pending.extend(next["$ref"].as_str().and_then(|name| tree::resolve(root, name)));
        pending.extend(next["allOf"].as_array().into_iter().flatten());
        whole = merged(whole, next);
    }
    if let Some(keywords) = whole.as_object_mut() {
        keywords.retain(|keyword, _| !["$ref", "allOf", "$defs"].contains(&&**keyword));
    }
    whole
}

/// Where both have a keyword, the second's counts, but properties and required names add up.
pub fn merged(mut first: Value, second: &Value) -> Value {
    if first == false || *second == false {
        return false.into();
    }
    for (keyword, value) in second.as_object().into_iter().flatten() {
        match (&**keyword, &mut first[keyword], value) {
            ("required", Value::Array(names), Value::Array(more)) => names.extend(more.clone()),
            ("properties", Value::Object(known), Value::Object(more)) => {
                for (name, property) in more {
                    let both = known.get(name).map(|known| json!({ "allOf": [known, property] }));
                    known.insert(name.clone(), both.unwrap_or_else(|| property.clone()));
                }
            }
            (_, place, _) => place.clone_from(value),
        }
    }
    first
}
