//! Finds the names in `required` that are not properties. They are usually misspelt.

use std::{collections::BTreeSet, ptr};

use serde_json::Value;

use crate::{
    lint::{Lint, Lints},
    tree,
};

const MOST_DEPTH: usize = 32;

pub fn lint(root: &Value, lints: &mut Lints) {
    Search { root, seen: BTreeSet::new() }.within(root, 0, lints);
}

struct Search<'a> {
    root: &'a Value,
    /// References may lead to one schema again and again.
    seen: BTreeSet<*const Value>,
}

impl<'a> Search<'a> {
    fn within(&mut self, schema: &'a Value, depth: usize, lints: &mut Lints) {
        // An alternative often requires a property that its parent describes.
        let together = tree::with_all_in_place(self.root, vec![schema]);
        let declared = || together.iter().filter_map(|it| it["properties"].as_object());
        let invites_others = together.iter().any(|it| {
            it.get("patternProperties").is_some() || it["additionalProperties"].is_object()
        });
        let is_complete = !invites_others && (depth == 0 || declared().any(|it| !it.is_empty()));
        for &part in &together {
            if depth > MOST_DEPTH || !self.seen.insert(ptr::from_ref(part)) {
                continue;
            }
            let required = part["required"].as_array().into_iter().flatten();
            for name in required.filter_map(Value::as_str).filter(|_| is_complete) {
                if !declared().any(|properties| properties.contains_key(name)) {
                    let is_forbidden = part["additionalProperties"] == false;
                    lints.add(Lint::UnknownRequired { name, is_forbidden });
                }
            }
            for (name, property) in part["properties"].as_object().into_iter().flatten() {
                lints.within("properties", |lints| {
                    lints.within(name, |lints| self.within(property, depth + 1, lints));
                });
            }
            if let Some(items) = part.get("items") {
                lints.within("items", |lints| self.within(items, depth + 1, lints));
            }
        }
    }
}
