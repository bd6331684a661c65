//! Resources and prompts, made valid for MCP clients.

use std::collections::{BTreeMap, HashSet};

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Origin,
    call::{Failure, FailureKind},
    catalog::{Listed, SiteLibrary, resource_uri},
    limits::{DEFINITION_BYTES, TOOLS_PER_FRAME},
    provider::Library,
    text::clip,
};

use crate::{
    json::{self, Object},
    result::{
        content,
        fields::{Repairs, is_role},
    },
};

/// Drops what is unusable. `label` is for resource URIs; `stable_name` names a prompt.
pub fn list(
    origin: &Origin,
    label: &str,
    library: &Library,
    stable_name: impl Fn(&str) -> String,
) -> SiteLibrary {
    let listed_uri = |own: &str| resource_uri(label, own);
    SiteLibrary {
        origin: origin.clone(),
        resources: entries(origin, &library.resources, "uri", &listed_uri),
        templates: entries(origin, &library.templates, "uriTemplate", &listed_uri),
        prompts: entries(origin, &library.prompts, "name", &stable_name),
    }
}

/// `key` is the field that identifies an entry.
fn entries(
    origin: &Origin,
    given: &[Json],
    key: &str,
    rename: &dyn Fn(&str) -> String,
) -> Vec<Listed> {
    let entry = |given: &Json| {
        let Value::Object(mut fields) = json::read(given).ok()?.value else { return None };
        let own_name = fields.get(key)?.as_str().filter(|own| !own.is_empty())?.to_owned();
        let name = rename(&own_name);
        Repairs::default().optional_fields(&mut fields);
        if let Some(arguments) = fields.get_mut("arguments") {
            *arguments = prompt_arguments(arguments);
        }
        let mut object = Value::from(fields);
        if !object["name"].is_string() {
            object["name"] = own_name.as_str().into();
        }
        object[key] = name.as_str().into();
        object["_meta"]["tabmux/origin"] = json!(origin);
        object["_meta"]["tabmux/name"] = own_name.as_str().into();
        Some(Listed {
            name,
            origin: origin.clone(),
            own_name,
            mcp: Json::of(&object),
            recipe: None,
        })
    };
    let mut seen = HashSet::new();
    let small = given.iter().filter(|given| given.text().len() <= DEFINITION_BYTES);
    let distinct = small.filter_map(entry).filter(|entry| seen.insert(entry.name.clone()));
    distinct.take(TOOLS_PER_FRAME).collect()
}

fn prompt_arguments(given: &Value) -> Value {
    let named = given.as_array().into_iter().flatten().filter(|given| given["name"].is_string());
    let repair = |given: &Object| {
        let mut argument = given.clone();
        let mut repairs = Repairs::default();
        repairs.optional_fields(&mut argument);
        repairs.remove_unless(&mut argument, "required", Value::is_boolean);
        argument
    };
    named.filter_map(Value::as_object).map(repair).collect()
}

/// Refuses a request for a listed prompt that lacks a required argument.
pub fn check_prompt_arguments(prompt: &Listed, arguments: &Json) -> Result<(), Failure> {
    let given: BTreeMap<String, Option<IgnoredAny>> = arguments.parse().unwrap_or_default();
    let prompt: Value = prompt.mcp.parse().unwrap_or_default();
    let required = prompt["arguments"].as_array().into_iter().flatten();
    let required =
        required.filter(|it| it["required"] == true).filter_map(|it| it["name"].as_str());
    let missing = required.filter(|name| given.get(*name).is_none_or(Option::is_none));
    let faults: Vec<_> = missing.map(|name| format!("{} is required", json!(name))).collect();
    if faults.is_empty() {
        return Ok(());
    }
    let message = format!("Invalid arguments: {}.", clip(&faults.join("; "), 1_000));
    Err(Failure::new(FailureKind::InvalidArguments, message))
}

/// A valid `ReadResourceResult`. Its URIs stay the provider's own.
pub fn resource_result(returned: &Json) -> Result<Json, Failure> {
    let malformed = || {
        let message = "The resource's provider did not answer with \
                       `{ contents: [{ uri, text or blob }] }`.";
        Failure::new(FailureKind::Threw, message)
    };
    let mut value = json::read_whole(returned, "the resource")?.value;
    let contents = value.get_mut("contents").and_then(Value::as_array_mut).ok_or_else(malformed)?;
    for item in contents.iter_mut() {
        let fields = item.as_object_mut().ok_or_else(malformed)?;
        content::resource_contents(fields, &mut Repairs::default()).ok_or_else(malformed)?;
    }
    Ok(result_with(value, &["contents"]))
}

/// A valid `GetPromptResult`.
pub fn prompt_result(returned: &Json) -> Result<Json, Failure> {
    let mut value = json::read_whole(returned, "the prompt")?.value;
    if value.is_string() {
        value = json!({ "messages": [value] });
    }
    let Some(Value::Array(messages)) = value.get_mut("messages") else {
        let message = "The prompt's provider did not answer with `{ messages: [...] }`.";
        return Err(Failure::new(FailureKind::Threw, message));
    };
    *messages = std::mem::take(messages).into_iter().flat_map(prompt_messages).collect();
    Ok(result_with(value, &["messages", "description"]))
}

/// MCP has one block in a message, so a list of blocks becomes several messages.
fn prompt_messages(mut given: Value) -> impl Iterator<Item = Value> {
    let role = given.get("role").filter(|role| is_role(role)).cloned().unwrap_or("user".into());
    let content = given.get_mut("content").map(Value::take).unwrap_or(given);
    let blocks = content::blocks(Some(content), &mut Repairs::default());
    blocks.into_iter().map(move |block| json!({ "role": role, "content": block }))
}

fn result_with(mut result: Value, keys: &[&str]) -> Json {
    if let Some(fields) = result.as_object_mut() {
        fields.retain(|key, _| key == "_meta" || keys.contains(&key.as_str()));
        let mut repairs = Repairs::default();
        repairs.meta(fields);
        repairs.remove_unless(fields, "description", Value::is_string);
    }
    Json::of(&result)
}
