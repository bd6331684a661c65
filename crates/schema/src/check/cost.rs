//! Counts the steps that a check could take, before it takes them.
//!
//! A validator cannot be stopped halfway, and a small schema can ask for a vast amount of work:
//! unions within unions, or a thousand alternatives for each of a million items. This walk takes
//! every path that the validator might, and gives up as soon as the allowance is spent.

use serde_json::Value;

use crate::{json::Object, tree};

const BASE_STEPS: usize = 200_000;
const STEPS_PER_BYTE: usize = 1;
/// The validator recurses once for each schema that it enters.
const DEPTH: usize = 200;
const BYTES_COPIED_PER_STEP: usize = 64;
const STEPS_PER_MATCHED_BYTE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Decide,
    /// Costs more, since the error of each failed alternative holds a copy of its value.
    Explain,
}

pub fn is_affordable(root: &Value, value: &Value, bytes: usize, work: Work) -> bool {
    let mut meter = Meter { root, work, steps: BASE_STEPS + STEPS_PER_BYTE * bytes };
    meter.apply(root, value, Place { depth: 0, in_union: false }).is_some()
}

/// Each method gives `None` once the allowance is spent.
struct Meter<'a> {
    root: &'a Value,
    work: Work,
    steps: usize,
}

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    in_union: bool,
}

impl Meter<'_> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    /// Pays for reading or copying all of a value.
    fn read(&mut self, value: &Value) -> Option<()> {
        self.spend(1 + value.as_str().map_or(0, str::len) / BYTES_COPIED_PER_STEP)?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.read(item)),
            Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
                self.spend(key.len() / BYTES_COPIED_PER_STEP)?;
                self.read(field)
            }),
            _ => Some(()),
        }
    }

    fn apply(&mut self, schema: &Value, value: &Value, place: Place) -> Option<()> {
        let place = (place.depth < DEPTH).then_some(Place { depth: place.depth + 1, ..place })?;
        self.spend(1)?;
        if self.work == Work::Explain && place.in_union {
            let required = schema["required"].as_array().map_or(0, Vec::len);
            (0..=required).try_for_each(|_| self.read(value))?;
        }
        let Some(keywords) = schema.as_object() else { return Some(()) };
        self.spend(keywords.len() / 4)?;
        keywords
            .iter()
            .try_for_each(|(keyword, held)| self.keyword(keyword, held, value, place))?;
        match value {
            Value::Array(items) => self.items(keywords, items, place),
            Value::Object(fields) => self.fields(keywords, fields, place),
            _ => Some(()),
        }
    }

    fn keyword(&mut self, keyword: &str, held: &Value, value: &Value, place: Place) -> Option<()> {
        match (keyword, value) {
            ("$ref", _) => {
                let reference = held.as_str()?;
                self.spend(reference.len() / 8)?;
                self.apply(tree::resolve(self.root, reference)?, value, place)
            }
            ("enum" | "const", _) | ("required" | "dependentRequired", Value::Object(_)) => {
                self.read(held)
            }
            ("uniqueItems", Value::Array(_)) | ("minLength" | "maxLength", Value::String(_)) => {
                self.read(value)
            }
            ("pattern", Value::String(text)) => self.spend(STEPS_PER_MATCHED_BYTE * text.len()),
            _ if tree::applies_in_place(keyword) => {
                let in_union = place.in_union || matches!(keyword, "anyOf" | "oneOf");
                let place = Place { in_union, ..place };
                tree::held(keyword, held).try_for_each(|child| self.apply(child, value, place))
            }
            _ => Some(()),
        }
    }

    fn items(&mut self, keywords: &Object, items: &[Value], place: Place) -> Option<()> {
        let first = keywords.get("prefixItems").and_then(Value::as_array).into_iter().flatten();
        first.zip(items).try_for_each(|(schema, item)| self.apply(schema, item, place))?;
        for schema in ["items", "contains"].into_iter().filter_map(|name| keywords.get(name)) {
            items.iter().try_for_each(|item| self.apply(schema, item, place))?;
        }
        Some(())
    }

    fn fields(&mut self, keywords: &Object, fields: &Object, place: Place) -> Option<()> {
        let [declared, by_pattern, others, names] =
            ["properties", "patternProperties", "additionalProperties", "propertyNames"]
                .map(|name| keywords.get(name));
        for (key, field) in fields {
            self.spend(1 + key.len() / BYTES_COPIED_PER_STEP)?;
            if let Some(schema) = declared.and_then(|declared| declared.get(key)).or(others) {
                self.apply(schema, field, place)?;
            }
            for schema in
                by_pattern.into_iter().flat_map(|map| tree::held("patternProperties", map))
            {
                self.spend(STEPS_PER_MATCHED_BYTE * key.len())?;
                self.apply(schema, field, place)?;
            }
            if let Some(schema) = names {
                self.apply(schema, &key.as_str().into(), place)?;
            }
        }
        Some(())
    }
}
