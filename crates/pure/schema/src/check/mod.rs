//! Checks a value against a repaired schema, at a cost that the schema cannot choose.

mod bounds;
mod categories;
mod cost;
mod pattern;
mod slips;
mod validator;

use std::collections::HashMap;

use serde_json::Value;
use tabmux_protocol::{Shape, text::clip};

use self::{
    cost::Work,
    pattern::Pattern,
    validator::{Fault, Kind, Validator},
};
use crate::{
    json::Object,
    repair::{
        keys::Renames,
        loosen::{loosen, remove},
    },
};

const MOST_PATTERNS: usize = 64;
const MOST_ERRORS: usize = 5;
const ERROR_BYTES: usize = 400;
/// A value of up to this size has all its faults named, not just the first.
const SMALL_VALUE_BYTES: usize = 4096;

/// Finding every fault of a value with more parts would cost too much.
const MOST_MENDED_VALUES: usize = 5_000;

pub struct Check {
    schema: Value,
    patterns: HashMap<String, Pattern>,
}

impl Check {
    /// Leaves to the page whatever cannot be checked in linear time, such as a look-ahead.
    pub fn new(mut schema: Value) -> Self {
        let (mut patterns, mut count) = (HashMap::new(), 0);
        let mut compiles = |source: &str| {
            count += 1;
            let compiled = (count <= MOST_PATTERNS).then(|| pattern::compile(source)).flatten();
            compiled.map(|regex| patterns.insert(source.to_owned(), regex)).is_some()
        };
        loosen(&mut schema, |keywords| {
            remove(keywords, &["unevaluatedItems", "unevaluatedProperties"])
                | remove_slow_patterns(keywords, &mut compiles)
        });
        Self { schema, patterns }
    }

    /// Says which fields are wrong. `bytes` is the value's size.
    pub fn run(&self, value: &Value, bytes: usize, renames: &Renames) -> Result<(), String> {
        self.run_with(&self.schema, value, bytes, renames)
    }

    /// For a value whose arrays are cut short, so that nothing may be demanded of their length.
    pub fn run_on_sample(&self, sample: &Value) -> Result<(), String> {
        let mut schema = self.schema.clone();
        loosen(&mut schema, |keywords| {
            keywords.contains_key("maxItems") | remove(keywords, &["minItems", "contains"])
        });
        self.run_with(&schema, sample, cost::MOST_PAID_BYTES, &Renames::default())
    }

    /// Mends the [`slips`] of a value that has failed, and says whether there were any.
    pub fn mend(&self, value: &mut Value, text: &str) -> bool {
        if Shape::of(text.as_bytes()).values > MOST_MENDED_VALUES
            || !cost::is_affordable(&self.schema, value, text.len(), Work::Explain)
        {
            return false;
        }
        let validator = Validator { root: &self.schema, patterns: &self.patterns };
        let faults = validator.faults(value, usize::MAX);
        let mends: Vec<_> = faults.iter().filter_map(slips::mends).flatten().collect();
        mends.into_iter().fold(false, |changed, mend| mend.apply(value) | changed)
    }

    pub fn is_affordable(&self, value: &Value, bytes: usize) -> bool {
        cost::is_affordable(&self.schema, value, bytes, Work::Decide)
    }

    fn run_with(
        &self,
        schema: &Value,
        value: &Value,
        bytes: usize,
        renames: &Renames,
    ) -> Result<(), String> {
        let cheaper = (!cost::is_affordable(schema, value, bytes, Work::Decide))
            .then(|| cost::without_costly_keywords(schema.clone(), value, bytes));
        let root = cheaper.as_ref().unwrap_or(schema);
        let validator = Validator { root, patterns: &self.patterns };
        if validator.is_valid(value) {
            return Ok(());
        }
        if !cost::is_affordable(root, value, bytes, Work::Explain) {
            return Err("it does not match the schema".into());
        }
        let most = if bytes <= SMALL_VALUE_BYTES { MOST_ERRORS } else { 1 };
        let faults = validator.faults(value, most);
        Err(Vec::from_iter(faults.iter().map(|fault| describe(fault, renames))).join("; "))
    }
}

fn remove_slow_patterns(keywords: &mut Object, compiles: &mut impl FnMut(&str) -> bool) -> bool {
    let pattern = keywords.get("pattern").and_then(Value::as_str);
    let is_value_slow = pattern.is_some_and(|pattern| !compiles(pattern));
    let by_key = keywords.get("patternProperties").and_then(Value::as_object);
    let is_key_slow = by_key.is_some_and(|map| !map.keys().all(|pattern| compiles(pattern)));
    (is_value_slow && remove(keywords, &["pattern"]))
        | (is_key_slow && remove(keywords, &["patternProperties", "additionalProperties"]))
}

/// Names the field as the caller knows it, and never repeats its value, which may be huge.
fn describe(fault: &Fault, renames: &Renames) -> String {
    let field = |last: Option<&str>| {
        let steps = fault.path.iter().map(String::as_str).chain(last);
        let path: Vec<_> = steps.map(|step| renames.listed(step)).collect();
        if path.is_empty() { "the value".into() } else { format!("\"{}\"", path.join(".")) }
    };
    let said = match &fault.kind {
        Kind::Missing(name) => format!("{} is required", field(Some(name))),
        Kind::NoAlternative(branches) => {
            let firsts = branches.iter().filter_map(|branch| branch.first()).take(MOST_ERRORS);
            let firsts: Vec<_> = firsts.map(|fault| describe(fault, renames)).collect();
            format!("no alternative fits ({})", firsts.join(", or "))
        }
        Kind::Other(complaint) => format!("{} {complaint}", field(None)),
    };
    clip(&said, ERROR_BYTES)
}
