//! MCP content blocks. One that is beyond repair is delivered as text.

use serde_json::{Value, json};

use super::fields::Repairs;
use crate::json::Object;

/// Each kind of block, with the field that holds its substance.
const KINDS: [(&str, &str); 5] = [
    ("text", "text"),
    ("image", "data"),
    ("audio", "data"),
    ("resource", "resource"),
    ("resource_link", "uri"),
];

pub fn text_block(text: String) -> Value {
    let mut block = json!({ "type": "text" });
    block["text"] = text.into();
    block
}

pub fn is_block(value: &Value) -> bool {
    KINDS.iter().any(|(kind, field)| value["type"] == *kind && value.get(field).is_some())
}

/// A block or a list of blocks with no result around it, and no field to suggest other data.
pub fn is_only_blocks(value: &Value) -> bool {
    let is_block_key = |key: &String| {
        matches!(&**key, "type" | "mimeType" | "annotations" | "_meta" | "name")
            || KINDS.iter().any(|(_, field)| field == key)
    };
    let is_bare = |value: &Value| {
        is_block(value) && value.as_object().is_some_and(|block| block.keys().all(is_block_key))
    };
    match value {
        Value::Array(items) => !items.is_empty() && items.iter().all(is_bare),
        value => is_bare(value),
    }
}

/// Text, unless it is the `data:` URL of an image or a sound.
pub fn of_string(text: String) -> Value {
    let media = split_data_url(&text).and_then(|(mime_type, data)| {
        let kind = mime_type.split('/').next().filter(|kind| ["image", "audio"].contains(kind))?;
        is_base64(data).then(|| json!({ "type": kind, "data": data, "mimeType": mime_type }))
    });
    media.unwrap_or_else(|| text_block(text))
}

pub fn blocks(content: Option<Value>, repairs: &mut Repairs) -> Vec<Value> {
    let given = match content {
        Some(Value::Array(blocks)) => blocks,
        single => {
            repairs.note();
            single.into_iter().filter(|block| !block.is_null()).collect()
        }
    };
    given.into_iter().map(|given| block(given, repairs)).collect()
}

fn block(given: Value, repairs: &mut Repairs) -> Value {
    let unusable = match given {
        Value::Object(mut fields) => match repair(&mut fields, repairs) {
            Some(()) => return fields.into(),
            None => fields.into(),
        },
        other => other,
    };
    repairs.note();
    text_block(into_text(unusable))
}

fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn repair(block: &mut Object, repairs: &mut Repairs) -> Option<()> {
    if !block.contains_key("type") && block.len() == 1 && block.contains_key("text") {
        block.insert("type".into(), "text".into());
        repairs.note();
    }
    match block.get("type")?.as_str()? {
        "text" => text(block.get_mut("text")?, repairs),
        "image" | "audio" => media(block, repairs)?,
        "resource" => resource_contents(block.get_mut("resource")?.as_object_mut()?, repairs)?,
        "resource_link" => {
            let uri = block.get("uri").filter(|uri| uri.is_string())?.clone();
            if !block.get("name").is_some_and(Value::is_string) {
                block.insert("name".into(), uri);
                repairs.note();
            }
        }
        _ => return None,
    }
    repairs.optional_fields(block);
    Some(())
}

fn text(text: &mut Value, repairs: &mut Repairs) {
    if !text.is_string() {
        let written = text.to_string();
        repairs.replace(text, written.into());
    }
}

fn media(block: &mut Object, repairs: &mut Repairs) -> Option<()> {
    if !block.get("mimeType").is_some_and(Value::is_string) {
        let data = block.get("data")?.as_str()?;
        let mime_type = split_data_url(data).map(|(named, _)| named).or(image_type(data))?.into();
        block.insert("mimeType".into(), mime_type);
        repairs.note();
    }
    base64(block.get_mut("data")?, repairs)
}

/// The text or blob of a resource, embedded in a block or read on its own.
pub fn resource_contents(contents: &mut Object, repairs: &mut Repairs) -> Option<()> {
    contents.get("uri")?.as_str()?;
    repairs.remove_unless(contents, "text", |text| !text.is_null());
    match contents.get_mut("text") {
        Some(given) => text(given, repairs),
        None => base64(contents.get_mut("blob")?, repairs)?,
    }
    repairs.optional_fields(contents);
    Some(())
}

/// Accepts a `data:` URL, line breaks, the URL-safe alphabet and missing padding.
fn base64(data: &mut Value, repairs: &mut Repairs) -> Option<()> {
    let given = data.as_str()?;
    if !is_base64(given) {
        let encoded = split_data_url(given).map_or(given, |(_, encoded)| encoded);
        let mut mended = encoded.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
        mended.push_str(&"=".repeat(mended.len().next_multiple_of(4) - mended.len()));
        repairs.replace(data, is_base64(&mended).then_some(mended)?.into());
    }
    Some(())
}

fn is_base64(text: &str) -> bool {
    let digits = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    // Without a branch for each byte, since an image has millions.
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/');
    text.len().is_multiple_of(4) && digits.bytes().fold(true, |all, byte| all & is_digit(byte))
}

fn split_data_url(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("data:")?.split_once(";base64,")
}

fn image_type(base64: &str) -> Option<&'static str> {
    let signatures = [("iVBORw0KGg", "image/png"), ("/9j/", "image/jpeg"), ("R0lGOD", "image/gif")];
    signatures.into_iter().find(|(start, _)| base64.starts_with(start)).map(|(_, name)| name)
}
