//! `structuredContent` with too many values for a tree. rmcp takes nothing but trees, so the data
//! passes through it as one string under a secret key, and is put back as the message is written.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::OnceLock,
};

use serde_json::{Value, json};
use tabmux_protocol::{Json, call::Reply, halves, limits::PARSED_VALUES};

/// No page can guess it, and so none can have a string of its own taken for JSON.
static KEY: OnceLock<String> = OnceLock::new();

/// The reply's result, with bulky data folded into a string.
pub fn fold(reply: &Reply) -> Value {
    folded(reply).unwrap_or_else(|| reply.without_notice())
}

fn folded(reply: &Reply) -> Option<Value> {
    let result =
        reply.outcome.as_ref().ok().filter(|result| result.text().len() > PARSED_VALUES)?;
    let mut fields: BTreeMap<String, Json> =
        result.shape().is_bulky().then(|| result.parse().ok())??;
    let data = fields.remove("structuredContent").filter(|data| data.shape().is_bulky())?;
    let mut result = Reply { outcome: Ok(Json::of(&fields)), ..reply.clone() }.without_notice();
    if result["content"].as_array()?.iter().all(|block| block["text"] != data.text()) {
        halves::add_text(&mut result, data.text());
    }
    let key = KEY.get_or_init(|| format!("{:x}", RandomState::new().hash_one(())));
    result["structuredContent"] = json!({ key: data.text() });
    Some(result)
}

/// How many bytes shorter a result, or its `structuredContent`, will be once it is unfolded.
pub fn saving(value: &Value) -> usize {
    let structure = value.get("structuredContent").unwrap_or(value);
    let data = KEY.get().and_then(|key| structure.get(key)?.as_str()).unwrap_or_default();
    data.bytes().filter(|byte| matches!(byte, b'"' | b'\\')).count()
}

/// The JSON text with each folded string replaced by its fields; `None` if it has none.
pub fn unfold(text: &[u8]) -> Option<Vec<u8>> {
    let marker = format!("\"{}\":", KEY.get()?);
    let (mut unfolded, mut rest) = (Vec::new(), text);
    while let Some(at) = memchr::memmem::find(rest, marker.as_bytes()) {
        let string = &rest[at + marker.len()..];
        let mut strings = serde_json::Deserializer::from_slice(string).into_iter::<String>();
        // Outside its strings JSON may have line breaks, which would end the message.
        let data = strings.next()?.ok()?.replace(['\n', '\r'], " ");
        unfolded.extend_from_slice(&rest[..at]);
        unfolded.extend_from_slice(data.strip_prefix('{')?.strip_suffix('}')?.as_bytes());
        rest = &string[strings.byte_offset()..];
    }
    (!unfolded.is_empty()).then(|| [&unfolded, rest].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folded_data_comes_back_whole_beside_what_was_added() {
        let data = json!({ "rows": vec!["\"é"; PARSED_VALUES] });
        let text = format!(
            r#"{{"content":[{{"type":"text","text":"Rows"}}],"structuredContent":{data:#}}}"#
        );
        let reply = Reply::of(Default::default(), Ok(Json::from_text(text).unwrap()));
        let mut result = fold(&reply);
        assert!(!Json::of(&result).shape().is_bulky());
        halves::even_out(&mut result, Some("It moved."));

        let written = unfold(result.to_string().as_bytes()).unwrap();
        assert!(
            !written.contains(&b'\n')
                && written.len() <= result.to_string().len() - saving(&result)
        );
        let read: Value = serde_json::from_slice(&written).unwrap();
        let whole =
            json!({ "rows": data["rows"], halves::TEXT: "Rows", halves::NOTICE: "It moved." });
        assert_eq!(read["structuredContent"], whole);
        assert_eq!(read["content"][1]["text"], format!("{data:#}"));
    }
}
