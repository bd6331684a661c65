//! The optional fields that MCP objects share. A malformed one fails a whole message, so it goes.

use serde_json::Value;

use crate::json::{Object, is_deeper_than};

const META_DEPTH: usize = 32;
/// Keys of `_meta` that only the protocol or Tabmux may set.
const RESERVED_META: [&str; 3] = ["tabmux/", "io.modelcontextprotocol/", "progressToken"];

/// Makes repairs, and remembers whether there were any.
#[derive(Default)]
pub struct Repairs {
    made: bool,
}

impl Repairs {
    pub fn any(&self) -> bool {
        self.made
    }

    pub fn note(&mut self) {
        self.made = true;
    }

    pub fn replace(&mut self, place: &mut Value, value: Value) {
        *place = value;
        self.note();
    }

    pub fn remove_unless(&mut self, fields: &mut Object, key: &str, is_valid: fn(&Value) -> bool) {
        if fields.get(key).is_some_and(|value| !is_valid(value)) {
            fields.shift_remove(key);
            self.note();
        }
    }

    pub fn meta(&mut self, fields: &mut Object) {
        self.remove_unless(fields, "_meta", is_meta);
        if let Some(Value::Object(meta)) = fields.get_mut("_meta") {
            let count = meta.len();
            meta.retain(|key, _| !RESERVED_META.iter().any(|prefix| key.starts_with(prefix)));
            self.made |= meta.len() < count;
        }
    }

    /// For a content block, a resource, a template or a prompt.
    pub fn optional_fields(&mut self, fields: &mut Object) {
        let count = fields.len();
        fields.retain(|key, value| match key.as_str() {
            "title" | "description" | "mimeType" => value.is_string(),
            "size" => value.is_u64(),
            "annotations" => is_object_where(value, is_annotation),
            "icons" => is_list_of(value, is_icon),
            _ => !is_deeper_than(value, META_DEPTH),
        });
        self.made |= fields.len() < count;
        self.meta(fields);
    }
}

fn is_meta(value: &Value) -> bool {
    value.is_object() && !is_deeper_than(value, META_DEPTH)
}

fn is_object_where(value: &Value, is_valid: fn(&str, &Value) -> bool) -> bool {
    value.as_object().is_some_and(|fields| fields.iter().all(|(key, field)| is_valid(key, field)))
}

fn is_list_of(value: &Value, is_valid: fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(is_valid))
}

fn is_annotation(key: &str, value: &Value) -> bool {
    match key {
        "audience" => is_list_of(value, is_role),
        "priority" => value.as_f64().is_some_and(|priority| (0.0..=1.0).contains(&priority)),
        "lastModified" => value.as_str().is_some_and(is_timestamp),
        _ => !is_deeper_than(value, META_DEPTH),
    }
}

pub fn is_role(value: &Value) -> bool {
    value == "user" || value == "assistant"
}

/// RFC 3339, without the lower case and leap seconds that the official client refuses.
fn is_timestamp(text: &str) -> bool {
    text.is_ascii()
        && !text.contains(['t', 'z', ' '])
        && !text.contains(":60")
        && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

fn is_icon(value: &Value) -> bool {
    let is_field = |key: &str, value: &Value| match key {
        "src" | "mimeType" => value.is_string(),
        "sizes" => is_list_of(value, Value::is_string),
        "theme" => value == "light" || value == "dark",
        _ => false,
    };
    value.get("src").is_some() && is_object_where(value, is_field)
}
