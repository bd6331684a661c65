//! The four tools that are always listed. Through them, a client that never refreshes its list, or
//! that takes only a few tools, still reaches every page. No stable name can equal theirs.

use serde_json::{Value, json};

pub const LIST_TABS: &str = "list_tabs";
pub const FIND_TOOLS: &str = "find_tools";
pub const CALL_TOOL: &str = "call_tool";
pub const OPEN_PAGE: &str = "open_page";
pub const NAMES: [&str; 4] = [LIST_TABS, FIND_TOOLS, CALL_TOOL, OPEN_PAGE];

pub(crate) const DEFAULT_MATCHES: usize = 10;
pub(crate) const MOST_MATCHES: usize = 100;

pub fn definition(name: &str) -> Option<Value> {
    definitions().into_iter().find(|tool| tool["name"] == name)
}

pub fn definitions() -> [Value; 4] {
    [
        json!({
            "name": LIST_TABS,
            "title": "List tabs",
            "description": "Lists the browser tabs that offer tools or are under control, most \
                recently used first, and the sites that wait for the user's approval.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": FIND_TOOLS,
            "title": "Find tools",
            "description": "Searches the tools of all open tabs, including those missing from your \
                tool list, and gives the best matches, which you can then run.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "query": {
                        "type": "string",
                        "description": "What you want to do and on which site, or a tool's name.",
                    },
                    "limit": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": MOST_MATCHES,
                        "description": format!("How many matches to give; {DEFAULT_MATCHES} by default."),
                    },
                },
                "required": ["query"],
            },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": CALL_TOOL,
            "title": "Call a tool",
            "description": "Runs a tool that find_tools or list_tabs has shown, even one missing \
                from your tool list, and can run it in a chosen tab.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "name": { "type": "string", "description": "The tool's full name." },
                    "arguments": {
                        "type": "object",
                        "additionalProperties": true,
                        "description": "As the tool's input schema describes them.",
                    },
                    "tab": {
                        "type": "string",
                        "description": "From list_tabs. By default, the most recently used tab \
                            that has the tool.",
                    },
                },
                "required": ["name"],
            },
            // It runs any tool, so a client's approval of one tool must not cover it.
            "annotations": { "readOnlyHint": false, "destructiveHint": true },
        }),
        json!({
            "name": OPEN_PAGE,
            "title": "Open a page",
            "description": "Opens a page in a new tab and gives the tab and its tools. Works only \
                for sites that the user has allowed.",
            "inputSchema": {
                "type": "object",
                "properties": { "url": { "type": "string", "description": "An http or https URL." } },
                "required": ["url"],
            },
            "annotations": { "readOnlyHint": false, "destructiveHint": false },
        }),
    ]
}
