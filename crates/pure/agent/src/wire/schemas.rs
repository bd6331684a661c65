//! A tool's parameters as a provider accepts them: one keyword that it dislikes costs the whole
//! request. What is left out here is still checked, since the gate has the page's own schema.

use serde_json::{Map, Value, json};

use super::{items, text};
use crate::settings::Provider;

/// The fields of Gemini's `Schema` that hold neither schemas nor values to choose from.
const GEMINI_KEYWORDS: [&str; 13] = [
    "title",
    "description",
    "default",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "nullable",
];
/// For the parts of one schema, once its references are written out.
const GEMINI_PARTS: usize = 1_000;
const GEMINI_DEPTH: usize = 10;

pub fn accepted_by(provider: Provider, model: &str, mut schema: Value) -> Value {
    drop_foreign_patterns(&mut schema);
    if provider == Provider::Gemini || model.contains("gemini") {
        schema = Gemini { root: &schema, parts: 0 }.write(&schema, 0);
    }
    schema["type"] = "object".into();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    schema
}

/// Providers compile patterns in Python, RE2 or Rust. This is what those share with JavaScript.
fn is_portable(pattern: &str) -> bool {
    let mut rest = pattern;
    while let Some((before, escaped)) = rest.split_once('\\') {
        let Some(letter) = escaped.chars().next() else { return false };
        if !has_plain_groups(before)
            || !(letter.is_ascii_punctuation() || "dDwWsSbBnrtfvx".contains(letter))
        {
            return false;
        }
        rest = &escaped[1..];
    }
    has_plain_groups(rest)
}

fn has_plain_groups(part: &str) -> bool {
    part.matches("(?").count() == part.matches("(?:").count()
        && !["[^]", "[]", "[[", "--", "&&"].iter().any(|odd| part.contains(odd))
}

fn drop_foreign_patterns(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| match (&**keyword, value) {
        ("pattern", Value::String(pattern)) => is_portable(pattern),
        _ => true,
    });
    let by_pattern = keywords.get("patternProperties").and_then(Value::as_object);
    if by_pattern.is_some_and(|it| !it.keys().all(|pattern| is_portable(pattern))) {
        keywords.retain(|keyword, _| {
            !["patternProperties", "additionalProperties"].contains(&&**keyword)
        });
    }
    for (keyword, value) in keywords {
        match (&**keyword, value) {
            ("const" | "default" | "enum" | "examples", _) => {}
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                named.values_mut().for_each(drop_foreign_patterns);
            }
            (_, Value::Array(list)) => list.iter_mut().for_each(drop_foreign_patterns),
            (_, one) => drop_foreign_patterns(one),
        }
    }
}

/// Writes a schema anew, in the subset of OpenAPI that Gemini takes.
struct Gemini<'a> {
    root: &'a Value,
    parts: usize,
}

