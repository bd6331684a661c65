//! The keywords that judge a value by themselves, with no schema inside.

use std::{borrow::Cow, cmp::Ordering, collections::HashSet};

use serde_json::{Number, Value};

pub fn is_broken(keyword: &str, held: &Value, value: &Value) -> bool {
    let (is_least, is_most) = (keyword.starts_with("min"), keyword.starts_with("max"));
    let passes = |count: usize| {
        let (count, bound) = (count as f64, held.as_f64());
        bound.is_some_and(|bound| (is_least && count < bound) || (is_most && count > bound))
    };
    let order = || compare(value.as_number()?, held.as_number()?);
    match (keyword, value) {
        ("type", _) => match held {
            Value::Array(names) => !names.iter().any(|name| has_type(value, name)),
            name => !has_type(value, name),
        },
        ("const", _) => canonical(held) != canonical(value),
        ("enum", _) => {
            let value = canonical(value);
            held.as_array().is_some_and(|all| all.iter().all(|it| canonical(it) != value))
        }
        ("minimum", _) => order().is_some_and(Ordering::is_lt),
        ("maximum", _) => order().is_some_and(Ordering::is_gt),
        ("exclusiveMinimum", _) => order().is_some_and(Ordering::is_le),
        ("exclusiveMaximum", _) => order().is_some_and(Ordering::is_ge),
        ("multipleOf", Value::Number(number)) => {
            held.as_number().is_some_and(|factor| !is_multiple(number, factor))
        }
        ("minLength" | "maxLength", Value::String(text)) => passes(text.chars().count()),
        ("minItems" | "maxItems", Value::Array(items)) => passes(items.len()),
        ("minProperties" | "maxProperties", Value::Object(fields)) => passes(fields.len()),
        ("uniqueItems", Value::Array(items)) if held == true => {
            let mut seen = HashSet::new();
            !items.iter().all(|item| seen.insert(canonical(item)))
        }
        _ => false,
    }
}

/// What is said of a value that breaks the keyword.
pub fn complaint(keyword: &str, held: &Value) -> String {
    let (start, unit) = match keyword {
        "type" => ("is not of type", ""),
        "const" => ("must be", ""),
        "enum" => ("is not one of", ""),
        "minimum" => ("is less than the minimum of", ""),
        "maximum" => ("is greater than the maximum of", ""),
        "exclusiveMinimum" => ("must be greater than", ""),
        "exclusiveMaximum" => ("must be less than", ""),
        "multipleOf" => ("is not a multiple of", ""),
        "minLength" => ("is shorter than", " character(s)"),
        "maxLength" => ("is longer than", " character(s)"),
        "minItems" => ("has fewer than", " item(s)"),
        "maxItems" => ("has more than", " item(s)"),
        "minProperties" => ("has fewer than", " key(s)"),
        "maxProperties" => ("has more than", " key(s)"),
        _ => return "has the same item twice".into(),
    };
    format!("{start} {held}{unit}")
}

fn has_type(value: &Value, name: &Value) -> bool {
    name == match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if name == "integer" => {
            return number.as_f64().is_some_and(|number| number.fract() == 0.0);
        }
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn compare(first: &Number, second: &Number) -> Option<Ordering> {
    match (first.as_i128(), second.as_i128()) {
        (Some(first), Some(second)) => Some(first.cmp(&second)),
        _ => first.as_f64()?.partial_cmp(&second.as_f64()?),
    }
}

fn is_multiple(number: &Number, factor: &Number) -> bool {
    if let (Some(number), Some(factor)) = (number.as_i128(), factor.as_i128()) {
        return number.checked_rem(factor).is_none_or(|rest| rest == 0);
    }
    // In binary, 0.3 is only nearly three times 0.1.
    let times = number.as_f64().unwrap_or(0.0) / factor.as_f64().unwrap_or(1.0);
    !times.is_finite() || (times - times.round()).abs() <= times.abs() * 4.0 * f64::EPSILON
}

/// With `1.0` as `1`, since JSON has one kind of number.
fn canonical(value: &Value) -> Cow<'_, Value> {
    let own = |value| canonical(value).into_owned();
    Cow::Owned(match value {
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(whole) if whole.fract() == 0.0 => {
                Number::from_i128(whole as i128).map_or_else(|| value.clone(), Value::Number)
            }
            _ => return Cow::Borrowed(value),
        },
        Value::Array(items) => items.iter().map(own).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), own(it))).collect(),
        _ => return Cow::Borrowed(value),
    })
}
