//! Renames the property keys that model APIs refuse, and gives a page its own back.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::references;
use crate::{
    json::Object,
    lint::{Lint, Lints},
    tree,
};

const KEY_LENGTH: usize = 64;
/// Leaves room for the number that tells two alike keys apart.
const STEM_LENGTH: usize = KEY_LENGTH - 8;

/// A key has one listed name throughout a schema, and no other key there has that name.
#[derive(Default)]
pub struct Renames {
    listed_by_own: HashMap<String, String>,
    own_by_listed: HashMap<String, String>,
}

impl Renames {
    pub fn of(schema: &Value, lints: &mut Lints) -> Self {
        let mut keys = Vec::new();
        tree::visit(schema, &mut |keywords| {
            let properties = keywords.get("properties").and_then(Value::as_object);
            keys.extend(properties.into_iter().flat_map(Object::keys).map(String::as_str));
        });
        let mut renames = Self::default();
        if keys.iter().all(|key| is_accepted(key)) {
            return renames;
        }
        let taken: HashSet<&str> = keys.iter().copied().collect();
        let mut counts = HashMap::<String, usize>::new();
        for own in keys.into_iter().filter(|key| !is_accepted(key)) {
            let stem = stem(own);
            let count = counts.entry(stem.clone()).or_default();
            while !renames.listed_by_own.contains_key(own) {
                *count += 1;
                let listed = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
                if !taken.contains(&*listed) && !renames.own_by_listed.contains_key(&listed) {
                    lints.add(Lint::PropertyKey(own, &listed));
                    renames.own_by_listed.insert(listed.clone(), own.into());
                    renames.listed_by_own.insert(own.into(), listed);
                }
            }
        }
        renames
    }

    pub fn is_empty(&self) -> bool {
        self.listed_by_own.is_empty()
    }

    pub fn listed<'a>(&'a self, own: &'a str) -> &'a str {
        self.listed_by_own.get(own).map_or(own, String::as_str)
    }

    pub fn apply(&self, schema: &mut Value) {
        if !self.is_empty() {
            tree::edit(schema, &mut |keywords| {
                keywords.iter_mut().for_each(|(keyword, value)| self.apply_to(keyword, value));
            });
            references::remove_dangling(schema);
        }
    }

    fn apply_to(&self, keyword: &str, value: &mut Value) {
        match (keyword, value) {
            ("properties" | "dependentSchemas" | "dependentRequired", Value::Object(map)) => {
                for (own, mut held) in std::mem::take(map) {
                    self.apply_to("required", &mut held);
                    let listed = self.listed(&own);
                    // The page's key may be all that says what the field is for.
                    if let (true, Some(property)) = (listed != own, held.as_object_mut()) {
                        property.entry("title").or_insert(own.as_str().into());
                    }
                    map.insert(listed.into(), held);
                }
            }
            ("required", Value::Array(names)) => {
                let mut seen = HashSet::new();
                let listed = names.iter().filter_map(Value::as_str).map(|own| self.listed(own));
                *names = listed.filter(|name| seen.insert(*name)).map(Value::from).collect();
            }
            ("$ref", Value::String(reference)) => {
                let mut steps = tree::steps(reference).unwrap_or_default();
                for index in 1..steps.len() {
                    if steps[index - 1] == "properties" {
                        steps[index] = self.listed(&steps[index]).to_owned();
                    }
                }
                *reference = references::pointer(&steps);
            }
            _ => {}
        }
    }

    /// Undoes the renaming in arguments, but only where the page's schema has the renamed key:
    /// the keys of a free-form object stay as they are.
    pub fn restore(&self, root: &Value, arguments: &mut Value) {
        self.restore_within(root, vec![root], arguments);
    }

    fn restore_within(&self, root: &Value, schemas: Vec<&Value>, value: &mut Value) {
        match value {
            Value::Array(items) if !schemas.is_empty() => {
                let schemas = tree::with_all_in_place(root, schemas);
                for (index, item) in items.iter_mut().enumerate() {
                    let inner = schemas.iter().filter_map(|schema| {
                        schema["prefixItems"].get(index).or(schema.get("items"))
                    });
                    self.restore_within(root, inner.collect(), item);
                }
            }
            Value::Object(fields) if !schemas.is_empty() => {
                let schemas = tree::with_all_in_place(root, schemas);
                let is_declared = |own: &&String| {
                    schemas.iter().any(|schema| schema["properties"].get(own.as_str()).is_some())
                };
                for (key, mut field) in std::mem::take(fields) {
                    let key =
                        self.own_by_listed.get(&key).filter(is_declared).cloned().unwrap_or(key);
                    let inner = schemas.iter().filter_map(|schema| {
                        schema["properties"].get(&key).or(schema.get("additionalProperties"))
                    });
                    self.restore_within(root, inner.collect(), &mut field);
                    fields.insert(key, field);
                }
            }
            _ => {}
        }
    }
}

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

fn is_accepted(key: &str) -> bool {
    (1..=KEY_LENGTH).contains(&key.len()) && key.chars().all(is_key_character)
}

fn stem(key: &str) -> String {
    let words = key.split(|character| !is_key_character(character)).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("_");
    stem.truncate(STEM_LENGTH);
    if stem.is_empty() { "field".into() } else { stem }
}
