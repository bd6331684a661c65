//! Checks a value against a repaired schema, at a cost that the schema cannot choose.

mod cost;
mod pattern;
mod slips;

use jsonschema::{
    Draft, PatternCache, PatternOptions, ValidationError, ValidationOptions, Validator,
    error::ValidationErrorKind,
};
use serde_json::{Value, json};
use tabmux_protocol::Shape;

use self::cost::Work;
use crate::{
    json::{Object, clip},
    repair::{
        keys::Renames,
        loosen::{loosen, remove},
    },
};

const MOST_PATTERNS: usize = 64;
const COMPILED_PATTERN_BYTES: usize = 128 * 1024;
const MOST_ERRORS: usize = 5;
const ERROR_BYTES: usize = 400;
/// A value of up to this size has all its faults named, not just the first.
const SMALL_VALUE_BYTES: usize = 4096;

/// Finding every fault of a value with more parts would cost too much.
const MOST_MENDED_VALUES: usize = 5_000;

pub struct Check {
    schema: Value,
    validator: Option<Validator>,
}

impl Check {
    /// Leaves to the page whatever cannot be checked in linear time, such as a look-ahead.
    pub fn new(mut schema: Value) -> Self {
        let options = options();
        let mut patterns = 0;
        let mut compiles = |pattern: &str| {
            patterns += 1;
            patterns <= MOST_PATTERNS && options.build(&json!({ "pattern": pattern })).is_ok()
        };
        loosen(&mut schema, |keywords| {
            remove(keywords, &["$schema", "$anchor"]);
            remove(keywords, &["unevaluatedItems", "unevaluatedProperties"])
                | remove_slow_patterns(keywords, &mut compiles)
        });
        Self { validator: options.build(&schema).ok(), schema }
    }

    /// Says which fields are wrong. `bytes` is the value's size.
    pub fn run(&self, value: &Value, bytes: usize, renames: &Renames) -> Result<(), String> {
        if self.is_affordable(value, bytes) {
            return self.apply(value, bytes, renames);
        }
        let schema = cost::without_costly_keywords(self.schema.clone(), value, bytes);
        Self { validator: options().build(&schema).ok(), schema }.apply(value, bytes, renames)
    }

    /// For a value whose arrays are cut short, so that nothing may be demanded of their length.
    pub fn run_on_sample(&self, sample: &Value) -> Result<(), String> {
        let mut schema = self.schema.clone();
        loosen(&mut schema, |keywords| {
            keywords.contains_key("maxItems") | remove(keywords, &["minItems", "contains"])
        });
        let check = Self { validator: options().build(&schema).ok(), schema };
        check.run(sample, cost::MOST_PAID_BYTES, &Renames::default())
    }

    /// Mends the [`slips`] of a value that has failed, and says whether there were any.
    pub fn mend(&self, value: &mut Value, text: &str) -> bool {
        let is_affordable = Shape::of(text.as_bytes()).values <= MOST_MENDED_VALUES
            && cost::is_affordable(&self.schema, value, text.len(), Work::Explain);
        let Some(validator) = self.validator.as_ref().filter(|_| is_affordable) else {
            return false;
        };
        let errors = validator.iter_errors(value);
        let mends: Vec<_> = errors.filter_map(|error| slips::mends(&error)).flatten().collect();
        mends.into_iter().fold(false, |changed, mend| mend.apply(value) | changed)
    }

    pub fn is_affordable(&self, value: &Value, bytes: usize) -> bool {
        cost::is_affordable(&self.schema, value, bytes, Work::Decide)
    }

    fn apply(&self, value: &Value, bytes: usize, renames: &Renames) -> Result<(), String> {
        let Some(validator) = self.validator.as_ref().filter(|it| !it.is_valid(value)) else {
            return Ok(());
        };
        if !cost::is_affordable(&self.schema, value, bytes, Work::Explain) {
            return Err("it does not match the schema".into());
        }
        let errors: Vec<_> = if bytes <= SMALL_VALUE_BYTES {
            validator.iter_errors(value).take(MOST_ERRORS).collect()
        } else {
            validator.validate(value).err().into_iter().collect()
        };
        let faults: Vec<_> = errors.iter().map(|error| describe(error, renames)).collect();
        Err(faults.join("; "))
    }
}

fn options() -> ValidationOptions<'static> {
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(false)
        .with_pattern_options(PatternOptions::regex().size_limit(COMPILED_PATTERN_BYTES))
        .with_pattern_cache(PatternCache::new())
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
fn describe(error: &ValidationError<'_>, renames: &Renames) -> String {
    let steps = error.instance_path().segments().map(|step| step.to_string());
    let mut path: Vec<String> = steps.map(|step| renames.listed(&step).to_owned()).collect();
    let fault = match error.kind() {
        ValidationErrorKind::Required { property } => {
            path.push(renames.listed(property.as_str().unwrap_or_default()).to_owned());
            format!("\"{}\" is required", path.join("."))
        }
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            let first_faults = context.iter().filter_map(|branch| branch.first()).take(MOST_ERRORS);
            let faults: Vec<_> = first_faults.map(|fault| describe(fault, renames)).collect();
            format!("no alternative fits ({})", faults.join(", or "))
        }
        ValidationErrorKind::Enum { options } => {
            format!("{} is not one of {options}", field(&path))
        }
        ValidationErrorKind::Constant { expected_value } => {
            format!("{} must be {expected_value}", field(&path))
        }
        ValidationErrorKind::PropertyNames { error } => {
            format!("in {}, the key {error}", field(&path))
        }
        _ => {
            let field = field(&path);
            let fault = error.masked_with(field.as_str()).to_string();
            if path.is_empty() || fault.contains(&field) {
                fault
            } else {
                format!("{field}: {fault}")
            }
        }
    };
    clip(&fault, ERROR_BYTES)
}

fn field(path: &[String]) -> String {
    if path.is_empty() { "the value".into() } else { format!("\"{}\"", path.join(".")) }
}
