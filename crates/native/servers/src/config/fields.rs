//! Reads the fields of one object of the file, and names the line of a mistake.

use std::{collections::BTreeMap, str::FromStr};

use anyhow::{Error, Result, anyhow};
use jsonc_parser::ast::{Object, ObjectProp};
use serde_json::Value;

/// An object whose fields are found in any letter case. Those never asked for are another
/// program's, and are ignored.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub text: &'a str,
    pub object: &'a Object<'a>,
}

impl<'a> Fields<'a> {
    pub fn all(self, names: &[&str]) -> impl Iterator<Item = &'a ObjectProp<'a>> {
        let named = |field: &&ObjectProp| {
            names.iter().any(|name| name.eq_ignore_ascii_case(field.name.as_str()))
        };
        self.object.properties.iter().filter(named)
    }

    pub fn find(self, names: &[&str]) -> Option<&'a ObjectProp<'a>> {
        self.all(names).last()
    }

    pub fn fields_of(self, field: &'a ObjectProp<'a>) -> Result<Self> {
        let object =
            field.value.as_object().ok_or_else(|| self.mistake(field, "must be an object"))?;
        Ok(Self { object, ..self })
    }

    /// The object in one of these fields. A value of another shape means something else to its program.
    pub fn inner(self, names: &[&str]) -> Option<Self> {
        self.all(names).filter_map(|field| self.fields_of(field).ok()).last()
    }

    pub fn mistake(self, field: &ObjectProp, complaint: &str) -> Error {
        let line = self.text[..field.range.start].matches('\n').count() + 1;
        anyhow!("line {line}: \"{}\" {complaint}", field.name.as_str())
    }

    pub fn read<T>(
        self,
        names: &[&str],
        expected: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(field) = self.find(names) else { return Ok(None) };
        match Value::from(field.value.clone()) {
            Value::Null => Ok(None),
            value => convert(&value)
                .map(Some)
                .ok_or_else(|| self.mistake(field, &format!("must be {expected}"))),
        }
    }

    pub fn value(self, names: &[&str]) -> Option<Value> {
        self.find(names).map(|field| Value::from(field.value.clone())).filter(|it| !it.is_null())
    }

    /// The names in all of these fields. One of another shape means something else to its program.
    pub fn names(self, fields: &[&str]) -> Option<Vec<String>> {
        let lists = self.all(fields).filter_map(|field| match Value::from(field.value.clone()) {
            Value::String(name) => Some(vec![name]),
            list => serde_json::from_value::<Vec<String>>(list).ok(),
        });
        lists.reduce(|all, more| [all, more].concat())
    }

    pub fn text(self, names: &[&str]) -> Result<Option<String>> {
        let text = self.read(names, "a string", |value| Some(value.as_str()?.trim().to_owned()))?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        self.read(&[name], "true or false", |value| {
            scalar(value)?.trim().to_lowercase().parse().ok()
        })
    }

    pub fn number<T: FromStr>(
        self,
        name: &str,
        expected: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        self.read(&[name], expected, |value| scalar(value)?.trim().parse().ok().filter(&fits))
    }

    pub fn list(self, name: &str) -> Result<Vec<String>> {
        let list = self.read(&[name], "a list of strings", |value| {
            value.as_array()?.iter().map(scalar).collect()
        });
        Ok(list?.unwrap_or_default())
    }

    pub fn map(self, names: &[&str]) -> Result<BTreeMap<String, String>> {
        let map = self.read(names, "an object of strings", |value| {
            let set = value.as_object()?.iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| Some((name.clone(), scalar(value)?))).collect()
        });
        Ok(map?.unwrap_or_default())
    }
}

/// People write ports and switches with or without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
