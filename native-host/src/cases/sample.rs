//! Arguments for an expected call. A matcher becomes a value that satisfies it and, if any does,
//! the tool's schema too.

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use serde_json::{Map, Value, json};
use tabmux_schema::fit::{Fit, flat};

use super::{
    diff,
    matcher::{Condition, Expected, Shape, TYPES},
    pattern,
};

const MOST_DEPTH: usize = 6;
const MOST_LENGTH: u64 = 1_000;

pub struct Sampler<'a> {
    root: &'a Value,
    /// A booking is refused for a day that is over.
    tomorrow: String,
}

impl<'a> Sampler<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self {
            root,
            tomorrow: TimeZone::UTC
                .to_datetime(Timestamp::now())
                .date()
                .saturating_add(1.day())
                .to_string(),
        }
    }

    pub fn arguments(&self, expected: Option<&Expected>) -> Result<Value, String> {
        match expected {
            Some(expected) => self.value(expected, "", self.root),
            None => Ok(self.any("", self.root, 0)),
        }
    }

    fn value(&self, expected: &Expected, name: &str, schema: &Value) -> Result<Value, String> {
        match &expected.shape {
            Shape::Exact => Ok(expected.written.clone()),
            Shape::Fields(fields) => {
                let field = |(name, field): &(String, Expected)| {
                    let part = self.part(schema, |it| &it["properties"][name]);
                    Ok((name.clone(), self.value(field, name, &part)?))
                };
                fields.iter().map(field).collect::<Result<Map<_, _>, _>>().map(Value::Object)
            }
            Shape::Items(items) => {
                let part = self.part(schema, |it| &it["items"]);
                items.iter().map(|item| self.value(item, name, &part)).collect()
            }
            Shape::Conditions(conditions) => {
                let candidates = self.candidates(conditions, name, schema, 0).into_iter();
                self.best(candidates.filter(|it| expected.holds(it)), schema).ok_or_else(|| {
                    let matcher = diff::shown(Some(&expected.written));
                    format!("No sample for \"{name}\" satisfies {matcher}. Write a value instead.")
                })
            }
        }
    }

    /// The schema of a field or an item, from whichever alternative has one.
    fn part(&self, schema: &Value, pick: impl Fn(&Value) -> &Value) -> Value {
        self.choices(schema).iter().map(pick).find(|it| !it.is_null()).cloned().unwrap_or_default()
    }

    fn choices(&self, schema: &Value) -> Vec<Value> {
        let schema = flat(self.root, schema);
        let listed = ["anyOf", "oneOf"].iter().filter_map(|it| schema[it].as_array()).flatten();
        [schema.clone()].into_iter().chain(listed.map(|it| flat(self.root, it))).collect()
    }

    fn any(&self, name: &str, schema: &Value, depth: usize) -> Value {
        self.best(self.candidates(&[], name, schema, depth).into_iter(), schema).unwrap_or_default()
    }

    /// If none fits, the first, so that the call says what the tool refuses.
    fn best(&self, candidates: impl Iterator<Item = Value>, schema: &Value) -> Option<Value> {
        let (fit, mut candidates) = (Fit::new(self.root, schema), candidates.peekable());
        let first = candidates.peek().cloned();
        candidates.find(|it| fit.holds(it)).or(first)
    }

    /// The likeliest to please the tool first.
    fn candidates(
        &self,
        conditions: &[Condition],
        name: &str,
        schema: &Value,
        depth: usize,
    ) -> Vec<Value> {
        let (mut stated, mut made) = (Vec::new(), Vec::new());
        for schema in self.choices(schema) {
            let lists =
                ["examples", "enum"].iter().filter_map(|it| schema[it].as_array()).flatten();
            let values = ["const", "default"].iter().filter_map(|it| schema.get(it)).chain(lists);
            // The first option of a form's menu is often none.
            stated.extend(values.filter(|it| *it != "" && !it.is_null()).cloned());
            for kind in TYPES {
                match kind {
                    "string" => made
                        .extend(self.texts(conditions, name, &schema).into_iter().map(Value::from)),
                    "number" => made.extend(numbers(conditions, &schema)),
                    "boolean" => made.push(true.into()),
                    "array" => made.push(self.list(name, &schema, depth)),
                    "object" => made.push(self.object(&schema, depth)),
                    _ => {}
                }
            }
        }
        stated.into_iter().chain(made).chain([Value::Null]).collect()
    }

    fn texts(&self, conditions: &[Condition], name: &str, schema: &Value) -> Vec<String> {
        let (mut texts, mut parts) = (Vec::new(), Vec::new());
        for condition in conditions {
            match condition {
                Condition::Pattern(regex) => texts.extend(pattern::examples(regex.as_str())),
                Condition::Contains(part) => parts.push(part.clone()),
                _ => {}
            }
        }
        let usual = self.usual_text(name, schema);
        let (part, has_format) = (parts.join(" "), schema.get("format").is_some());
        let joined = texts
            .iter()
            .chain([&usual])
            .flat_map(|it| [format!("{part}{it}"), format!("{it}{part}")]);
        let joined: Vec<_> = joined.collect();
        let of_schema = schema["pattern"].as_str().map(pattern::examples).unwrap_or_default();
        let texts = (has_format.then(|| usual.clone())).into_iter().chain(texts).chain(parts);
        let length =
            |keyword: &str| schema[keyword].as_u64().map(|it| it.min(MOST_LENGTH) as usize);
        let fitted = |text: String| {
            let padded = format!("{text:a<0$}", length("minLength").unwrap_or(0));
            [text, padded.chars().take(length("maxLength").unwrap_or(usize::MAX)).collect()]
        };
        texts.chain(joined).chain(of_schema).flat_map(fitted).collect()
    }

    fn usual_text(&self, name: &str, schema: &Value) -> String {
        let name = name.to_lowercase();
        let is_named = |word: &&str| name.starts_with(word) || name.ends_with(word);
        let by_name = ["date", "email", "url"].into_iter().find(is_named);
        match schema["format"].as_str().or(by_name).unwrap_or_default() {
            "date" => self.tomorrow.clone(),
            "date-time" => format!("{}T12:00:00Z", self.tomorrow),
            "time" => "12:00:00".into(),
            "email" => "sample@example.com".into(),
            "url" | "uri" => "https://example.com/".into(),
            "uuid" => "00000000-0000-4000-8000-000000000000".into(),
            _ => "sample".into(),
        }
    }

    fn list(&self, name: &str, schema: &Value, depth: usize) -> Value {
        let Some(items) = schema.get("items").filter(|_| depth < MOST_DEPTH) else {
            return json!([]);
        };
        let length = schema["minItems"].as_u64().unwrap_or(0).clamp(1, MOST_LENGTH) as usize;
        if schema["uniqueItems"] != true {
            return vec![self.any(name, items, depth + 1); length].into();
        }
        let (fit, mut distinct) = (Fit::new(self.root, items), Vec::new());
        for item in self.candidates(&[], name, items, depth + 1) {
            if distinct.len() < length && !distinct.contains(&item) && fit.holds(&item) {
                distinct.push(item);
            }
        }
        distinct.into()
    }

    fn object(&self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().filter(|_| depth < MOST_DEPTH);
        let names = required.into_iter().flatten().filter_map(Value::as_str);
        names.map(|name| (name, self.any(name, &schema["properties"][name], depth + 1))).collect()
    }
}

