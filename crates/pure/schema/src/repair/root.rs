//! Makes the top of an input schema the plain object that model APIs demand.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::references;
use crate::{
    json::Object,
    lint::{Lint, Lints},
    tree,
};

const REFUSED: [&str; 7] = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"];

pub fn flatten(schema: &mut Value, lints: &mut Lints) {
    let refused: Vec<_> = REFUSED.into_iter().filter(|name| schema.get(name).is_some()).collect();
    if refused.is_empty() {
        if schema["type"] != "object" {
            lints.add(Lint::MissingType);
        }
    } else {
        let mut merger = Merger::new(schema);
        let required = merger.merge(schema);
        let properties = merger.into_properties();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| !REFUSED.contains(&keyword.as_str()));
        }
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema["properties"] = properties.into();
        references::remove_dangling(schema);
        refused.into_iter().for_each(|keyword| lints.add(Lint::RootKeyword(keyword)));
    }
    schema["type"] = "object".into();
    if schema.get("properties").is_none() {
        schema["properties"] = json!({});
    }
}

/// Gathers the properties of all the schemas that describe the root.
struct Merger<'a> {
    root: &'a Value,
    /// For each name, the list of its different schemas.
    variants: Object,
    seen_variants: HashSet<(&'a str, String)>,
    seen_references: HashSet<&'a str>,
}

impl<'a> Merger<'a> {
    fn new(root: &'a Value) -> Self {
        let (seen_variants, seen_references) = Default::default();
        Self { root, variants: Object::new(), seen_variants, seen_references }
    }

    /// Returns the names that `schema` requires, whichever alternative is taken.
    fn merge(&mut self, schema: &'a Value) -> Vec<String> {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if self.seen_variants.insert((name, property.to_string()))
                && let Value::Array(variants) = self.variants.entry(name).or_insert(json!([]))
            {
                variants.push(property.clone());
            }
        }
        let own = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut required: Vec<String> = own.map(str::to_owned).collect();

        let reference = schema["$ref"].as_str().filter(|name| self.seen_references.insert(name));
        let target = reference.and_then(|reference| tree::resolve(self.root, reference));
        for part in target.into_iter().chain(tree::held("allOf", &schema["allOf"])) {
            required.extend(self.merge(part));
        }
        for union in ["anyOf", "oneOf"] {
            let each = tree::held(union, &schema[union]).map(|branch| self.merge(branch));
            required.extend(each.reduce(intersection).unwrap_or_default());
        }
        let mut seen = HashSet::new();
        required.retain(|name| seen.insert(name.clone()));
        required
    }

    fn into_properties(self) -> Object {
        let either = |mut variants: Value| match variants.get(1) {
            Some(_) => json!({ "anyOf": variants }),
            None => variants[0].take(),
        };
        self.variants.into_iter().map(|(name, variants)| (name, either(variants))).collect()
    }
}

fn intersection(mut names: Vec<String>, others: Vec<String>) -> Vec<String> {
    let others: HashSet<_> = others.into_iter().collect();
    names.retain(|name| others.contains(name));
    names
}
