//! Recipes: checked, put into words, bound to a call's arguments, and followed.

mod account;
mod bind;
mod check;
mod durable;
mod extract;
mod follow;
pub mod lesson;
mod request;
mod sign_in;
mod template;
mod url;

use serde_json::{Map, Value};
use tabmux_protocol::{
    Json,
    recipe::{Recipe, RecipeCall},
    step::{Step, Verb},
    tool::{Definition, Source},
};

pub use self::{
    account::account,
    bind::{Bound, bind, logged_arguments},
    check::read_file,
    durable::{make_durable, refs_of},
    extract::Extraction,
    follow::Place,
};

pub fn definition(recipe: &Recipe) -> Definition {
    let schema = || Json::of(&serde_json::json!({ "type": "object", "properties": {} }));
    let is_read_only = recipe.steps.iter().all(only_reads);
    Definition {
        name: recipe.name.clone(),
        description: recipe.description.clone(),
        input_schema: Some(recipe.input_schema.clone().unwrap_or_else(schema)),
        annotations: Some(Json::of(&serde_json::json!({ "readOnlyHint": is_read_only }))),
        source: Source::Recipe,
        ..Definition::default()
    }
}

pub fn call_of(recipe: &Recipe) -> RecipeCall {
    let mut files = Vec::new();
    for path in recipe.steps.iter().flat_map(|step| step.files.iter().flatten()) {
        files.extend(
            template::whole_input(path).map(str::to_owned).filter(|it| !files.contains(it)),
        );
    }
    RecipeCall { steps: recipe.steps.len(), files }
}

/// The hint follows from the steps, so that no file can claim it.
fn only_reads(step: &Step) -> bool {
    match step.verb {
        Verb::Wait | Verb::WaitGone | Verb::Scroll => true,
        Verb::Read => step.next.is_none(),
        Verb::Goto | Verb::Request => {
            request::method(step) == "GET" && !url::is_any_page(step.value.as_deref())
        }
        _ => false,
    }
}

/// The properties of its `inputSchema`, and the names of those that are required.
struct Inputs {
    declared: Map<String, Value>,
    required: Vec<Value>,
}

impl Inputs {
    fn of(recipe: &Recipe) -> Self {
        let schema = recipe.input_schema.as_ref().and_then(|it| it.parse::<Value>().ok());
        let schema = schema.unwrap_or_default();
        Self {
            declared: schema["properties"].as_object().cloned().unwrap_or_default(),
            required: schema["required"].as_array().cloned().unwrap_or_default(),
        }
    }

    fn is_required(&self, name: &str) -> bool {
        self.required.iter().any(|it| it == name)
    }

    fn may_be_absent(&self, name: &str) -> bool {
        !self.is_required(name) && self.declared.get(name).is_some_and(|it| it["default"].is_null())
    }
}
