//! Counts the steps that a check could take, before it takes them.
//!
//! A check that is stopped halfway says nothing, and a small schema can ask for a vast amount of work:
//! unions within unions, or a thousand alternatives for each of a million items. This walk takes
//! every path that the validator might, and gives up as soon as the allowance is spent.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::pattern;
use crate::{json::Object, repair::loosen::loosen, tree};

const BASE_STEPS: usize = 200_000;
const STEPS_PER_BYTE: usize = 1;
/// A larger value buys no more time, since all other calls wait.
pub const MOST_PAID_BYTES: usize = 1024 * 1024;
/// The validator recurses once for each schema that it enters.
const DEPTH: usize = 200;
const BYTES_COPIED_PER_STEP: usize = 64;
const STEPS_PER_MATCHED_BYTE: usize = 4;
/// For all patterns of a check: the bytes that each reads, times its places.
const MATCHING_STATES: usize = 1_500_000;
/// Past either of these, the search for costly keywords ends, and all that could be are skipped.
const MOST_SKIPPED: usize = 64;
const MOST_WALKS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Decide,
    /// Costs more, since each failed alternative is walked again for its faults.
    Explain,
}

pub fn is_affordable(root: &Value, value: &Value, bytes: usize, work: Work) -> bool {
    Meter::new(root, bytes, work).apply(root, value, Place::default()).is_some()
}

/// Takes out the keyword that costs most for this value, again and again, until the rest is cheap.
pub fn without_costly_keywords(mut schema: Value, value: &Value, bytes: usize) -> Value {
    let mut meter = Meter::new(&schema, bytes, Work::Decide);
    let allowance = meter.steps;
    let mut steps_taken = 0;
    let mut is_cheap = false;
    while !is_cheap && meter.skipped.len() < MOST_SKIPPED && steps_taken < MOST_WALKS * allowance {
        (meter.steps, meter.states) = (allowance, MATCHING_STATES);
        meter.bill = Some(HashMap::new());
        is_cheap = meter.apply(&schema, value, Place::default()).is_some();
        steps_taken += allowance - meter.steps;
        match meter.bill.iter().flatten().max_by_key(|(_, steps)| **steps) {
            Some((dearest, _)) if !is_cheap => meter.skipped.insert(*dearest),
            _ => break,
        };
    }
    let skipped = meter.skipped;
    // Marked first, since removing one keyword moves the others.
    let mark = Value::from("\0");
    tree::edit(&mut schema, &mut |keywords| {
        for (keyword, held) in keywords {
            let is_suspect = keyword == "$ref" || can_be_costly(keyword);
            if skipped.contains(&Site::from(&*held)) || (!is_cheap && is_suspect) {
                held.clone_from(&mark);
            }
        }
    });
    loosen(&mut schema, |keywords| {
        let count = keywords.len();
        if keywords.get("patternProperties") == Some(&mark) {
            keywords.shift_remove("additionalProperties");
        }
        keywords.retain(|_, held| *held != mark);
        keywords.len() < count
    });
    schema
}

fn can_be_costly(keyword: &str) -> bool {
    is_leaf(keyword) || tree::applies_in_place(keyword) || matches!(keyword, "items" | "contains")
}

fn is_leaf(keyword: &str) -> bool {
    matches!(keyword, "pattern" | "patternProperties" | "enum" | "const" | "uniqueItems")
}

/// One keyword of one schema, by where its value lies.
type Site = *const Value;

/// Each method gives `None` once the allowance is spent.
struct Meter<'a> {
    root: &'a Value,
    work: Work,
    steps: usize,
    states: usize,
    skipped: HashSet<Site>,
    /// The steps that each keyword has caused, if that is wanted.
    bill: Option<HashMap<Site, usize>>,
    payer: Option<Site>,
    /// Whether `payer` combines schemas. Its cost multiplies inside it, so it pays for all but leaves.
    payer_combines: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    in_union: bool,
}

impl<'a> Meter<'a> {
    fn new(root: &'a Value, bytes: usize, work: Work) -> Self {
        let steps = BASE_STEPS + STEPS_PER_BYTE * bytes.min(MOST_PAID_BYTES);
        Self {
            root,
            work,
            steps,
            states: MATCHING_STATES,
            skipped: HashSet::new(),
            bill: None,
            payer: None,
            payer_combines: false,
        }
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        if let (Some(bill), Some(payer)) = (&mut self.bill, self.payer) {
            *bill.entry(payer).or_default() += steps;
        }
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    fn match_pattern(&mut self, pattern: &str, text: &str) -> Option<()> {
        self.spend(STEPS_PER_MATCHED_BYTE * text.len() + pattern.len() / 8)?;
        match self.states.checked_sub(pattern::places(pattern).saturating_mul(text.len())) {
            Some(left) => self.states = left,
            // On this keyword's bill, so that it is the one to go.
            None => self.spend(BASE_STEPS + MOST_PAID_BYTES + 1)?,
        }
        Some(())
    }

    /// Does a keyword's work, unless it is skipped.
    fn charge(
        &mut self,
        keyword: &str,
        held: &Value,
        work: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if self.bill.is_none() || !can_be_costly(keyword) {
            return work(self);
        }
        if self.skipped.contains(&Site::from(held)) {
            return Some(());
        }
        let outer = (self.payer, self.payer_combines);
        if is_leaf(keyword) || !self.payer_combines {
            (self.payer, self.payer_combines) =
                (Some(Site::from(held)), tree::applies_in_place(keyword));
        }
        let done = work(self);
        (self.payer, self.payer_combines) = outer;
        done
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
        keywords.iter().try_for_each(|(keyword, held)| {
            self.charge(keyword, held, |meter| meter.keyword(keyword, held, value, place))
        })?;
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
            ("pattern", Value::String(text)) => self.match_pattern(held.as_str()?, text),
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
        for (keyword, schema) in
            ["items", "contains"].iter().filter_map(|name| keywords.get_key_value(*name))
        {
            self.charge(keyword, schema, |meter| {
                items.iter().try_for_each(|item| meter.apply(schema, item, place))
            })?;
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
            if let Some(map) = by_pattern {
                self.charge("patternProperties", map, |meter| {
                    map.as_object().into_iter().flatten().try_for_each(|(pattern, schema)| {
                        meter.match_pattern(pattern, key)?;
                        meter.apply(schema, field, place)
                    })
                })?;
            }
            if let Some(schema) = names {
                self.apply(schema, &key.as_str().into(), place)?;
            }
        }
        Some(())
    }
}
