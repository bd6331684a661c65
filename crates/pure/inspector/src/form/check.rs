//! What is wrong with each field. The worker has the last word, and checks the whole schema.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Control, Field, Path};

/// Messages by [`Path`].
pub type Errors = BTreeMap<String, String>;

impl Field {
    pub fn check(&self, arguments: &Value) -> Errors {
        let mut errors = Errors::new();
        self.check_at(&Path::default(), Some(arguments), &mut errors);
        errors
    }

    fn check_at(&self, path: &Path, value: Option<&Value>, errors: &mut Errors) {
        let fault = match value {
            Some(Value::Null) if self.nullable || self.control == Control::Json => None,
            None if !self.required => None,
            None | Some(Value::Null) if self.required => Some("Required.".into()),
            _ => value.and_then(|value| self.fault(value)),
        };
        errors.extend(fault.map(|fault| (path.to_string(), fault)));
        match (&self.control, value) {
            (Control::Object(members), Some(Value::Object(values))) => {
                for (name, field) in members {
                    field.check_at(&path.key(name), values.get(name), errors);
                }
            }
            (Control::List(item), Some(Value::Array(items))) => {
                for (index, value) in items.iter().enumerate() {
                    item.check_at(&path.index(index), Some(value), errors);
                }
            }
            _ => {}
        }
    }

    fn fault(&self, value: &Value) -> Option<String> {
        let wanted = match (&self.control, value) {
            (Control::Text, Value::String(text)) => {
                return self.out_of_bounds(text.chars().count() as f64, "The length must");
            }
            (Control::List(_), Value::Array(items)) => {
                return self.out_of_bounds(items.len() as f64, "The number of items must");
            }
            (Control::Number { integer }, _) => {
                match value.as_f64().filter(|number| !integer || number.fract() == 0.0) {
                    Some(number) => return self.out_of_bounds(number, "Must"),
                    None if *integer => "a whole number",
                    None => "a number",
                }
            }
            (Control::Choice(choices), _) if choices.iter().all(|(_, choice)| choice != value) => {
                "one of the choices"
            }
            (Control::Text, _) => "text",
            (Control::List(_), _) => "a list",
            (Control::Switch, _) if !value.is_boolean() => "true or false",
            _ if self.type_name == "object" && !value.is_object() => "a JSON object",
            _ if self.type_name == "array" && !value.is_array() => "a JSON array",
            _ => return None,
        };
        Some(format!("Must be {wanted}."))
    }

    fn out_of_bounds(&self, size: f64, subject: &str) -> Option<String> {
        match self.bounds {
            (Some(least), _) if size < least => Some(format!("{subject} be at least {least}.")),
            (_, Some(most)) if size > most => Some(format!("{subject} be at most {most}.")),
            _ => None,
        }
    }
}

/// The faults in the worker's refusal of some arguments, each of which quotes its field first.
pub fn errors_in_message(message: &str) -> Errors {
    let faults = message.trim_start_matches("Invalid arguments: ");
    let faults = faults.trim_end_matches(". The tool did not run.").split("; ");
    let at_field = |fault: &str| Some((fault.split('"').nth(1)?.to_owned(), format!("{fault}.")));
    faults.filter_map(at_field).collect()
}
