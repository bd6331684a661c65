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
    halves,
};

use super::{bulky, overflow::Overflow};

/// More than the keys around a reply's notice, and its `_meta`, add to its result.
const DRESSING_BYTES: usize = 300;
/// Evening out may write a result once more, with every character escaped.
const MOST_GROWTH: usize = 3;
/// Given `structuredContent`, this client shows its model no images.
const STRUCTURE_HIDES_IMAGES: &str = "codex-mcp-client";

pub fn tool(
    reply: &Reply,
    overflow: &Overflow,
    revision: &ProtocolVersion,
    client: &str,
    has_output_schema: impl Fn() -> bool,
) -> CallToolResult {
    let (mut result, notice) = (bulky::fold(reply), reply.notice.as_deref());
    let size =
        reply.outcome.as_ref().map(|result| result.text().len() + 2 * notice.map_or(0, str::len));
    if size.is_ok_and(|size| overflow.fits(MOST_GROWTH * size + DRESSING_BYTES)) {
        halves::even_out(&mut result, notice);
    } else {
        result = overflow.fit_tool_result(result, notice, has_output_schema());
    }
    let has_image =
        || result["content"].as_array().into_iter().flatten().any(|block| block["type"] == "image");
    if client == STRUCTURE_HIDES_IMAGES && has_image() && !has_output_schema() {
        result.as_object_mut().and_then(|result| result.remove("structuredContent"));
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
    let whole = outcome.map_err(error)?;
    let mut result: Value = whole.parse().map_err(malformed)?;
    let blocks = result["messages"].as_array().into_iter().flatten().map(|it| &it["content"]);
    if !overflow.fits_with_media(whole.text().len(), blocks) {
        let notice = json!({ "type": "text", "text": overflow.set_aside(whole.text()) });
        result = json!({ "messages": [{ "role": "user", "content": notice }] });
    }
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
    let whole = outcome.map_err(|failure| match failure.kind {
        FailureKind::NotFound => {
            ErrorData::resource_not_found(failure.message, Some(json!({ "uri": uri })))
        }
        _ => error(failure),
    })?;
    let mut result: Value = whole.parse().map_err(malformed)?;
    let contents = result["contents"].as_array().into_iter().flatten();
    if !overflow.fits_with_media(whole.text().len(), contents) {
        result = json!({ "contents": [{ "uri": uri, "text": overflow.set_aside(whole.text()) }] });
    }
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
