//! A form for a tool's arguments.
//!
//! The arguments are the form's only state. Text that is not yet a valid value is kept in them as
//! a string, so switching to JSON, or a change of the schema, loses nothing that the user typed.

mod check;
mod path;
mod read;

use serde_json::{Map, Value};

pub use check::{Errors, errors_in_message};
pub use path::Path;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub control: Control,
    /// Such as `integer`, `string[]` or `date-time`.
    pub type_name: String,
    pub description: String,
    pub required: bool,
    pub nullable: bool,
    pub default: Option<Value>,
    /// Inclusive, of a number, a string's length or a list's.
    pub bounds: (Option<f64>, Option<f64>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Text,
    Number {
        integer: bool,
    },
    /// A boolean that is always sent. One that may be left out is a choice.
    Switch,
    /// Values with their labels.
    Choice(Vec<(String, Value)>),
    Object(Vec<(String, Field)>),
    List(Box<Field>),
    /// Whatever has no better control.
    Json,
}

impl Field {
    /// The root is always an object.
    pub fn from_schema(schema: &Value) -> Self {
        read::root(schema)
    }

    pub fn members(&self) -> &[(String, Field)] {
        match &self.control {
            Control::Object(members) => members,
            _ => &[],
        }
    }

    /// What the field holds before the user types.
    pub fn initial(&self) -> Option<Value> {
        if self.default.is_some() {
            return self.default.clone();
        }
        let Control::Object(members) = &self.control else { return self.blank() };
        let defaults =
            members.iter().filter_map(|(name, field)| Some((name.clone(), field.initial()?)));
        let defaults: Map<String, Value> = defaults.collect();
        let is_empty = defaults.is_empty();
        // Defaults must not bring in an optional object that then wants more.
        Some(defaults.into())
            .filter(|value| self.required || (!is_empty && self.check(value).is_empty()))
    }

    /// Adds what is required but has no way to be typed: `false`, `[]` and `{}`.
    pub fn complete(&self, value: &mut Value) {
        match (&self.control, value) {
            (Control::List(item), Value::Array(items)) => {
                items.iter_mut().for_each(|value| item.complete(value));
            }
            (Control::Object(members), Value::Object(values)) => {
                for (name, field) in members {
                    if let Some(blank) = field.blank() {
                        values.entry(name).or_insert(blank);
                    }
                    if let Some(value) = values.get_mut(name) {
                        field.complete(value);
                    }
                }
            }
            _ => {}
        }
    }

    fn blank(&self) -> Option<Value> {
        let blank = match self.control {
            Control::Switch => self.default.clone().unwrap_or(false.into()),
            Control::List(_) => Value::Array(Vec::new()),
            Control::Object(_) => Map::new().into(),
            _ => return None,
        };
        self.required.then_some(blank)
    }

    /// The value of what was typed; `None` leaves the field out.
    pub fn parse(&self, typed: &str) -> Option<Value> {
        let parsed = serde_json::from_str::<Value>(typed).ok();
        match self.control {
            Control::Text => (!typed.is_empty()).then(|| typed.into()),
            _ if typed.trim().is_empty() => None,
            Control::Number { .. } => {
                let loose = || {
                    let whole = typed.trim().parse::<i64>().ok().map(Value::from);
                    whole.or_else(|| typed.trim().parse::<f64>().ok().map(Value::from))
                };
                let number = parsed.filter(Value::is_number).or_else(loose);
                Some(number.filter(Value::is_number).unwrap_or_else(|| typed.into()))
            }
            _ => Some(parsed.unwrap_or_else(|| typed.into())),
        }
    }

    /// The text that [`Self::parse`] reads as this value.
    pub fn show(&self, value: &Value) -> String {
        match value {
            Value::String(text) if self.parse(text).as_ref() == Some(value) => text.clone(),
            Value::String(text) if text.is_empty() && self.control == Control::Text => {
                String::new()
            }
            Value::Null if self.control != Control::Json => String::new(),
            _ => value.to_string(),
        }
    }

    /// The arguments that this object has no field for.
    pub fn extras(&self, value: &Value) -> Vec<String> {
        let names = value.as_object().into_iter().flat_map(Map::keys);
        names
            .filter(|name| self.members().iter().all(|(known, _)| known != *name))
            .cloned()
            .collect()
    }
}
