//! The two halves of a tool's result: its content, and its `structuredContent`. Some clients show a
//! model only the first and some only the second, so each half must say everything.

use serde_json::{Value, json};

use crate::Shape;

/// The fields that Tabmux may add to `structuredContent`.
pub const NOTICE: &str = "tabmux/notice";
pub const TEXT: &str = "tabmux/text";

/// Gives each half what only the other says, and both the notice.
pub fn even_out(result: &mut Value, notice: Option<&str>) {
    Difference::of(result).even_out(result, notice);
}

pub fn add_text(result: &mut Value, text: &str) {
    if let Some(content) = result["content"].as_array_mut() {
        content.push(json!({ "type": "text", "text": text }));
    }
}

/// Nothing, for a result that has one half only.
#[derive(Default)]
pub struct Difference {
    pub only_in_content: Vec<String>,
    pub only_in_structure: bool,
}

impl Difference {
    pub fn of(result: &Value) -> Self {
        let structure = &result["structuredContent"];
        let Some(fields) = structure.as_object() else { return Self::default() };
        // Servers wrap a value that is no object in one field.
        let only_field = fields.values().next().filter(|_| fields.len() == 1);
        let mut difference = Self { only_in_structure: !fields.is_empty(), ..Self::default() };
        for block in result["content"].as_array().into_iter().flatten() {
            let Some(text) = block["text"].as_str() else {
                if block["type"] == "resource_link" || block["resource"]["text"].is_string() {
                    difference.only_in_content.push(block.to_string());
                }
                continue;
            };
            let is_light = !Shape::of(text.as_bytes()).is_bulky();
            let read = is_light.then(|| serde_json::from_str::<Value>(text).ok()).flatten();
            let is = |value: &Value| value == text || read.as_ref() == Some(value);
            if is(structure) || only_field.is_some_and(is) {
                difference.only_in_structure = false;
            } else if !fields.values().any(is) {
                difference.only_in_content.push(text.to_owned());
            }
        }
        difference
    }

    /// [`even_out`], for a result whose difference is known.
    pub fn even_out(self, result: &mut Value, notice: Option<&str>) {
        let Self { only_in_content, only_in_structure } = self;
        if only_in_structure {
            add_text(result, &result["structuredContent"].to_string());
        }
        if !only_in_content.is_empty() {
            result["structuredContent"][TEXT] = only_in_content.join("\n").into();
        }
        if let Some(notice) = notice {
            add_text(result, notice);
            if let Some(Value::Object(structure)) = result.get_mut("structuredContent") {
                structure.insert(NOTICE.into(), notice.into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evened(texts: &[&str], structure: Value, notice: Option<&str>) -> (Vec<String>, Value) {
        let content: Vec<_> =
            texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        let mut result = json!({ "content": content, "structuredContent": structure });
        even_out(&mut result, notice);
        let texts = result["content"].as_array().unwrap().iter();
        let texts = texts.map(|block| block["text"].as_str().unwrap().to_owned()).collect();
        (texts, result["structuredContent"].take())
    }

    #[test]
    fn halves_that_agree_stay_as_they_are() {
        for (text, structure) in [
            ("{ \"id\": 7 }", json!({ "id": 7 })),
            ("Tea", json!({ "result": "Tea" })),
            ("[1]", json!({ "result": [1] })),
            ("Tea", Value::Null),
        ] {
            assert_eq!(
                evened(&[text], structure.clone(), None),
                (vec![text.to_owned()], structure)
            );
        }
    }

    #[test]
    fn each_half_gains_what_it_lacks() {
        let (texts, structure) = evened(&["Booked"], json!({ "id": 7 }), Some("It moved."));
        assert_eq!(texts, ["Booked", r#"{"id":7}"#, "It moved."]);
        assert_eq!(structure, json!({ "id": 7, TEXT: "Booked", NOTICE: "It moved." }));
    }
}
