//! Reads the arguments of a built-in tool.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::json;
use tabmux_protocol::{
    Json, Origin, TabHandle,
    call::{Failure, FailureKind},
    origin::Normalise,
    text::shortened,
};

use crate::builtin::{DEFAULT_MATCHES, MOST_MATCHES};

/// The fields that have not been read yet. Their values stay text, since one may be huge.
pub struct Arguments(BTreeMap<String, Json>);

pub struct FindTools {
    pub query: String,
    pub limit: usize,
}

pub struct CallTool {
    pub name: String,
    pub arguments: Json,
    pub tab: Option<TabHandle>,
}

pub struct OpenPage {
    /// As the browser writes it.
    pub url: String,
    pub origin: Origin,
}

impl Arguments {
    pub fn of(json: &Json) -> Result<Self, Failure> {
        json.parse().map(Self).map_err(|_| invalid("arguments", "expected an object"))
    }

    pub fn find_tools(&mut self) -> Result<FindTools, Failure> {
        let query = self.required("query")?;
        let limit = self.optional("limit")?.unwrap_or(DEFAULT_MATCHES);
        Ok(FindTools { query, limit: limit.clamp(1, MOST_MATCHES) })
    }

    pub fn call_tool(&mut self) -> Result<CallTool, Failure> {
        let (name, tab) = (self.required("name")?, self.optional("tab")?);
        let arguments = match self.0.remove("arguments").filter(|given| given.text() != "null") {
            None => Some(Json::empty_object()),
            // Models often write an object of no fixed shape as a JSON string.
            Some(given) => given.parse().map_or(Some(given), |text| Json::from_text(text).ok()),
        };
        let arguments = arguments.filter(|arguments| arguments.text().starts_with('{'));
        let arguments = arguments.ok_or_else(|| invalid("arguments", "expected an object"))?;
        Ok(CallTool { name, arguments, tab })
    }

    pub fn open_page(&mut self, normalise: Normalise) -> Result<OpenPage, Failure> {
        let page = normalise(self.required::<String>("url")?.trim()).and_then(|url| {
            Some(OpenPage { origin: Origin::of_url(&url).filter(Origin::is_web)?, url })
        });
        page.ok_or_else(|| invalid("url", "expected an http or https URL"))
    }

    /// For the caller, if `tool` has left a key unread.
    pub fn notice(&self, tool: &str) -> Option<String> {
        let key = json!(shortened(self.0.keys().next()?, 80));
        Some(format!("The schema of {tool} has no {key}, which was ignored."))
    }

    fn optional<T: DeserializeOwned>(&mut self, field: &str) -> Result<Option<T>, Failure> {
        let Some(value) = self.0.remove(field) else { return Ok(None) };
        value.parse().map_err(|error| {
            let why = error.to_string();
            invalid(field, &shortened(why.split(" at line ").next().unwrap_or_default(), 200))
        })
    }

    fn required<T: DeserializeOwned>(&mut self, field: &str) -> Result<T, Failure> {
        self.optional(field)?.ok_or_else(|| invalid(field, "it is required"))
    }
}

fn invalid(field: &str, why: &str) -> Failure {
    Failure::new(FailureKind::InvalidArguments, format!("Invalid argument \"{field}\": {why}."))
}
