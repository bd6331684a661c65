//! A result with too many values for a tree. Its data stays text, and a sample of it is checked.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use tabmux_protocol::Json;

use super::{
    REPEATED_BYTES, STRUCTURED_DEPTH, ToolResult, content::text_block, demote, fields::Repairs,
    is_mcp_result, repair,
};
use crate::{json, lint::Lint, output::ResultCheck};

pub fn of(returned: &Json, check: Option<&ResultCheck>) -> ToolResult {
    let sample = is_object(returned).then(|| json::sample(returned)).flatten();
    let envelope = sample.as_ref().filter(|sample| {
        let is_promised_data = check.is_some_and(|check| check.has_content)
            && sample.get("structuredContent").is_none();
        !is_promised_data && sample.as_object().is_some_and(is_mcp_result)
    });
    if let Some(envelope) = envelope
        && let Some((result, data)) = open_envelope(returned)
    {
        return with_data(result, &data, envelope.get("structuredContent"), check);
    }
    let mut result = json!({ "content": [] });
    if envelope.is_some_and(|envelope| envelope["isError"] == true) {
        result["isError"] = true.into();
    }
    if check.is_some() || returned.text().len() <= REPEATED_BYTES {
        return with_data(result, returned, sample.as_ref(), check);
    }
    say(&mut result, returned);
    ToolResult { is_error: result["isError"] == true, json: Json::of(&result), problem: None }
}

/// An MCP result whose `structuredContent` alone is bulky: the rest of it, and that.
fn open_envelope(returned: &Json) -> Option<(Value, Json)> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(returned.text()).ok()?;
    let data = Json::of(fields.remove("structuredContent")?);
    let Value::Object(rest) = json::parse(Json::of(&fields).text()).ok()? else { return None };
    Some((repair(rest, &mut Repairs::default()), data))
}

/// The bulky JSON that a result with no `structuredContent` has as its text.
pub fn data_in_text(result: &Value) -> Option<Json> {
    let lacks_data = result.get("structuredContent").is_none() && result["isError"] != true;
    let text = result["content"][0]["text"].as_str().filter(|_| lacks_data)?;
    json::bulky_shape(text)?;
    match json::read_payload(&Json::from_text(text.to_owned()).ok()?, "").ok()? {
        json::Payload::Bulky(data) => Some(data),
        json::Payload::Parsed(_) => None,
    }
}

/// Gives the result `data` as its `structuredContent` if clients take it as that, or else as text.
pub fn with_data(
    mut result: Value,
    data: &Json,
    sample: Option<&Value>,
    check: Option<&ResultCheck>,
) -> ToolResult {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Whole<'a> {
        #[serde(flatten)]
        rest: &'a Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        structured_content: Option<&'a Json>,
    }
    let is_structured = is_object(data) && data.shape().depth <= STRUCTURED_DEPTH;
    let broken = check.and_then(|check| match check.is_listed && !is_structured {
        true => Some("it holds no object".into()),
        false => check.run_on_sample(sample).err(),
    });
    let demotion = broken.as_ref().filter(|_| check.is_some_and(|check| check.is_listed));
    let structured_content = Some(data).filter(|_| is_structured && demotion.is_none());
    if structured_content.is_none() || result["content"][0].is_null() {
        say(&mut result, data);
    }
    if let Some(why) = demotion {
        demote(&mut result, why);
    }
    ToolResult {
        json: Json::of(&Whole { rest: &result, structured_content }),
        is_error: result["isError"] == true,
        problem: broken.map(|why| Lint::BrokenOutput(&why).at("the outputSchema")),
    }
}

fn say(result: &mut Value, data: &Json) {
    if result["content"][0]["text"] != data.text()
        && let Some(blocks) = result["content"].as_array_mut()
    {
        blocks.push(text_block(data.text().to_owned()));
    }
}

fn is_object(json: &Json) -> bool {
    json.text().starts_with('{')
}
