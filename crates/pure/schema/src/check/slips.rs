//! Undoes what some clients do to a model's arguments: `null` for each one left unset, and JSON
//! text for one that the schema describes by a `$ref`. Only a value that fails as sent is touched.

use jsonschema::{ValidationError, error::ValidationErrorKind};
use serde_json::Value;
use tabmux_protocol::Json;

use crate::json;

pub struct Mend {
    pointer: String,
    /// `None` takes the field out.
    value: Option<Value>,
}

/// What would put the error right, if anything could.
pub fn mends(error: &ValidationError<'_>) -> Option<Vec<Mend>> {
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } =
        error.kind()
    {
        // The branch that the caller meant is the nearest to passing.
        let of_branch = |errors: &Vec<ValidationError<'_>>| {
            let all: Option<Vec<_>> = errors.iter().map(mends).collect();
            Some(all?.into_iter().flatten().collect::<Vec<_>>())
        };
        return context.iter().filter_map(of_branch).min_by_key(Vec::len);
    }
    let value = match &**error.instance() {
        Value::Null => None,
        Value::String(text) => {
            let value = json::read(&Json::from_text(text.clone()).ok()?).ok()?.value;
            // Elsewhere, "5" for a number is the model's own mistake.
            Some(
                (value.is_object() || value.is_array() || is_by_reference(error))
                    .then_some(value)?,
            )
        }
        _ => return None,
    };
    Some(vec![Mend { pointer: error.instance_path().to_string(), value }])
}

fn is_by_reference(error: &ValidationError<'_>) -> bool {
    let path = error.evaluation_path().as_str();
    let leads_deeper = |rest: &str| rest.contains("roperties/") || rest.contains("tems/");
    path.rsplit_once("/$ref").is_some_and(|(_, rest)| !leads_deeper(rest))
}

impl Mend {
    /// Says whether that changed anything.
    pub fn apply(self, arguments: &mut Value) -> bool {
        let changed = || match self.value {
            Some(value) => arguments.pointer_mut(&self.pointer).map(|place| *place = value),
            None => {
                let (parent, key) = self.pointer.rsplit_once('/')?;
                let key = key.replace("~1", "/").replace("~0", "~");
                arguments.pointer_mut(parent)?.as_object_mut()?.shift_remove(&key).map(drop)
            }
        };
        changed().is_some()
    }
}