/// Those at and beside each bound, whole ones first.
fn numbers(conditions: &[Condition], schema: &Value) -> Vec<Value> {
    let asked = conditions.iter().filter_map(|condition| match condition {
        Condition::Bound(_, bound) => Some(*bound),
        _ => None,
    });
    let keywords = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"];
    let bounds: Vec<f64> =
        asked.chain([1.0]).chain(keywords.iter().filter_map(|it| schema[it].as_f64())).collect();
    let step = schema["multipleOf"].as_f64().filter(|step| *step > 0.0).unwrap_or(1.0);
    let steps =
        bounds.iter().flat_map(|it| [0.0, 1.0, -1.0].map(|by| ((it / step).round() + by) * step));
    let between =
        bounds.iter().flat_map(|first| bounds.iter().map(move |second| first.midpoint(*second)));
    let as_written = |it: f64| if it == (it as i64) as f64 { json!(it as i64) } else { json!(it) };
    steps.chain(between).map(as_written).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(matcher: Value, schema: Value) -> Result<Value, String> {
        let root = json!({ "properties": { "it": schema } });
        let expected = Expected::read(&json!({ "it": matcher })).unwrap();
        Sampler::new(&root).arguments(Some(&expected)).map(|mut it| it["it"].take())
    }

    #[test]
    fn a_sample_satisfies_both_the_matcher_and_the_schema() {
        for (matcher, schema, wanted) in [
            (json!({ "$pattern": "Bob.*Smith" }), json!({}), json!("Bob Smith")),
            (json!({ "$pattern": "^\\d{3}-[A-Z]{2}$" }), json!({}), json!("111-AA")),
            (json!({ "$pattern": "(?i)^colou?r$" }), json!({}), json!("color")),
            (json!({ "$pattern": "(?=.*red)(?=.*shoe)" }), json!({}), json!("red shoe")),
            (json!({ "$pattern": "^(tea|coffee)$" }), json!({ "minLength": 4 }), json!("coffee")),
            (
                json!({ "$contains": "Terr" }),
                json!({ "enum": ["Bar", "Terrace"] }),
                json!("Terrace"),
            ),
            (json!({ "$contains": "ab" }), json!({ "minLength": 4 }), json!("abaa")),
            (json!({ "$gt": 10 }), json!({ "type": "integer" }), json!(11)),
            (json!({ "$gt": 10 }), json!({ "multipleOf": 25 }), json!(25)),
            (json!({ "$gt": 0, "$lt": 1 }), json!({}), json!(0.5)),
            (json!({ "$lte": 200 }), json!({ "maximum": 50, "minimum": 20 }), json!(20)),
            (json!({ "$any": true }), json!({ "type": "boolean" }), json!(true)),
            (json!({ "$any": true }), json!({ "enum": ["", "small"] }), json!("small")),
            (json!({ "$type": "string" }), json!({ "pattern": "^[01]\\d:00$" }), json!("11:00")),
            (
                json!({ "$type": "array" }),
                json!({ "items": { "type": "number" }, "minItems": 2 }),
                json!([1, 1]),
            ),
        ] {
            assert_eq!(sample(matcher.clone(), schema), Ok(wanted), "{matcher}");
        }
        assert!(sample(json!({ "$gt": 3, "$lt": 2 }), json!({})).is_err());
    }

    #[test]
    fn any_arguments_are_the_required_ones_even_of_a_schema_that_contains_itself() {
        let node = json!({ "type": "object", "required": ["id"], "properties": { "id": { "type": "integer", "minimum": 5 }, "next": { "$ref": "#/$defs/node" } } });
        let root = json!({ "type": "object", "required": ["first"], "properties": { "first": { "$ref": "#/$defs/node" } }, "$defs": { "node": node } });
        assert_eq!(Sampler::new(&root).arguments(None), Ok(json!({ "first": { "id": 5 } })));
    }
}
