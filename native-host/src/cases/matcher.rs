//! Values as `evals.json` expects them: an object may have more fields than are named, and a
//! matcher such as `{"$gt": 3}` may stand for any value.

use anyhow::{Context, Result, bail};
use fancy_regex::Regex;
use serde_json::Value;

use super::diff::Difference;

pub const TYPES: [&str; 6] = ["string", "number", "boolean", "array", "object", "null"];

pub struct Expected {
    pub written: Value,
    pub shape: Shape,
}

pub enum Shape {
    Exact,
    Fields(Vec<(String, Expected)>),
    Items(Vec<Expected>),
    /// All must hold.
    Conditions(Vec<Condition>),
}

pub enum Condition {
    Pattern(Regex),
    Contains(String),
    Bound(fn(&f64, &f64) -> bool, f64),
    Type(&'static str),
    Any,
}

impl Expected {
    pub fn read(written: &Value) -> Result<Self> {
        let shape = match written {
            Value::Object(fields)
                if !fields.is_empty() && fields.keys().all(|it| it.starts_with('$')) =>
            {
                let read = |(name, operand): (&String, &Value)| {
                    Condition::read(name, operand).with_context(|| format!("the matcher {name}"))
                };
                Shape::Conditions(fields.iter().map(read).collect::<Result<_>>()?)
            }
            Value::Object(fields) => {
                let read = |(name, field): (&String, _)| Ok((name.clone(), Self::read(field)?));
                Shape::Fields(fields.iter().map(read).collect::<Result<_>>()?)
            }
            Value::Array(items) => {
                Shape::Items(items.iter().map(Self::read).collect::<Result<_>>()?)
            }
            _ => Shape::Exact,
        };
        Ok(Self { written: written.clone(), shape })
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.written.get(name).is_some()
    }

    pub fn holds(&self, actual: &Value) -> bool {
        self.differences(actual).is_empty()
    }

    pub fn differences(&self, actual: &Value) -> Vec<Difference> {
        let mut found = Vec::new();
        self.compare(Some(actual), "", &mut found);
        found
    }

    fn compare(&self, actual: Option<&Value>, path: &str, found: &mut Vec<Difference>) {
        let below =
            |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
        match (&self.shape, actual) {
            (Shape::Fields(fields), Some(Value::Object(actual))) => {
                fields
                    .iter()
                    .for_each(|(name, it)| it.compare(actual.get(name), &below(name), found));
            }
            (Shape::Items(items), Some(Value::Array(actual))) if items.len() == actual.len() => {
                for (index, item) in items.iter().enumerate() {
                    item.compare(actual.get(index), &below(&index.to_string()), found);
                }
            }
            (Shape::Conditions(all), Some(actual)) if all.iter().all(|it| it.holds(actual)) => {}
            // A page cannot tell 3 from 3.0.
            (Shape::Exact, Some(actual))
                if *actual == self.written
                    || actual.is_number() && actual.as_f64() == self.written.as_f64() => {}
            _ => found.push(Difference {
                path: path.to_owned(),
                expected: Some(self.written.clone()),
                actual: actual.cloned(),
            }),
        }
    }
}

impl Condition {
    fn read(name: &str, operand: &Value) -> Result<Self> {
        let text = || operand.as_str().context("it takes a string");
        let bound =
            |compare| Ok(Self::Bound(compare, operand.as_f64().context("it takes a number")?));
        match name {
            "$pattern" => Ok(Self::Pattern(Regex::new(text()?)?)),
            "$contains" => Ok(Self::Contains(text()?.to_owned())),
            "$gt" => bound(f64::gt),
            "$gte" => bound(f64::ge),
            "$lt" => bound(f64::lt),
            "$lte" => bound(f64::le),
            "$type" => {
                let known = TYPES.into_iter().find(|known| operand == known);
                known
                    .map(Self::Type)
                    .with_context(|| format!("it takes one of {}", TYPES.join(", ")))
            }
            "$any" => Ok(Self::Any),
            _ => bail!("there are only $pattern, $contains, $gt, $gte, $lt, $lte, $type and $any"),
        }
    }

    fn holds(&self, actual: &Value) -> bool {
        match (self, actual) {
            (Self::Pattern(pattern), Value::String(text)) => {
                pattern.is_match(text).unwrap_or(false)
            }
            (Self::Contains(part), Value::String(text)) => text.contains(part),
            (Self::Bound(compare, bound), _) => {
                actual.as_f64().is_some_and(|it| compare(&it, bound))
            }
            (Self::Type("string"), Value::String(_))
            | (Self::Type("number"), Value::Number(_))
            | (Self::Type("boolean"), Value::Bool(_))
            | (Self::Type("array"), Value::Array(_))
            | (Self::Type("object"), Value::Object(_))
            | (Self::Type("null"), Value::Null)
            | (Self::Any, _) => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn objects_may_have_more_and_lists_may_not() {
        let expected = json!({ "n": { "$gt": 1, "$lte": 3 }, "tags": [{ "$pattern": "(?i)^RED" }], "id": { "$any": true }, "sum": 3.0 });
        let expected = Expected::read(&expected).unwrap();
        assert!(
            expected.holds(&json!({ "n": 3, "tags": ["redder"], "id": null, "sum": 3, "more": 1 }))
        );
        let wrong = expected.differences(&json!({ "n": 1, "tags": ["red", "blue"], "sum": "3" }));
        assert_eq!(
            wrong.iter().map(|it| &*it.path).collect::<Vec<_>>(),
            ["n", "tags", "id", "sum"]
        );
    }

    #[test]
    fn a_matcher_that_could_check_nothing_is_refused() {
        for written in [
            json!({ "$regex": "a" }),
            json!({ "$gt": "3" }),
            json!({ "$type": "int" }),
            json!({ "$pattern": "(" }),
        ] {
            assert!(Expected::read(&written).is_err(), "{written}");
        }
    }
}
