//! Finds the arguments that a schema allows but does not name. They are usually misspelt, and the
//! tool then runs as if they had not been given.

use serde_json::Value;
use tabmux_protocol::text::clip;

use crate::{json::Object, repair::keys::Renames, tree};

const MOST_NAMED: usize = 5;
const MOST_VALUES_VISITED: usize = 2_000;
const KEY_BYTES: usize = 80;
const KNOWN_KEYS_BYTES: usize = 300;

/// What to tell the caller, if there are any. The arguments have the page's own keys.
pub fn notice(schema: &Value, arguments: &Value, renames: &Renames) -> Option<String> {
    let mut search = Search {
        root: schema,
        renames,
        visits: 0,
        path: Vec::new(),
        unknown: Vec::new(),
        known: None,
    };
    search.within(vec![schema], arguments);
    let known = match search.known?.as_str() {
        "" => "It takes no arguments.".to_owned(),
        known => format!("It has: {known}."),
    };
    let unknown = search.unknown.join(", ");
    Some(format!("The tool's schema has no {unknown}, which the tool may have ignored. {known}"))
}

struct Search<'a> {
    root: &'a Value,
    renames: &'a Renames,
    visits: usize,
    path: Vec<String>,
    unknown: Vec<String>,
    /// The keys that the schema has where the first unknown one is.
    known: Option<String>,
}

impl<'a> Search<'a> {
    fn within(&mut self, schemas: Vec<&'a Value>, value: &Value) {
        let schemas = tree::with_all_in_place(self.root, schemas);
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate().take(MOST_VALUES_VISITED) {
                    let inner = |schema: &&'a Value| {
                        schema["prefixItems"].get(index).or(schema.get("items"))
                    };
                    self.enter(&index, item, schemas.iter().filter_map(inner));
                }
            }
            Value::Object(fields) => self.fields(&schemas, fields),
            _ => {}
        }
    }

    fn enter(
        &mut self,
        step: &impl ToString,
        value: &Value,
        schemas: impl Iterator<Item = &'a Value>,
    ) {
        self.visits += 1;
        if (value.is_object() || value.is_array()) && self.visits < MOST_VALUES_VISITED {
            self.path.push(step.to_string());
            self.within(schemas.collect(), value);
            self.path.pop();
        }
    }

    fn fields(&mut self, schemas: &[&'a Value], fields: &Object) {
        let declared = || schemas.iter().filter_map(|schema| schema["properties"].as_object());
        let invites_others = schemas.iter().any(|schema| {
            let others = ["additionalProperties", "patternProperties", "unevaluatedProperties"];
            others.iter().any(|keyword| schema.get(keyword).is_some_and(|others| *others != false))
        });
        // Below the root, an empty list of properties is how a free-form object is often written.
        let is_complete =
            !invites_others && declared().any(|keys| self.path.is_empty() || !keys.is_empty());
        for (key, field) in fields.iter().take(MOST_VALUES_VISITED) {
            let is_required = |schema: &&Value| {
                schema["required"]
                    .as_array()
                    .is_some_and(|keys| keys.iter().any(|each| each == key))
            };
            if !is_complete || declared().any(|keys| keys.contains_key(key)) {
                let inner = |schema: &&'a Value| {
                    schema["properties"].get(key).or(schema.get("additionalProperties"))
                };
                self.enter(&self.renames.listed(key), field, schemas.iter().filter_map(inner));
            } else if self.unknown.len() < MOST_NAMED && !schemas.iter().any(is_required) {
                let path = self.path.iter().chain([key]).map(|step| clip(step, KEY_BYTES));
                self.unknown.push(Value::from(path.collect::<Vec<_>>().join(".")).to_string());
                let known = declared().flat_map(Object::keys).map(|key| self.renames.listed(key));
                self.known.get_or_insert_with(|| {
                    clip(&known.collect::<Vec<_>>().join(", "), KNOWN_KEYS_BYTES)
                });
            }
        }
    }
}
