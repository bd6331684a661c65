//! Undoes what some clients do to a model's arguments: `null` for each one left unset, and JSON
//! text for one that the schema describes by a `$ref`. Only a value that fails as sent is touched.

use serde_json::Value;
use tabmux_protocol::Json;

use super::validator::{Fault, Kind};
use crate::json;

pub struct Mend {
    path: Vec<String>,
    /// `None` takes the field out.
    value: Option<Value>,
}

/// What would put the fault right, if anything could.
pub fn mends(fault: &Fault) -> Option<Vec<Mend>> {
    if let Kind::NoAlternative(branches) = &fault.kind {
        // The branch that the caller meant is the nearest to passing.
        let of_branch = |faults: &Vec<Fault>| {
            let all: Option<Vec<_>> = faults.iter().map(mends).collect();
            Some(all?.into_iter().flatten().collect::<Vec<_>>())
        };
        return branches.iter().filter_map(of_branch).min_by_key(Vec::len);
    }
    let value = match fault.value {
        Value::Null => None,
        Value::String(text) => {
            let value = json::read(&Json::from_text(text.clone()).ok()?).ok()?.value;
            // Elsewhere, "5" for a number is the model's own mistake.
            Some(
                (value.is_object() || value.is_array() || fault.is_by_reference)
                    .then_some(value)?,
            )
        }
        _ => return None,
    };
    Some(vec![Mend { path: fault.path.clone(), value }])
}

impl Mend {
    /// Says whether that changed anything.
    pub fn apply(self, arguments: &mut Value) -> bool {
        let changed = || {
            let (last, steps) = self.path.split_last()?;
            let parent = steps.iter().try_fold(arguments, |value, step| enter(value, step))?;
            match self.value {
                Some(value) => enter(parent, last).map(|place| *place = value),
                None => parent.as_object_mut()?.shift_remove(last).map(drop),
            }
        };
        changed().is_some()
    }
}

fn enter<'a>(value: &'a mut Value, step: &str) -> Option<&'a mut Value> {
    match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => value.get_mut(step),
    }
}
