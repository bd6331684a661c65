//! Which events a reader wants.

use serde_json::Value;

use crate::event::{Event, Kind, LAST_TIMESTAMP};

pub(crate) const MAX_LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub(crate) kind: Option<Kind>,
    /// A part of the path.
    pub(crate) path: Option<String>,
    /// A part of the element's name, id, class or text, in lower case.
    element: Option<String>,
    /// Both ends are included.
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) limit: usize,
}

impl Filter {
    pub const DEFAULT_LIMIT: usize = 100;

    /// Reads a tool's arguments. `null` and `""` count as absent, since models send them for that.
    pub fn parse(arguments: &Value, default_limit: usize) -> Result<Self, String> {
        let text = |name| read(arguments, name, "a string", |value| value.as_str());
        let time = |name| {
            let milliseconds = |value: &Value| Some((value.as_f64()? as u64).min(LAST_TIMESTAMP));
            read(arguments, name, "a number of milliseconds since 1970", milliseconds)
        };
        let kind = read(arguments, "type", "navigation, click, input or custom", |value| {
            Kind::ALL.into_iter().find(|kind| value == kind.name())
        })?;
        let limits = format!("a whole number from 0 to {MAX_LIMIT}");
        let limit = read(arguments, "limit", &limits, |value| {
            usize::try_from(value.as_u64()?).ok().filter(|limit| *limit <= MAX_LIMIT)
        })?;
        Ok(Self {
            kind,
            path: text("path")?.map(Into::into),
            element: text("element")?.map(lower_case),
            start: time("startTime")?.unwrap_or(0),
            end: time("endTime")?.unwrap_or(LAST_TIMESTAMP),
            limit: limit.unwrap_or(default_limit),
        })
    }

    pub fn matches(&self, event: &Event) -> bool {
        let in_path = |part: &str| event.path.as_ref().is_some_and(|path| path.contains(part));
        let in_element = |part: &str| {
            let Event { element, element_id, element_class, element_text, .. } = event;
            let texts = [element, element_id, element_class, element_text];
            texts.into_iter().flatten().any(|text| lower_case(text).contains(part))
        };
        (self.start..=self.end).contains(&event.timestamp)
            && self.kind.is_none_or(|kind| kind == event.kind)
            && self.path.as_deref().is_none_or(in_path)
            && self.element.as_deref().is_none_or(in_element)
    }
}

fn lower_case(text: &str) -> String {
    // The browser has Unicode's tables already, so the SDK's visitors need not download Rust's.
    #[cfg(all(feature = "store", target_arch = "wasm32"))]
    return js_sys::JsString::from(text).to_lower_case().into();
    #[cfg(not(all(feature = "store", target_arch = "wasm32")))]
    text.to_lowercase()
}

fn read<'a, T>(
    arguments: &'a Value,
    name: &str,
    expected: &str,
    convert: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, String> {
    let given = arguments.get(name).filter(|value| !value.is_null() && *value != "");
    given.map(|value| convert(value).ok_or(format!("`{name}` must be {expected}."))).transpose()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::event::tests::{NOW, event};

    #[test]
    fn every_given_condition_must_hold() {
        let fields = json!({ "type": "click", "timestamp": NOW, "path": "/a/cart", "elementText": "Köp Nu" });
        let click = Event { timestamp: 5, ..event(fields).unwrap() };
        let cases = [
            (json!({ "type": null, "path": "" }), true),
            (json!({ "type": "click", "path": "cart", "startTime": 5, "endTime": 5 }), true),
            (json!({ "element": "KÖP" }), true),
            (json!({ "type": "input" }), false),
            (json!({ "path": "/b" }), false),
            (json!({ "startTime": 6 }), false),
            (json!({ "endTime": 4 }), false),
            (json!({ "element": "sell" }), false),
        ];
        for (arguments, expected) in cases {
            assert_eq!(Filter::parse(&arguments, 1).unwrap().matches(&click), expected);
        }
    }

    #[test]
    fn a_wrong_argument_is_named() {
        let cases = [("limit", json!(10_001)), ("type", json!("tap")), ("endTime", json!("now"))];
        for (name, value) in cases {
            let error = Filter::parse(&json!({ name: value }), 1).unwrap_err();
            assert!(error.starts_with(&format!("`{name}` must be")), "{error}");
        }
    }
}
