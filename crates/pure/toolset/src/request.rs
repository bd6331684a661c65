//! Reads the arguments of a built-in tool.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::json;
use tabmux_protocol::{
    Json, Origin, TabHandle,
    call::{CLIENTS_OWN_ARGUMENT, Failure, FailureKind},
    limits::STEPS,
    origin::Normalise,
    recipe::Recipe,
    step::Step,
    text::shortened,
};

use crate::builtin::{DEFAULT_MATCHES, MOST_MATCHES};

const REASON_CHARS: usize = 300;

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

pub struct RequestAccess {
    pub page: OpenPage,
    pub reason: String,
    pub control: bool,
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
            Some(given) => unquoted(given),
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

    pub fn request_access(&mut self, normalise: Normalise) -> Result<RequestAccess, Failure> {
        let page = self.open_page(normalise)?;
        let reason = shortened(&self.required::<String>("reason")?, REASON_CHARS);
        Ok(RequestAccess { page, reason, control: self.optional("control")?.unwrap_or(false) })
    }

    pub fn save_tool(&mut self) -> Result<Recipe, Failure> {
        let schema = self.optional::<Json>("inputSchema")?;
        let schema = schema
            .map(|it| unquoted(it).ok_or_else(|| invalid("inputSchema", "expected an object")));
        Ok(Recipe {
            name: self.required("name")?,
            description: self.required("description")?,
            input_schema: schema.transpose()?,
            steps: self.steps()?,
        })
    }

    pub fn steps(&mut self) -> Result<Vec<Step>, Failure> {
        let given = self.0.remove("steps").ok_or_else(|| invalid("steps", "it is required"))?;
        let steps = unquoted(given).and_then(|steps| steps.parse::<Vec<Json>>().ok());
        let steps = steps.filter(|steps| (1..=STEPS).contains(&steps.len()));
        let steps =
            steps.ok_or_else(|| invalid("steps", &format!("expected a list of 1 to {STEPS}")))?;
        let read = |(index, step): (usize, &Json)| {
            step.parse()
                .map_err(|error| invalid("steps", &format!("step {}: {}", index + 1, why(&error))))
        };
        steps.iter().enumerate().map(read).collect()
    }

    /// For the caller, if `tool` has left a key unread.
    pub fn notice(&self, tool: &str) -> Option<String> {
        let key = json!(shortened(self.0.keys().find(|key| *key != CLIENTS_OWN_ARGUMENT)?, 80));
        Some(format!("The schema of {tool} has no {key}, which was ignored."))
    }

    pub fn optional<T: DeserializeOwned>(&mut self, field: &str) -> Result<Option<T>, Failure> {
        let Some(value) = self.0.remove(field) else { return Ok(None) };
        value.parse().map_err(|error| invalid(field, &why(&error)))
    }

    pub fn required<T: DeserializeOwned>(&mut self, field: &str) -> Result<T, Failure> {
        self.optional(field)?.ok_or_else(|| invalid(field, "it is required"))
    }
}

/// Models often write an object or a list as a JSON string.
fn unquoted(given: Json) -> Option<Json> {
    given.parse().map_or(Some(given), |text| Json::from_text(text).ok())
}

fn why(error: &serde_json::Error) -> String {
    shortened(error.to_string().split(" at line ").next().unwrap_or_default(), 300)
}

pub fn invalid(field: &str, why: &str) -> Failure {
    Failure::new(FailureKind::InvalidArguments, format!("Invalid argument \"{field}\": {why}."))
}
