//! What one flat schema allows, in terms that can be compared.

use serde_json::{Value, json};

use crate::fit::merged;

const TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];
/// Each is a type, a keyword that binds it, and how.
const KEYWORDS: [(&str, &str, Binds); 21] = [
    ("number", "minimum", Binds::Below),
    ("number", "exclusiveMinimum", Binds::Below),
    ("number", "maximum", Binds::Above),
    ("number", "exclusiveMaximum", Binds::Above),
    ("number", "multipleOf", Binds::Steps),
    ("string", "minLength", Binds::Below),
    ("string", "maxLength", Binds::Above),
    ("string", "pattern", Binds::Opaquely),
    ("string", "format", Binds::Opaquely),
    ("array", "minItems", Binds::Below),
    ("array", "maxItems", Binds::Above),
    ("array", "uniqueItems", Binds::Opaquely),
    ("array", "prefixItems", Binds::Opaquely),
    ("array", "contains", Binds::Opaquely),
    ("object", "minProperties", Binds::Below),
    ("object", "maxProperties", Binds::Above),
    ("object", "propertyNames", Binds::Opaquely),
    ("object", "dependentRequired", Binds::Opaquely),
    ("", "not", Binds::Opaquely),
    ("", "then", Binds::Opaquely),
    ("", "else", Binds::Opaquely),
];

#[derive(Clone, Copy)]
enum Binds {
    Below,
    Above,
    Steps,
    /// Whether one value allows less than another cannot be told, so any change counts.
    Opaquely,
}

pub fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        _ if *schema == false => Vec::new(),
        Value::String(one) => vec![one],
        Value::Array(several) => several.iter().filter_map(Value::as_str).collect(),
        _ => TYPES.into(),
    }
}

fn is_within(narrow: &str, wide: &str) -> bool {
    narrow == wide || (narrow, wide) == ("integer", "number")
}

pub fn takes_types(receiver: &Value, sender: &Value) -> bool {
    types(sender).iter().all(|sent| types(receiver).iter().any(|taken| is_within(sent, taken)))
}

/// All that it may allow, if that is a list.
pub fn values(schema: &Value) -> Option<Vec<Value>> {
    let of_type = || match types(schema)[..] {
        ["boolean"] => Some(vec![true.into(), false.into()]),
        _ => None,
    };
    let only = schema.get("const").map(|only| vec![only.clone()]);
    only.or_else(|| schema["enum"].as_array().cloned()).or_else(of_type)
}

/// Each with what the schema says beside them.
pub fn alternatives(schema: &Value) -> Option<Vec<Value>> {
    let mut rest = schema.as_object()?.clone();
    let choices = rest.remove("anyOf").or_else(|| rest.remove("oneOf"))?;
    Some(choices.as_array()?.iter().map(|choice| merged(rest.clone().into(), choice)).collect())
}

pub fn by_type(schema: &Value) -> Option<Vec<Value>> {
    let several = Some(types(schema)).filter(|types| types.len() > 1)?;
    Some(several.iter().map(|one| merged(schema.clone(), &json!({ "type": one }))).collect())
}

/// Those by which the receiver may refuse what the sender allows.
pub fn tighter_keywords(receiver: &Value, sender: &Value) -> Vec<&'static str> {
    let is_tighter = |&(of, keyword, binds): &(&str, &str, Binds)| {
        let applies = of.is_empty() || types(sender).iter().any(|sent| is_within(sent, of));
        let taken = &receiver[keyword];
        applies && !taken.is_null() && *taken != false && !keeps_to(sender, keyword, binds, taken)
    };
    KEYWORDS.into_iter().filter(is_tighter).map(|(_, keyword, _)| keyword).collect()
}

fn keeps_to(sender: &Value, keyword: &str, binds: Binds, taken: &Value) -> bool {
    let Some(limit) = taken.as_f64() else { return sender[keyword] == *taken };
    let sent = sender[keyword].as_f64().or_else(|| match keyword {
        "minimum" => sender["exclusiveMinimum"].as_f64(),
        "maximum" => sender["exclusiveMaximum"].as_f64(),
        "exclusiveMinimum" => sender["minimum"].as_f64().filter(|sent| *sent > limit),
        "exclusiveMaximum" => sender["maximum"].as_f64().filter(|sent| *sent < limit),
        "multipleOf" => (types(sender) == ["integer"]).then_some(1.0),
        _ => keyword.starts_with("min").then_some(0.0),
    });
    sent.is_some_and(|sent| match binds {
        Binds::Below => sent >= limit,
        Binds::Above => sent <= limit,
        Binds::Steps => (sent / limit - (sent / limit).round()).abs() < 1e-9,
        Binds::Opaquely => sent == limit,
    })
}
