//! A tool's `inputSchema`: as clients see it, and as calls are checked against it.

use serde_json::{Value, json};
use tabmux_protocol::{
    Json,
    call::{CLIENTS_OWN_ARGUMENT, Failure, FailureKind},
    limits::DEFINITION_BYTES,
    tool::{Definition, Source},
};

use crate::{
    check::Check,
    json::{self, Object, Parsed, Payload},
    lint::{Lint, Lints},
    repair::{self, keys::Renames},
    required, tree, unknown_keys, wording,
};

const WHAT: &str = "the arguments";
const NO_OBJECT: &str = "they must be a JSON object";
/// JSON text may hold a `null` to leave out, or more JSON text.
const MENDING_ROUNDS: usize = 3;

pub fn listed(definition: &Definition, lints: &mut Lints) -> Value {
    let mut schema = own(definition, lints);
    if lints.are_wanted() {
        wording::lint_fields(&schema, lints);
        required::lint(&schema, lints);
    }
    let renames = Renames::of(&schema, lints);
    repair::root::flatten(&mut schema, lints);
    renames.apply(&mut schema);
    repair::choices::spell_out(&mut schema);
    if definition.source == Source::Form {
        repair::choices::repeat_formats(&mut schema);
    }
    add_items(&mut schema, lints);
    schema
}

/// The schema in the page's own terms.
fn own(definition: &Definition, lints: &mut Lints) -> Value {
    let anything = || json!({ "type": "object" });
    let Some(given) = &definition.input_schema else {
        lints.add(Lint::MissingSchema);
        return anything();
    };
    let is_within_limit = definition.byte_size() <= DEFINITION_BYTES;
    match is_within_limit.then(|| repair::valid_schema(given, lints)).flatten() {
        Some(Value::Object(keywords))
            if keywords.contains_key("type") && !tree::allows_type(&keywords, "object") =>
        {
            lints.add(Lint::InputNotAnObject);
            anything()
        }
        schema => schema.unwrap_or_else(anything),
    }
}

fn add_items(schema: &mut Value, lints: &mut Lints) {
    tree::edit(schema, &mut |keywords| {
        let properties = keywords.get_mut("properties").and_then(Value::as_object_mut);
        // Properties go first, so that the lint can name them.
        for (name, property) in properties.into_iter().flatten() {
            if let Some(property) = property.as_object_mut() {
                lints.within(name, |lints| add_own_items(property, lints));
            }
        }
        lints.within("…", |lints| add_own_items(keywords, lints));
    });
}

fn add_own_items(keywords: &mut Object, lints: &mut Lints) {
    let items = keywords.get("items");
    if !tree::allows_type(keywords, "array") || items.is_some_and(Value::is_object) {
        return;
    }
    if items == Some(&Value::Bool(false)) {
        let length = keywords.get("prefixItems").and_then(Value::as_array).map_or(0, Vec::len);
        keywords.entry("maxItems").or_insert(length.into());
    }
    lints.add(Lint::ArrayWithoutItems);
    keywords.insert("items".into(), json!({}));
}

#[derive(Debug, PartialEq)]
pub struct Arguments {
    /// As the page expects them.
    pub json: Json,
    /// For the caller, if the schema lacks some of their keys.
    pub notice: Option<String>,
}

pub struct ArgumentCheck {
    schema: Value,
    renames: Renames,
    check: Check,
}

impl ArgumentCheck {
    pub fn new(definition: &Definition) -> Self {
        let lints = &mut Lints::ignored();
        let schema = own(definition, lints);
        Self { renames: Renames::of(&schema, lints), check: Check::new(schema.clone()), schema }
    }

    pub fn run(&self, arguments: &Json) -> Result<Arguments, Failure> {
        self.run_and_mend(arguments, MENDING_ROUNDS)
    }

    fn declares(&self, key: &str) -> bool {
        let schemas = tree::with_all_in_place(&self.schema, vec![&self.schema]);
        schemas.iter().any(|schema| schema["properties"].get(key).is_some())
    }

    fn run_and_mend(&self, arguments: &Json, rounds: usize) -> Result<Arguments, Failure> {
        let invalid = |why: &str| {
            let message = format!("Invalid arguments: {why}. The tool did not run.");
            Failure::new(FailureKind::InvalidArguments, message)
        };
        let Parsed { mut value, mut json } = match json::read_payload(arguments, WHAT)? {
            Payload::Parsed(parsed) => parsed,
            Payload::Bulky(json) if !json.text().starts_with('{') => {
                return Err(invalid(NO_OBJECT));
            }
            Payload::Bulky(_) if !self.renames.is_empty() => {
                return Err(json::too_many_values(WHAT));
            }
            Payload::Bulky(json) => {
                let Some(sample) = json::sample(&json) else {
                    return Ok(Arguments { json, notice: None });
                };
                self.check.run_on_sample(&sample).map_err(|why| invalid(&why))?;
                let notice = unknown_keys::notice(&self.schema, &sample, &self.renames);
                return Ok(Arguments { json, notice });
            }
        };
        match &mut value {
            Value::Object(fields) => {
                if fields.contains_key(CLIENTS_OWN_ARGUMENT) && !self.declares(CLIENTS_OWN_ARGUMENT)
                {
                    fields.shift_remove(CLIENTS_OWN_ARGUMENT);
                    json = Json::of(fields);
                }
            }
            Value::Null => (value, json) = (json!({}), Json::empty_object()),
            _ => return Err(invalid(NO_OBJECT)),
        }
        if !self.renames.is_empty() {
            self.renames.restore(&self.schema, &mut value);
            json = Json::of(&value);
        }
        if let Err(why) = self.check.run(&value, json.text().len(), &self.renames) {
            return match rounds > 0 && self.check.mend(&mut value, json.text()) {
                true => self.run_and_mend(&Json::of(&value), rounds - 1),
                false => Err(invalid(&why)),
            };
        }
        Ok(Arguments { json, notice: unknown_keys::notice(&self.schema, &value, &self.renames) })
    }
}
