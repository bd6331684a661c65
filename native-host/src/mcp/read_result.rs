//! The tool that reads the parts of a cut result, for a model whose client gives it no resources.

use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool};
use serde_json::{Value, json};
use tabmux_toolset::{View, builtin::CALL_TOOL};

use super::overflow::{GONE, Overflow};

pub const NAME: &str = "read_result";

pub fn definition() -> Tool {
    let tool = json!({
        "name": NAME,
        "title": "Read a long result",
        "description": "Gives one part of a result that was truncated.",
        "inputSchema": {
            "type": "object",
            "properties": { "uri": { "type": "string", "description": "tabmux-result://ID/PART" } },
            "required": ["uri"],
        },
        "annotations": { "readOnlyHint": true, "openWorldHint": false },
    });
    serde_json::from_value(tool).expect("this is an MCP tool")
}

/// `None` unless the request is for this tool, by itself or through `call_tool`.
pub fn answer(
    request: &CallToolRequestParams,
    view: &View,
    overflow: &Overflow,
) -> Option<CallToolResult> {
    let given = |key| request.arguments.as_ref().and_then(|it| it.get(key)).unwrap_or(&Value::Null);
    let uri = match &*request.name {
        NAME => given("uri").clone(),
        CALL_TOOL if given("name") == NAME => match given("arguments") {
            Value::String(text) => {
                serde_json::from_str::<Value>(text).unwrap_or_default()["uri"].clone()
            }
            arguments => arguments["uri"].clone(),
        },
        _ => return None,
    };
    // Under `--plain-names`, a page's tool may have the name.
    if view.tool(NAME).is_some() {
        return None;
    }
    Some(match uri.as_str().and_then(|uri| overflow.read(uri)) {
        Some(part) => {
            let next = part.next.map_or("[That was the last part.]".to_owned(), |next| {
                format!("[The next part is {next}]")
            });
            CallToolResult::success(vec![ContentBlock::text(part.text), ContentBlock::text(next)])
        }
        None => CallToolResult::error(vec![ContentBlock::text(GONE)]),
    })
}
