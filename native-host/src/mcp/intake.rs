//! Readies a client's message for rmcp, which parses all of it into a tree of bounded depth.

use std::{borrow::Cow, collections::BTreeMap};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabmux_protocol::{Json, Shape, surrogates};

/// The one argument of a call whose real ones travel through rmcp as text.
const AS_TEXT: &str = "tabmux/arguments";
/// Well within what rmcp reads. The hub holds arguments to the stated limit.
const PARSED_DEPTH: usize = 100;
const OUTLINE_BYTES: usize = 4_096;

type Fields = BTreeMap<String, Json>;

/// Mends half an emoji, and keeps deep or bulky arguments from the parser.
pub fn prepare(message: &[u8]) -> Cow<'_, [u8]> {
    let message = match str::from_utf8(message) {
        Ok(text) if surrogates::may_be_in(text) => Cow::Owned(surrogates::mend(text.into()).into()),
        _ => Cow::Borrowed(message),
    };
    let shape = Shape::of(&message);
    let is_awkward = shape.depth > PARSED_DEPTH || shape.is_bulky();
    is_awkward.then(|| with_arguments_as_text(&message)).flatten().map_or(message, Cow::Owned)
}

fn with_arguments_as_text(message: &[u8]) -> Option<Vec<u8>> {
    let mut request: Fields = serde_json::from_slice(message).ok()?;
    let mut params: Fields = request.get("params")?.parse().ok()?;
    let arguments = params.get_mut("arguments").filter(|it| it.text().starts_with('{'))?;
    *arguments = Json::of(&json!({ AS_TEXT: arguments.text() }));
    request.insert("params".into(), Json::of(&params));
    serde_json::to_vec(&request).ok()
}

/// A request's arguments as the client wrote them.
pub fn arguments(parsed: Option<Map<String, Value>>) -> Json {
    let parsed = parsed.unwrap_or_default();
    let text = parsed.get(AS_TEXT).filter(|_| parsed.len() == 1).and_then(Value::as_str);
    let written =
        text.filter(|text| text.starts_with('{')).map(|text| Json::from_text(text.into()));
    written.and_then(Result::ok).unwrap_or_else(|| Json::of(&parsed))
}

/// The top level of a message that is too long to keep, wherever in it the `id` stands.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

#[derive(Default, Deserialize)]
pub struct Envelope {
    pub id: Option<rmcp::model::RequestId>,
    pub method: Option<Value>,
}

impl Outline {
    pub fn read(&mut self, bytes: &[u8]) {
        for byte in bytes {
            let before = self.depth;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.is_in_string ^= true,
                _ if self.is_in_string => self.is_escaped = *byte == b'\\',
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if before.min(self.depth) <= 1 && self.kept.len() < OUTLINE_BYTES {
                self.kept.push(*byte);
            }
        }
    }

    pub fn envelope(&self) -> Envelope {
        serde_json::from_slice(&self.kept).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through_the_parser(arguments: &str) -> String {
        let message = format!(r#"{{"id":1,"params":{{"name":"echo","arguments":{arguments}}}}}"#);
        let mut parsed: Value = serde_json::from_slice(&prepare(message.as_bytes())).unwrap();
        let parsed = serde_json::from_value(parsed["params"]["arguments"].take()).unwrap();
        super::arguments(parsed).text().to_owned()
    }

    #[test]
    fn arguments_of_any_depth_or_bulk_arrive_as_written() {
        let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(500), "]".repeat(500));
        let bulky = format!(r#"{{"a":[{}0]}}"#, "0,".repeat(200_000));
        for arguments in [r#"{"a":1}"#, &deep, &bulky] {
            assert_eq!(through_the_parser(arguments), arguments);
        }
        assert_eq!(through_the_parser(r#"{"a":"\ud83d"}"#), "{\"a\":\"\u{fffd}\"}");
    }

    #[test]
    fn the_outline_finds_the_id_after_anything() {
        let message =
            r#"{"params":{"id":1,"a":["}\"\\",{"id":2}]},"method":"tools/call","id":"x\"y"}"#;
        let mut outline = Outline::default();
        message.as_bytes().chunks(3).for_each(|piece| outline.read(piece));
        let Envelope { id, method } = outline.envelope();
        assert_eq!((json!(id), json!(method)), (json!("x\"y"), json!("tools/call")));
    }
}
