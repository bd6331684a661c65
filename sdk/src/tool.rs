//! A page's tool: its checks, and the MCP forms of its definition and results.

use serde_json::{Map, Value, json};
use tabmux_events::Tool as EventTool;
use tabmux_protocol::{
    Json,
    call::{UNKNOWN, is_cut_off},
    limits::DEFINITION_BYTES,
    sdk::{STATUS_TOOL, TAB_ARGUMENT, TABS_TOOL, text_result},
};

const MAX_NAME_LENGTH: usize = 64;

pub struct Tool {
    pub name: String,
    definition: Value,
}

impl Tool {
    /// Refuses what would make a client refuse the whole list.
    pub fn new(mut definition: Map<String, Value>) -> Result<Self, String> {
        let name = definition.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let refuse = |reason: &str| Err(format!("Cannot register the tool `{name}`: {reason}."));
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.bytes().all(is_plain) {
            return refuse("a name is 1 to 64 letters, digits, `_`, `-` and `.`");
        }
        if [TABS_TOOL, STATUS_TOOL].contains(&name.as_str()) || EventTool::named(&name).is_some() {
            return refuse("a built-in tool has that name");
        }
        definition.retain(|_, value| !value.is_null());
        definition.entry("inputSchema").or_insert(json!({}));
        // MCP has none for an array or a scalar.
        definition.retain(|field, value| field != "outputSchema" || complete_schema(value));
        for (field, value) in &mut definition {
            match field.as_str() {
                "title" | "description" if !value.is_string() => {
                    return refuse(&format!("`{field}` must be a string"));
                }
                "inputSchema" if !complete_schema(value) => {
                    return refuse("`inputSchema` must be the JSON Schema of an object");
                }
                "annotations" if !value.is_object() => {
                    return refuse("`annotations` must be an object");
                }
                _ => {}
            }
        }
        let definition = Value::Object(definition);
        if Json::of(&definition).text().len() > DEFINITION_BYTES {
            return refuse(&format!("a definition is at most {DEFINITION_BYTES} bytes"));
        }
        Ok(Self { name, definition })
    }

    /// A tool that declares `tabId` itself keeps it as an ordinary argument.
    pub fn can_be_aimed(&self) -> bool {
        self.definition["inputSchema"]["properties"].get(TAB_ARGUMENT).is_none()
    }

    pub fn listing(&self) -> Value {
        let mut listing = self.definition.clone();
        if self.can_be_aimed() {
            listing["inputSchema"]["properties"][TAB_ARGUMENT] = json!({
                "type": "string",
                "description": "From list_browser_tabs. By default, the tab that was focused last.",
            });
        }
        listing
    }

    /// Only `required` and each property's `type`: a whole validator would outweigh the SDK.
    pub fn check(&self, arguments: &Map<String, Value>) -> Result<(), String> {
        let schema = &self.definition["inputSchema"];
        let mut required =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(missing) = required.find(|name| !arguments.contains_key(*name)) {
            return Err(format!("The argument `{missing}` is required."));
        }
        for (name, value) in arguments {
            if let Some(kind) = schema["properties"][name]["type"].as_str()
                && !has_type(value, kind)
            {
                return Err(format!("The argument `{name}` must be of type {kind}."));
            }
        }
        Ok(())
    }
}

/// Gives it the form that clients insist on, and tells whether it is an object's schema.
fn complete_schema(schema: &mut Value) -> bool {
    if let Some(parsed) = schema.as_str().and_then(|text| serde_json::from_str(text).ok()) {
        *schema = parsed;
    }
    spell_out(schema);
    let Some(schema) = schema.as_object_mut() else { return false };
    let kinds = schema.insert("type".into(), "object".into()).unwrap_or("object".into());
    let is_names =
        |list: &Value| list.as_array().is_some_and(|list| list.iter().all(Value::is_string));
    let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else {
        return false;
    };
    properties.values_mut().for_each(spell_out);
    properties.values().all(Value::is_object)
        && schema.get("required").is_none_or(is_names)
        && (kinds == "object"
            || kinds.as_array().is_some_and(|all| all.iter().any(|it| it == "object")))
}

/// `true` and `false` are schemas too.
fn spell_out(schema: &mut Value) {
    if let Value::Bool(allows) = *schema {
        *schema = if allows { json!({}) } else { json!({ "not": {} }) };
    }
}

fn has_type(value: &Value, kind: &str) -> bool {
    match kind {
        "string" => value.is_string(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}

/// An MCP result of whatever a tool returned.
pub fn result(returned: Value) -> Json {
    let is_block = |block: &Value| {
        let kinds = ["text", "image", "audio", "resource", "resource_link"];
        block["type"].as_str().is_some_and(|kind| kinds.contains(&kind))
    };
    let blocks = returned["content"].as_array().filter(|blocks| blocks.iter().all(is_block));
    let is_error = returned["isError"] == true;
    // Data can have a `content` too: an empty one, or the children of a rich-text editor's node.
    let is_result = |blocks: &Vec<Value>| {
        let fields = ["content", "structuredContent", "isError", "_meta"];
        let mut keys = returned.as_object().into_iter().flat_map(Map::keys);
        keys.all(|key| fields.contains(&key.as_str()))
            || !blocks.is_empty() && returned.get("type").is_none()
    };
    match &returned {
        Value::Null => text_result("Done.", false),
        Value::String(text) => text_result(text, false),
        _ if blocks.is_some_and(is_result) => Json::of(&returned),
        Value::Object(_) if !is_error => {
            let content = json!([{ "type": "text", "text": Json::of(&returned).text() }]);
            Json::of(&json!({ "content": content, "structuredContent": returned }))
        }
        _ => text_result(Json::of(&returned).text(), is_error),
    }
}

/// A request that got no answer may have been carried out all the same.
pub fn failure(message: &str) -> Json {
    match is_cut_off(message) {
        true => text_result(&format!("{}. {UNKNOWN}", message.trim_end_matches('.')), true),
        false => text_result(message, true),
    }
}
