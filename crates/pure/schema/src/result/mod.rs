//! Makes a valid MCP `CallToolResult` of whatever a tool returned.
//!
//! The text is parsed once. If it needs no repair, the same text goes on.

mod bulky;
pub mod content;
pub mod fields;

use serde::Serialize;
use serde_json::{Value, json};
use tabmux_protocol::{Json, call::Failure, tool::Problem};

use self::{content::text_block, fields::Repairs};
use crate::{
    json::{self, Object, Parsed, Payload},
    lint::Lint,
    output::ResultCheck,
};

const RESULT_KEYS: [&str; 5] = ["content", "structuredContent", "isError", "_meta", "resultType"];
/// A larger object goes out as text alone, unless a schema promises it: twice is too much.
const REPEATED_BYTES: usize = 1024 * 1024;
/// Leaves room for the envelope within the 128 levels that clients read.
const STRUCTURED_DEPTH: usize = 120;

/// A valid MCP `CallToolResult`.
pub struct ToolResult {
    pub json: Json,
    pub is_error: bool,
    /// Set if the result broke the tool's own `outputSchema`.
    pub problem: Option<Problem>,
}

pub fn of(returned: &Json, check: Option<&ResultCheck>) -> Result<ToolResult, Failure> {
    let payload = json::read_payload(returned, "the result").map_err(|refusal| {
        Failure::new(refusal.kind, format!("The tool ran. {}", refusal.message))
    })?;
    let Parsed { value, json } = match payload {
        Payload::Parsed(parsed) => parsed,
        Payload::Bulky(json) => return Ok(bulky::of(&json, check)),
    };
    let bytes = json.text().len();
    let mut repairs = Repairs::default();
    let is_promised_data = check.is_some_and(|check| {
        check.has_content
            && value.get("structuredContent").is_none()
            && value["isError"] != true
            && check.run(&value, bytes).is_ok()
    });
    let mut result = match value {
        Value::Object(fields) if !is_promised_data && is_mcp_result(&fields) => {
            repair(fields, &mut repairs)
        }
        Value::String(text) if check.is_none() && !text.starts_with("data:") => {
            let json = Json::of(&TextResult { content: [Text { r#type: "text", text: &json }] });
            return Ok(ToolResult { json, is_error: false, problem: None });
        }
        value => {
            repairs.note();
            wrap(value, &json, check.is_some())
        }
    };
    if let Some(data) = check.and_then(|_| bulky::data_in_text(&result)) {
        return Ok(bulky::with_data(result, &data, json::sample(&data).as_ref(), check));
    }
    let broken =
        check.and_then(|check| hold_to_schema(&mut result, check, bytes, &mut repairs).err());
    let problem = broken.map(|why| Lint::BrokenOutput(&why).at("the outputSchema"));
    let json = if repairs.any() { Json::of(&result) } else { json };
    Ok(ToolResult { json, is_error: result["isError"] == true, problem })
}

/// Takes a string's JSON text as it is, without escaping it again.
#[derive(Serialize)]
struct TextResult<'a> {
    content: [Text<'a>; 1],
}

#[derive(Serialize)]
struct Text<'a> {
    r#type: &'static str,
    text: &'a Json,
}

/// Tells an MCP result, however sloppy, from data that happens to have a `content` field.
fn is_mcp_result(fields: &Object) -> bool {
    let has_only_result_keys = fields.keys().all(|key| RESULT_KEYS.contains(&key.as_str()));
    // The nodes of rich-text editors have a `type`, and children that look like text blocks.
    let blocks = fields.get("content").filter(|_| !fields.contains_key("type"));
    let blocks = blocks.and_then(Value::as_array);
    fields.get("isError") == Some(&Value::Bool(true))
        || blocks.is_some_and(|blocks| has_only_result_keys || blocks.iter().any(content::is_block))
        || (has_only_result_keys && fields.contains_key("structuredContent"))
}

fn repair(fields: Object, repairs: &mut Repairs) -> Value {
    let (mut result, mut foreign): (Object, Object) =
        fields.into_iter().partition(|(key, _)| RESULT_KEYS.contains(&key.as_str()));
    // The server that answers the client sets this, if the client's revision has it.
    repairs.remove_unless(&mut result, "resultType", |_| false);
    repairs.meta(&mut result);
    if let Some(flag) = result.get_mut("isError").filter(|flag| !flag.is_boolean()) {
        let is_unset = [json!(null), json!(0), json!(""), json!("false")].contains(flag);
        repairs.replace(flag, (!is_unset).into());
    }
    let mut blocks = content::blocks(result.get_mut("content").map(Value::take), repairs);
    if let Some(structured) = result.get("structuredContent").filter(|value| !value.is_null()) {
        if blocks.is_empty() {
            repairs.note();
            blocks.push(text_block(structured.to_string()));
        } else if !is_structured(structured) && !is_said(&blocks[0], structured) {
            foreign.insert("structuredContent".into(), structured.clone());
        }
    }
    repairs.remove_unless(&mut result, "structuredContent", is_structured);
    if !foreign.is_empty() {
        repairs.note();
        blocks.push(text_block(Value::from(foreign).to_string()));
    }
    result.insert("content".into(), blocks.into());
    result.into()
}

/// Whether a block is just this value, written as text.
fn is_said(block: &Value, value: &Value) -> bool {
    let text = &block["text"];
    text == value
        || text.as_str().is_some_and(|text| json::parse(text).is_ok_and(|said| said == *value))
}

fn is_structured(value: &Value) -> bool {
    value.is_object() && !json::is_deeper_than(value, STRUCTURED_DEPTH)
}

/// The result for a plain value, whose text is `json`.
fn wrap(value: Value, json: &Json, has_schema: bool) -> Value {
    let is_wanted = has_schema || json.text().len() <= REPEATED_BYTES;
    let mut result = json!({});
    result["content"] = match value {
        Value::Null => vec![text_block("The tool ran and returned nothing.".into())],
        Value::String(text) => vec![content::of_string(text)],
        value if !has_schema && content::is_only_blocks(&value) => {
            content::blocks(Some(value), &mut Repairs::default())
        }
        value => {
            if is_wanted && is_structured(&value) {
                result["structuredContent"] = value;
            }
            vec![text_block(json.text().into())]
        }
    }
    .into();
    result
}

/// A client that knows the schema throws away any result that fails it, except an error. So a
/// failing result becomes an error that keeps its text and says that the tool did run.
fn hold_to_schema(
    result: &mut Value,
    check: &ResultCheck,
    bytes: usize,
    repairs: &mut Repairs,
) -> Result<(), String> {
    let text = result["content"][0]["text"].as_str();
    let in_text = || text.map(|text| json::parse(text).unwrap_or_else(|_| text.into()));
    let outcome = match result.get("structuredContent") {
        Some(structured) => check.run(structured, bytes),
        None if result["isError"] == true => Ok(()),
        None => match in_text() {
            Some(value) if !check.is_listed => check.run(&value, bytes),
            Some(value) if is_structured(&value) => {
                let outcome = check.run(&value, bytes);
                repairs.replace(&mut result["structuredContent"], value);
                outcome
            }
            _ => Err("it holds no object".into()),
        },
    };
    if let (Err(why), true) = (&outcome, check.is_listed) {
        repairs.note();
        demote(result, why);
    }
    outcome
}

fn demote(result: &mut Value, why: &str) {
    let structured = result.as_object_mut().and_then(|all| all.shift_remove("structuredContent"));
    let unsaid = structured.filter(|structured| !is_said(&result["content"][0], structured));
    let note = (result["isError"] != true).then(|| {
        format!(
            "The tool ran and gave the result above, so do not repeat the call. It is marked as an \
             error only because it does not match the tool's outputSchema: {why}."
        )
    });
    if let Some(blocks) = result["content"].as_array_mut() {
        blocks
            .extend(unsaid.map(|value| value.to_string()).into_iter().chain(note).map(text_block));
    }
    result["isError"] = true.into();
}
