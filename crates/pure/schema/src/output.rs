//! A tool's `outputSchema`.
//!
//! The official client compiles each one as it lists tools, and throws away a result that fails
//! it. So only keywords on which every validator agrees are listed: what passes here passes there.

use serde_json::{Value, json};
use tabmux_protocol::{halves, limits::DEFINITION_BYTES, tool::Definition};

use crate::{
    check::Check,
    json::Object,
    lint::{Lint, Lints},
    repair::{
        self,
        keys::Renames,
        loosen::{loosen, remove},
    },
    tree,
};

const PORTABLE: &[&str] = &[
    "$defs",
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "const",
    "default",
    "definitions",
    "deprecated",
    "description",
    "else",
    "enum",
    "examples",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "if",
    "items",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "not",
    "oneOf",
    "properties",
    "propertyNames",
    "readOnly",
    "required",
    "then",
    "title",
    "type",
    "uniqueItems",
];

/// Constraints that validators read differently, or that can stall one.
const DISPUTED: &[&str] = &[
    "contains",
    "dependentRequired",
    "dependentSchemas",
    "format",
    "multipleOf",
    "pattern",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// A JavaScript validator finds these on every object.
const INHERITED: &[&str] = &[
    "__proto__",
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

const TOO_COSTLY: &str = "following its references through this result would take too long";

pub fn listed(definition: &Definition, lints: &mut Lints) -> Option<Value> {
    let mut schema = portable(definition, lints)?;
    if schema["type"] != "object" {
        lints.add(Lint::OutputNotAnObject);
        return None;
    }
    admit_added_fields(&mut schema);
    Some(schema)
}

/// A result must still pass with the fields that Tabmux adds to it.
fn admit_added_fields(schema: &mut Value) {
    let Some(root) = schema.as_object_mut() else { return };
    if root.keys().any(|keyword| keyword == "$ref" || tree::applies_in_place(keyword)) {
        // Any schema in it may then describe the result itself.
        return loosen(schema, |keywords| {
            keywords.contains_key("minProperties")
                | remove(keywords, &["additionalProperties"])
                | remove_limits_on_keys(keywords)
        });
    }
    remove_limits_on_keys(root);
    if root
        .get("additionalProperties")
        .is_some_and(|others| *others != true && *others != json!({}))
    {
        for field in [halves::NOTICE, halves::TEXT] {
            schema["properties"][field] = json!({ "type": "string" });
        }
    }
}

fn remove_limits_on_keys(keywords: &mut Object) -> bool {
    let is_object = |keyword, test: fn(&Value) -> bool| keywords.get(keyword).is_some_and(test);
    let fixes_an_object = is_object("const", Value::is_object)
        || is_object("enum", |options| {
            options.as_array().into_iter().flatten().any(Value::is_object)
        });
    remove(keywords, &["maxProperties", "propertyNames"])
        | (fixes_an_object && remove(keywords, &["const", "enum"]))
}

fn portable(definition: &Definition, lints: &mut Lints) -> Option<Value> {
    let given = definition.output_schema.as_ref();
    let given = given.filter(|_| definition.byte_size() <= DEFINITION_BYTES)?;
    let mut schema = repair::valid_schema(given, lints)?;
    loosen(&mut schema, make_portable);
    if schema.get("type").is_none() && describes_object(&schema, &schema, 3) {
        lints.add(Lint::MissingType);
        schema["type"] = "object".into();
    }
    Some(schema)
}

fn make_portable(keywords: &mut Object) -> bool {
    let mut relaxed = remove(keywords, DISPUTED);
    // Each second keyword covers what the first leaves over, so they go together.
    for pair in [["prefixItems", "items"], ["patternProperties", "additionalProperties"]] {
        relaxed |= keywords.contains_key(pair[0]) && remove(keywords, &pair);
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        for (_, property) in
            properties.iter_mut().filter(|(key, _)| INHERITED.contains(&key.as_str()))
        {
            *property = json!({});
            relaxed = true;
        }
    }
    keywords.retain(|keyword, _| PORTABLE.contains(&keyword.as_str()));
    relaxed
}

fn describes_object(root: &Value, schema: &Value, levels: usize) -> bool {
    if let Some(name) = schema.get("type") {
        return name == "object";
    }
    let inner = |inner: &Value| levels > 0 && describes_object(root, inner, levels - 1);
    let branches = |keyword| tree::held(keyword, &schema[keyword]);
    let is_union_of_objects = |union| schema.get(union).is_some() && branches(union).all(inner);
    schema.get("properties").is_some()
        || schema["$ref"].as_str().and_then(|name| tree::resolve(root, name)).is_some_and(inner)
        || branches("allOf").any(inner)
        || ["anyOf", "oneOf"].into_iter().any(is_union_of_objects)
}

pub struct ResultCheck {
    /// Whether clients know the schema, and so hold results to it.
    pub is_listed: bool,
    /// Whether the data has a field that is named like an MCP result's.
    pub has_content: bool,
    /// Whether some value could keep a client, which has no limit on its work, checking for good.
    may_run_away: bool,
    check: Check,
}

impl ResultCheck {
    pub fn new(definition: &Definition) -> Option<Self> {
        let schema = portable(definition, &mut Lints::ignored())?;
        let has_content = schema["properties"].get("content").is_some();
        let is_listed = schema["type"] == "object";
        let may_run_away = is_listed && repair::references::may_multiply(&schema);
        Some(Self { is_listed, has_content, may_run_away, check: Check::new(schema) })
    }

    pub fn run(&self, value: &Value, bytes: usize) -> Result<(), String> {
        if self.may_run_away && !self.check.is_affordable(value, bytes) {
            return Err(TOO_COSTLY.into());
        }
        self.check.run(value, bytes, &Renames::default())
    }

    /// For a bulky value, by its sample if it has one.
    pub fn run_on_sample(&self, sample: Option<&Value>) -> Result<(), String> {
        if self.may_run_away {
            return Err(TOO_COSTLY.into());
        }
        sample.map_or(Ok(()), |sample| self.check.run_on_sample(sample))
    }
}
