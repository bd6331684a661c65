use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::Shape;

/// A JSON value kept as its text, so that it crosses each hop unparsed. Clones share the text.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Json(Arc<Box<RawValue>>);

impl Json {
    /// Encodes a value whose maps have string keys, as all of ours do.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        let text = serde_json::value::to_raw_value(value).expect("the value is plain data");
        Self(Arc::new(text))
    }

    pub fn from_text(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).map(Arc::new).map(Self)
    }

    pub fn empty_object() -> Self {
        Self::of(&serde_json::Map::new())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.text())
    }

    pub fn shape(&self) -> Shape {
        Shape::of(self.text().as_bytes())
    }
}

/// serde_json refuses a whole message if a payload in it has this key. Under another name the
/// payload arrives, to be refused alone.
pub fn rename_reserved_key(json: &str) -> String {
    json.replace(r#"::private::RawValue":"#, r#"::private::RawValue_":"#)
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.text() == other.text()
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text())
    }
}
