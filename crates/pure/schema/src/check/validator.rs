//! Applies a repaired schema: JSON Schema 2020-12 with local references alone, and no `unevaluated…`.
//!
//! A general validator would be a third of the service worker. A property test holds this one to `jsonschema`.

use std::{collections::HashMap, ops::ControlFlow};

use serde_json::Value;

use super::{bounds, pattern::Pattern};
use crate::{json::Object, tree};

pub struct Fault<'a> {
    /// The keys and indices that lead to the value.
    pub path: Vec<String>,
    pub value: &'a Value,
    /// Whether the value's own schema was reached through a `$ref`.
    pub is_by_reference: bool,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Missing(&'a str),
    /// With the faults of each.
    NoAlternative(Vec<Vec<Fault<'a>>>),
    /// The rest of a sentence that begins with the value.
    Other(String),
}

#[derive(Clone, Copy)]
pub struct Validator<'a> {
    pub root: &'a Value,
    /// Each of the schema's, by its source.
    pub patterns: &'a HashMap<String, Pattern>,
}

impl<'a> Validator<'a> {
    pub fn is_valid(self, value: &'a Value) -> bool {
        self.accepts(self.root, value)
    }

    pub fn faults(self, value: &'a Value, most: usize) -> Vec<Fault<'a>> {
        self.faults_at(self.root, Place { value, from: None, is_by_reference: false }, most)
    }

    fn accepts(self, schema: &'a Value, value: &'a Value) -> bool {
        let place = Place { value, from: None, is_by_reference: false };
        Walk { validator: self, most: 0, faults: Vec::new() }.apply(schema, place).is_continue()
    }

    fn faults_at(self, schema: &'a Value, place: Place<'a, '_>, most: usize) -> Vec<Fault<'a>> {
        let mut walk = Walk { validator: self, most, faults: Vec::new() };
        _ = walk.apply(schema, place);
        walk.faults
    }

    fn matches(self, pattern: &str, text: &str) -> bool {
        self.patterns.get(pattern).is_none_or(|it| it.is_match(text))
    }
}

#[derive(Clone, Copy)]
struct Place<'a, 'p> {
    value: &'a Value,
    /// The value that holds this one, and its key or index there.
    from: Option<(&'p Place<'a, 'p>, &'p dyn ToString)>,
    is_by_reference: bool,
}

impl<'a> Place<'a, '_> {
    fn enter<'p>(&'p self, step: &'p dyn ToString, value: &'a Value) -> Place<'a, 'p> {
        Place { value, from: Some((self, step)), is_by_reference: false }
    }

    fn path(&self) -> Vec<String> {
        let Some((parent, step)) = self.from else { return Vec::new() };
        let mut path = parent.path();
        path.push(step.to_string());
        path
    }
}

/// Breaks off at the last fault that is wanted, or at the first if none is.
struct Walk<'a> {
    validator: Validator<'a>,
    most: usize,
    faults: Vec<Fault<'a>>,
}

const GO_ON: ControlFlow<()> = ControlFlow::Continue(());

impl<'a> Walk<'a> {
    fn fail(&mut self, place: Place<'a, '_>, kind: &dyn Fn() -> Kind<'a>) -> ControlFlow<()> {
        if self.most > 0 {
            let Place { value, is_by_reference, .. } = place;
            self.faults.push(Fault { path: place.path(), value, is_by_reference, kind: kind() });
        }
        if self.faults.len() < self.most { GO_ON } else { ControlFlow::Break(()) }
    }

    fn refuse(&mut self, place: Place<'a, '_>, why: &dyn Fn() -> String) -> ControlFlow<()> {
        self.fail(place, &|| Kind::Other(why()))
    }

