//! Where a result differs from the expected one.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use tabmux_protocol::{replay::ANY, text::shortened, wildcard};

const SHOWN_CHARS: usize = 200;

/// A side without a value lacks the field.
#[derive(Serialize)]
pub struct Difference {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { "result" } else { &self.path };
        let (expected, actual) = (shown(self.expected.as_ref()), shown(self.actual.as_ref()));
        write!(formatter, "{path}: expected {expected}, got {actual}")
    }
}

pub fn shown(value: Option<&Value>) -> String {
    value.map_or("nothing".to_owned(), |value| shortened(&value.to_string(), SHOWN_CHARS))
}

/// Each of `ignored` is the end of a dotted path, in which `*` stands for any text within one step.
pub fn between<'a>(
    expected: &Value,
    actual: &Value,
    ignored: impl Iterator<Item = &'a String>,
) -> Vec<Difference> {
    let ignored = ignored.map(|path| path.trim().split('.').collect()).collect();
    let mut walk = Walk { ignored, path: Vec::new(), differences: Vec::new() };
    walk.compare(Some(expected), Some(actual));
    walk.differences
}

struct Walk<'a> {
    ignored: Vec<Vec<&'a str>>,
    path: Vec<String>,
    differences: Vec<Difference>,
}

impl Walk<'_> {
    fn compare(&mut self, expected: Option<&Value>, actual: Option<&Value>) {
        match (expected, actual) {
            (Some(Value::Object(expected)), Some(Value::Object(actual))) => {
                let added = actual.keys().filter(|key| !expected.contains_key(*key));
                for key in expected.keys().chain(added) {
                    self.descend(key.clone(), expected.get(key), actual.get(key));
                }
            }
            (Some(Value::Array(expected)), Some(Value::Array(actual))) => {
                for index in 0..expected.len().max(actual.len()) {
                    self.descend(index.to_string(), expected.get(index), actual.get(index));
                }
            }
            (Some(expected), Some(actual)) if agree(expected, actual) => {}
            _ => self.differences.push(Difference {
                path: self.path.join("."),
                expected: expected.cloned(),
                actual: actual.cloned(),
            }),
        }
    }

    fn descend(&mut self, step: String, expected: Option<&Value>, actual: Option<&Value>) {
        self.path.push(step);
        let ends_the_path = |pattern: &Vec<&str>| {
            let mut steps = pattern.iter().rev().zip(self.path.iter().rev());
            pattern.len() <= self.path.len()
                && steps.all(|(pattern, step)| wildcard::matches(pattern, "*", step))
        };
        if !self.ignored.iter().any(ends_the_path) {
            self.compare(expected, actual);
        }
        self.path.pop();
    }
}

fn agree(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::String(pattern), Value::String(text)) => wildcard::matches(pattern, ANY, text),
        // A page cannot tell 3 from 3.0.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => expected == ANY || expected == actual,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(expected: Value, actual: Value, ignored: &[&str]) -> Vec<String> {
        let ignored: Vec<_> = ignored.iter().map(|path| path.to_string()).collect();
        between(&expected, &actual, ignored.iter()).iter().map(Difference::to_string).collect()
    }

    #[test]
    fn changed_missing_and_added_values_are_named_by_path() {
        let expected = json!({ "total": 3.0, "items": [{ "n": 1 }, 2], "gone": null });
        let actual = json!({ "items": [{ "n": "1" }], "total": 3, "new": true });
        let said = [
            r#"items.0.n: expected 1, got "1""#,
            "items.1: expected 2, got nothing",
            "gone: expected null, got nothing",
            "new: expected nothing, got true",
        ];
        assert_eq!(differences(expected, actual, &[]), said);
    }

    #[test]
    fn a_name_is_ignored_at_any_depth_and_a_path_only_where_it_leads() {
        let result = |n| json!({ "id": n, "items": [{ "id": n, "madeAt": n }] });
        assert!(differences(result(1), result(2), &["id", "*At"]).is_empty());
        assert_eq!(differences(result(1), result(2), &["items.*.*"]), ["id: expected 1, got 2"]);
    }

    #[test]
    fn any_stands_for_text_or_a_value_but_not_for_nothing() {
        let expected = json!(["Order <any> placed", "<any>", "<any>"]);
        let said = differences(expected, json!(["Order 17 placed", { "a": 1 }]), &[]);
        assert_eq!(said, [r#"2: expected "<any>", got nothing"#]);
    }
}
