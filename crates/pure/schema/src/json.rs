//! Reads a stranger's JSON within the stated limits.

use std::{cell::Cell, fmt};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use tabmux_protocol::{
    Json, Shape,
    call::{Failure, FailureKind},
    limits::{JSON_DEPTH, PARSED_VALUES, PAYLOAD_BYTES},
    surrogates,
};

pub type Object = Map<String, Value>;

/// Under such a key serde_json parses a string as JSON, with its depth limit starting afresh.
const RESERVED_KEY_PREFIX: &str = "$serde_json::private::";
const SAMPLED_VALUES: usize = 10_000;

/// A value, and a text of it that any later hop can parse.
pub struct Parsed {
    pub value: Value,
    pub json: Json,
}

/// Arguments or a result.
pub enum Payload {
    Parsed(Parsed),
    /// It has too many values for a tree, so it stays text.
    Bulky(Json),
}

/// `what` names the payload in the refusal.
pub fn read_payload(json: &Json, what: &str) -> Result<Payload, Failure> {
    let size = json.text().len();
    if size > PAYLOAD_BYTES {
        let limit = PAYLOAD_BYTES >> 20;
        return Err(refusal(what, &format!("{size} bytes is over the limit of {limit} MB")));
    }
    let payload = match bulky_shape(json.text()) {
        Some(shape) => admit_bulky(json, shape).map(Payload::Bulky),
        None => read(json).map(Payload::Parsed),
    };
    payload.map_err(|error| refusal(what, &error.to_string()))
}

/// For a payload that is of no use without its tree.
pub fn read_whole(json: &Json, what: &str) -> Result<Parsed, Failure> {
    match read_payload(json, what)? {
        Payload::Parsed(parsed) => Ok(parsed),
        Payload::Bulky(_) => Err(too_many_values(what)),
    }
}

pub fn too_many_values(what: &str) -> Failure {
    refusal(what, &format!("the JSON is over the limit of {PARSED_VALUES} values"))
}

fn refusal(what: &str, why: &str) -> Failure {
    Failure::new(FailureKind::Limit, format!("Cannot pass on {what}: {why}."))
}

pub fn bulky_shape(text: &str) -> Option<Shape> {
    let may_be = text.len() > PARSED_VALUES && text.trim_start().starts_with(['[', '{']);
    may_be.then(|| Shape::of(text.as_bytes())).filter(|shape| shape.is_bulky())
}

/// Holds it to what building a tree would have held it to.
fn admit_bulky(json: &Json, shape: Shape) -> serde_json::Result<Json> {
    let text = json.text();
    if shape.is_too_deep() {
        Err(too_deep())
    } else if text.contains('$') && text.contains(&format!("\"{RESERVED_KEY_PREFIX}")) {
        Err(reserved_key())
    } else if surrogates::may_be_in(text) {
        Json::from_text(surrogates::mend(text.to_owned()))
    } else {
        Ok(json.clone())
    }
}

fn too_deep<E: Error>() -> E {
    E::custom(format!("JSON is nested over the limit of {JSON_DEPTH} deep"))
}

fn reserved_key<E: Error>() -> E {
    E::custom(format!("keys may not start {RESERVED_KEY_PREFIX}"))
}

pub fn read(json: &Json) -> serde_json::Result<Parsed> {
    match parse(json.text()) {
        Ok(value) => Ok(Parsed { value, json: json.clone() }),
        Err(error) if error.is_syntax() => {
            let value = parse(&surrogates::mend(json.text().to_owned()))?;
            Ok(Parsed { json: Json::of(&value), value })
        }
        Err(error) => Err(error),
    }
}

/// Refuses a text that has too many values.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    build(text, usize::MAX)
}

/// The start of each array of a bulky payload, and all around them, unless even that is too much.
pub fn sample(bulky: &Json) -> Option<Value> {
    build(bulky.text(), SAMPLED_VALUES).ok()
}

fn build(text: &str, cut_arrays_at: usize) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let bounded = Bounded { levels: JSON_DEPTH, built: &Cell::new(0), cut_arrays_at };
    let value = bounded.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

pub fn is_deeper_than(value: &Value, levels: usize) -> bool {
    let is_too_deep = |child| is_deeper_than(child, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(is_too_deep),
        Value::Object(fields) => levels == 0 || fields.values().any(is_too_deep),
        _ => false,
    }
}

/// Builds a value of bounded depth and size.
#[derive(Clone, Copy)]
struct Bounded<'a> {
    levels: usize,
    built: &'a Cell<usize>,
    /// Once so many values are built, an array keeps only its first item.
    cut_arrays_at: usize,
}

impl Bounded<'_> {
    fn descend<E: Error>(self) -> Result<Self, E> {
        self.levels.checked_sub(1).map(|levels| Self { levels, ..self }).ok_or_else(too_deep)
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.built.replace(self.built.get() + 1) >= PARSED_VALUES {
            return Err(Error::custom(format!("it has more than {PARSED_VALUES} values")));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.descend()?, Vec::new());
        while let Some(item) = sequence.next_element_seed(inner)? {
            items.push(item);
            if self.built.get() >= self.cut_arrays_at {
                while sequence.next_element::<IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut fields = Object::new();
        while let Some(key) = map.next_key::<String>()? {
            if key.starts_with(RESERVED_KEY_PREFIX) {
                return Err(reserved_key());
            }
            fields.insert(key, map.next_value_seed(inner)?);
        }
        Ok(fields.into())
    }
}
