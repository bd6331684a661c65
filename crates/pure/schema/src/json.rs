//! Reads a stranger's JSON within the stated limits.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind},
    limits::{JSON_DEPTH, PAYLOAD_BYTES},
    surrogates,
};

pub type Object = Map<String, Value>;

/// Under such a key serde_json parses a string as JSON, with its depth limit starting afresh.
const RESERVED_KEY_PREFIX: &str = "$serde_json::private::";

/// A value, and a text of it that any later hop can parse.
pub struct Parsed {
    pub value: Value,
    pub json: Json,
}

/// Reads arguments or a result. `what` names them in the refusal.
pub fn read_payload(json: &Json, what: &str) -> Result<Parsed, Failure> {
    let refuse = |why| Failure::new(FailureKind::Limit, format!("Cannot pass on {what}: {why}."));
    let size = json.text().len();
    if size > PAYLOAD_BYTES {
        let limit = PAYLOAD_BYTES >> 20;
        return Err(refuse(format!("{size} bytes is over the limit of {limit} MB")));
    }
    read(json).map_err(|error| refuse(error.to_string()))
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

pub fn parse(text: &str) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Bounded { levels: JSON_DEPTH }.deserialize(&mut deserializer)?;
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

/// The start of a text that may be of any length, for a message.
pub fn clip(text: &str, bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(bytes)];
    if start.len() < text.len() { format!("{start}…") } else { start.to_owned() }
}

/// Builds a value that is nested at most this deep.
#[derive(Clone, Copy)]
struct Bounded {
    levels: usize,
}

impl Bounded {
    fn descend<E: Error>(self) -> Result<Self, E> {
        let too_deep = || E::custom(format!("JSON is nested over the limit of {JSON_DEPTH} deep"));
        self.levels.checked_sub(1).map(|levels| Self { levels }).ok_or_else(too_deep)
    }
}

impl<'de> DeserializeSeed<'de> for Bounded {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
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

impl<'de> Visitor<'de> for Bounded {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        std::iter::from_fn(|| sequence.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut fields = Object::new();
        while let Some(key) = map.next_key::<String>()? {
            if key.starts_with(RESERVED_KEY_PREFIX) {
                return Err(Error::custom(format!("keys may not start {RESERVED_KEY_PREFIX}")));
            }
            fields.insert(key, map.next_value_seed(inner)?);
        }
        Ok(fields.into())
    }
}
