//! A browser's replies as MCP results that the client's revision and size limit allow.

use rmcp::{
    ErrorData,
    model::{CallToolResult, ContentBlock, GetPromptResult, ProtocolVersion, ReadResourceResult},
};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind, Reply},
    catalog::{resource_uri, split_resource_uri},
};

use super::overflow::Overflow;

/// More than a reply's notice and `_meta` add to its result.
const DRESSING_BYTES: usize = 200;

pub fn tool(
    reply: &Reply,
    overflow: &Overflow,
    revision: &ProtocolVersion,
    has_output_schema: impl FnOnce() -> bool,
) -> CallToolResult {
    let mut result = reply.tool_result();
    let notice = reply.notice.as_ref().map_or(0, String::len);
    let size =
        reply.outcome.as_ref().map(|result| result.text().len() + 2 * notice + DRESSING_BYTES);
    if !size.is_ok_and(|size| overflow.fits(size)) {
        result = overflow.fit_tool_result(result, has_output_schema());
    }
    for block in result["content"].as_array_mut().into_iter().flatten() {
        downgrade(block, revision);
    }
    serde_json::from_value(result).unwrap_or_else(|error| {
        let message = format!("The tool ran, but its result is not valid MCP: {error}.");
        CallToolResult::error(vec![ContentBlock::text(message)])
    })
}

pub fn prompt(
    outcome: Result<Json, Failure>,
    overflow: &Overflow,
    revision: &ProtocolVersion,
) -> Result<GetPromptResult, ErrorData> {
    let result = outcome.map_err(error)?;
    let mut result: Value = if overflow.fits(result.text().len()) {
        result.parse().map_err(malformed)?
    } else {
        let notice = json!({ "type": "text", "text": overflow.set_aside(result.text()) });
        json!({ "messages": [{ "role": "user", "content": notice }] })
    };
    let messages = result.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    messages
        .filter_map(|message| message.get_mut("content"))
        .for_each(|block| downgrade(block, revision));
    serde_json::from_value(result).map_err(malformed)
}

/// The contents name their URIs in the form that the client asked in: the site's own, or Tabmux's.
pub fn resource(
    uri: &str,
    outcome: Result<Json, Failure>,
    overflow: &Overflow,
) -> Result<ReadResourceResult, ErrorData> {
    let result = outcome.map_err(|failure| match failure.kind {
        FailureKind::NotFound => {
            ErrorData::resource_not_found(failure.message, Some(json!({ "uri": uri })))
        }
        _ => error(failure),
    })?;
    let mut result: Value = if overflow.fits(result.text().len()) {
        result.parse().map_err(malformed)?
    } else {
        json!({ "contents": [{ "uri": uri, "text": overflow.set_aside(result.text()) }] })
    };
    if let Some((label, _)) = split_resource_uri(uri) {
        let contents = result.get_mut("contents").and_then(Value::as_array_mut);
        for item in contents.into_iter().flatten() {
            if let Some(own) = item["uri"].as_str() {
                item["uri"] = json!(resource_uri(label, own));
            }
        }
    }
    serde_json::from_value(result).map_err(malformed)
}

/// Puts into words a kind of content that the client's revision does not have.
fn downgrade(block: &mut Value, revision: &ProtocolVersion) {
    let text = match block["type"].as_str() {
        Some("audio") if *revision < ProtocolVersion::V_2025_03_26 => {
            "[Audio left out: this client's MCP revision cannot carry it.]".to_owned()
        }
        Some("resource_link") if *revision < ProtocolVersion::V_2025_06_18 => {
            format!("[Resource: {}]", block["uri"].as_str().unwrap_or_default())
        }
        _ => return,
    };
    *block = json!({ "type": "text", "text": text });
}

fn error(failure: Failure) -> ErrorData {
    let data = Some(json!({ "tabmux/error": failure.kind }));
    match failure.kind {
        FailureKind::NotFound | FailureKind::InvalidArguments => {
            ErrorData::invalid_params(failure.message, data)
        }
        _ => ErrorData::internal_error(failure.message, data),
    }
}

pub fn malformed(error: serde_json::Error) -> ErrorData {
    ErrorData::internal_error(format!("The page's answer is not valid MCP: {error}."), None)
}
