//! Opens a JSON file as users save it. One with any mistake is refused whole.

use std::{collections::BTreeSet, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use crate::stored::read_exactly;

/// The file's JSON, if it has one of these `parts` and a version that this release reads.
pub fn open(text: &str, newest: u32, parts: &[&str]) -> Result<Value, String> {
    // Blanks take the place of comments and trailing commas, so an error's line stays true.
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    json_strip_comments::strip(&mut text).map_err(|_| "it has a broken comment or string")?;
    let file: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    serde_json::from_str::<Unambiguous>(&text).map_err(|error| error.to_string())?;
    match file["version"].as_u64() {
        Some(version) if version > newest.into() => {
            Err("it is from a newer Tabmux, so update the extension first".into())
        }
        _ if parts.iter().all(|part| file.get(part).is_none()) => {
            Err(format!("it has no `{}`", parts.join("` or `")))
        }
        Some(1..) => Ok(file),
        _ => Err(format!("it needs `\"version\": {newest}`")),
    }
}

/// An error has no line, since the text has been written anew.
pub fn read<T: DeserializeOwned>(file: &Value) -> Result<T, String> {
    read_exactly(&file.to_string())
        .map_err(|why| why.split(" at line 1 column").next().unwrap_or_default().to_owned())
}

/// JSON in which no object has a key twice. A reader would silently take the later one.
struct Unambiguous;

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Unambiguous {
    type Value = Self;

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some((key, Self)) = fields.next_entry::<String, Self>()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format!("it has `{key}` twice")));
            }
        }
        Ok(self)
    }
}