    fn apply(&mut self, schema: &'a Value, place: Place<'a, '_>) -> ControlFlow<()> {
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(false) => return self.refuse(place, &|| "is not allowed".into()),
            _ => return GO_ON,
        };
        for (keyword, held) in keywords {
            if bounds::is_broken(keyword, held, place.value) {
                self.refuse(place, &|| bounds::complaint(keyword, held))?;
            }
            self.keyword(keywords, keyword, held, place)?;
        }
        match place.value {
            Value::Array(items) => self.items(keywords, items, place),
            Value::Object(fields) => self.fields(keywords, fields, place),
            _ => GO_ON,
        }
    }

    fn keyword(
        &mut self,
        keywords: &'a Object,
        keyword: &str,
        held: &'a Value,
        place: Place<'a, '_>,
    ) -> ControlFlow<()> {
        let (validator, value, most) = (self.validator, place.value, self.most);
        let accepts = |schema: &&'a Value| validator.accepts(schema, value);
        let list = held.as_array().map_or(&[][..], Vec::as_slice);
        let of_present_keys =
            held.as_object().into_iter().flatten().filter(|(key, _)| value.get(key).is_some());
        match (keyword, value) {
            ("$ref", _) => held
                .as_str()
                .and_then(|reference| tree::resolve(validator.root, reference))
                .map_or(GO_ON, |it| self.apply(it, Place { is_by_reference: true, ..place })),
            ("allOf", _) => list.iter().try_for_each(|schema| self.apply(schema, place)),
            ("anyOf" | "oneOf", _) => {
                match list
                    .iter()
                    .filter(accepts)
                    .take(if keyword == "oneOf" { 2 } else { 1 })
                    .count()
                {
                    0 => self.fail(place, &|| {
                        let faults = list.iter().map(|it| validator.faults_at(it, place, most));
                        Kind::NoAlternative(faults.collect())
                    }),
                    1 => GO_ON,
                    _ => self.refuse(place, &|| "fits more than one alternative".into()),
                }
            }
            ("not", _) if accepts(&held) => self.refuse(place, &|| match held.as_object() {
                Some(excluded) if !excluded.is_empty() => format!("must not fit {held}"),
                _ => "is not allowed".into(),
            }),
            ("if", _) => keywords
                .get(if accepts(&held) { "then" } else { "else" })
                .map_or(GO_ON, |schema| self.apply(schema, place)),
            ("pattern", Value::String(text))
                if held.as_str().is_some_and(|pattern| !validator.matches(pattern, text)) =>
            {
                self.refuse(place, &|| {
                    format!("does not match \"{}\"", held.as_str().unwrap_or(""))
                })
            }
            ("required", Value::Object(_)) => self.require(held, place),
            ("dependentRequired", Value::Object(_)) => {
                { of_present_keys }.try_for_each(|(_, names)| self.require(names, place))
            }
            ("dependentSchemas", Value::Object(_)) => {
                { of_present_keys }.try_for_each(|(_, schema)| self.apply(schema, place))
            }
            ("contains", Value::Array(items)) => {
                let count =
                    items.iter().filter(|item| validator.accepts(held, item)).count() as f64;
                let bound = |name| keywords.get(name).and_then(Value::as_f64);
                let least = bound("minContains").unwrap_or(1.0);
                match (least..=bound("maxContains").unwrap_or(f64::MAX)).contains(&count) {
                    true => GO_ON,
                    false => {
                        self.refuse(place, &|| format!("cannot have {count} items like {held}"))
                    }
                }
            }
            _ => GO_ON,
        }
    }

    fn require(&mut self, names: &'a Value, place: Place<'a, '_>) -> ControlFlow<()> {
        let names = names.as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut missing = names.filter(|name| place.value.get(name).is_none());
        missing.try_for_each(|name| self.fail(place, &|| Kind::Missing(name)))
    }

    fn items(
        &mut self,
        keywords: &'a Object,
        items: &'a [Value],
        place: Place<'a, '_>,
    ) -> ControlFlow<()> {
        let (first, others) = (keywords.get("prefixItems"), keywords.get("items"));
        for (index, item) in items.iter().enumerate() {
            let Some(schema) = first.and_then(|first| first.get(index)).or(others) else { break };
            self.apply(schema, place.enter(&index, item))?;
        }
        GO_ON
    }

    fn fields(
        &mut self,
        keywords: &'a Object,
        fields: &'a Object,
        place: Place<'a, '_>,
    ) -> ControlFlow<()> {
        let validator = self.validator;
        let [declared, by_pattern, others, names] =
            ["properties", "patternProperties", "additionalProperties", "propertyNames"]
                .map(|name| keywords.get(name));
        for (key, field) in fields {
            let by_pattern = by_pattern.and_then(Value::as_object).into_iter().flatten();
            let by_pattern = by_pattern.filter(|(pattern, _)| validator.matches(pattern, key));
            let own = declared.and_then(|declared| declared.get(key));
            let mut schemas = own.into_iter().chain(by_pattern.map(|(_, it)| it)).peekable();
            let other = others.filter(|_| schemas.peek().is_none());
            schemas.chain(other).try_for_each(|it| self.apply(it, place.enter(key, field)))?;
            if let Some(names) = names.filter(|it| !validator.accepts(it, &key.as_str().into())) {
                self.refuse(place, &|| {
                    format!("has the key \"{key}\", which does not fit {names}")
                })?;
            }
        }
        GO_ON
    }
}