impl Gemini<'_> {
    fn write(&mut self, schema: &Value, depth: usize) -> Value {
        self.parts += 1;
        let schema = Value::Object(self.flat(schema, depth));
        let kept = GEMINI_KEYWORDS.iter().filter_map(|it| Some((*it, schema.get(it)?.clone())));
        let mut written: Value = kept.collect();
        let types: Vec<_> = items(&schema["type"])
            .iter()
            .chain([&schema["type"]])
            .filter_map(Value::as_str)
            .collect();
        if types.contains(&"null") {
            written["nullable"] = true.into();
        }
        let choices = items(schema.get("anyOf").unwrap_or(&schema["oneOf"]));
        let (values, goes_on) =
            (values_of(&schema, choices), depth < GEMINI_DEPTH && self.parts < GEMINI_PARTS);
        let kinds: Vec<_> = types.into_iter().filter(|kind| *kind != "null").collect();
        match kinds[..] {
            _ if !values.is_empty() => list_values(&values, choices, &mut written),
            [] if !choices.is_empty() && goes_on => return self.choice(choices, written, depth),
            [_, _, ..] if goes_on => {
                let of_kind = |kind: &&str| {
                    let mut one = schema.clone();
                    one["type"] = (*kind).into();
                    one
                };
                return self.choice(&kinds.iter().map(of_kind).collect::<Vec<_>>(), written, depth);
            }
            [kind, ..] => written["type"] = kind.into(),
            [] if schema.get("properties").is_some() => written["type"] = "object".into(),
            [] => {}
        }
        match text(&written["type"]) {
            "array" => {
                written["items"] =
                    if goes_on { self.write(&schema["items"], depth + 1) } else { json!({}) }
            }
            "object" if goes_on => {
                let named = schema["properties"].as_object().into_iter().flatten();
                let properties: Map<_, _> =
                    named.map(|(name, it)| (name.clone(), self.write(it, depth + 1))).collect();
                let required = items(&schema["required"])
                    .iter()
                    .filter(|name| properties.contains_key(text(name)));
                written["required"] = required.cloned().collect();
                written["properties"] = properties.into();
            }
            "string" if schema["format"] == "date-time" => written["format"] = "date-time".into(),
            _ if schema["format"].is_string() => {
                remark(&mut written, &format!("Format: {}.", text(&schema["format"])))
            }
            _ => {}
        }
        written
    }

    /// With what its `$ref` and `allOf` say. Its own keywords come first.
    fn flat(&mut self, schema: &Value, depth: usize) -> Map<String, Value> {
        let mut whole = schema.as_object().cloned().unwrap_or_default();
        let target =
            text(&schema["$ref"]).strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        for part in target.into_iter().chain(items(&schema["allOf"])) {
            self.parts += 1;
            if depth > 2 * GEMINI_DEPTH || self.parts > 2 * GEMINI_PARTS {
                break;
            }
            for (keyword, value) in self.flat(part, depth + 1) {
                match (&*keyword.clone(), whole.entry(keyword).or_insert(Value::Null), value) {
                    ("properties", Value::Object(known), Value::Object(more)) => known.extend(more),
                    ("required", Value::Array(known), Value::Array(more)) => known.extend(more),
                    (_, place @ Value::Null, value) => *place = value,
                    _ => {}
                }
            }
        }
        whole
    }

    /// `anyOf` may have nothing beside it, so each alternative gets what was said of all.
    fn choice(&mut self, choices: &[Value], shared: Value, depth: usize) -> Value {
        let (none, some): (Vec<_>, Vec<_>) = choices.iter().partition(|it| it["type"] == "null");
        let mut written: Vec<_> = some.into_iter().map(|it| self.write(it, depth + 1)).collect();
        for alternative in written.iter_mut().filter_map(Value::as_object_mut) {
            alternative.extend((!none.is_empty()).then(|| ("nullable".into(), true.into())));
            for (keyword, value) in shared.as_object().into_iter().flatten() {
                alternative.entry(keyword).or_insert(value.clone());
            }
        }
        if written.len() > 1 {
            json!({ "anyOf": written })
        } else {
            written.pop().unwrap_or(shared)
        }
    }
}

fn values_of(schema: &Value, choices: &[Value]) -> Vec<Value> {
    let constants = || choices.iter().map(|it| it.get("const").cloned()).collect();
    let only = schema.get("const").map(|only| vec![only.clone()]);
    only.or_else(|| schema["enum"].as_array().cloned()).or_else(constants).unwrap_or_default()
}

/// An `enum` may have only strings, and no empty one.
fn list_values(values: &[Value], choices: &[Value], written: &mut Value) {
    let given: Vec<_> = values.iter().filter(|it| !it.is_null()).collect();
    let (all, words) = (
        |is: fn(&Value) -> bool| given.iter().all(|it| is(it)),
        given.iter().filter(|it| **it != ""),
    );
    let kinds = [
        ("string", all(Value::is_string)),
        ("integer", all(Value::is_i64)),
        ("number", all(Value::is_number)),
        ("boolean", all(Value::is_boolean)),
    ];
    if let Some((kind, _)) = kinds.into_iter().find(|(_, fits)| *fits) {
        written["type"] = kind.into();
    }
    if all(Value::is_string) && words.clone().next().is_some() {
        written["enum"] = words.map(|it| (*it).clone()).collect();
    } else {
        remark(written, &format!("One of {}.", json!(values)));
    }
    let titled = choices
        .iter()
        .filter(|it| it["title"].is_string() && it["title"] != it["const"] && it["const"] != "");
    let titles: Vec<_> =
        titled.map(|it| format!("{}: {}", it["const"], text(&it["title"]))).collect();
    if !titles.is_empty() {
        remark(written, &titles.join("; "));
    }
}

fn remark(written: &mut Value, words: &str) {
    written["description"] = format!("{} {words}", text(&written["description"])).trim().into();
}
