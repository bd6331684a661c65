//! The built-in tools of page control. They are offered like a page's tools, but have no site.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use tabmux_protocol::{Json, Origin, catalog::Listed, step::Verb};

pub const REQUEST_ACCESS: &str = "request_access";
pub const PAGE_READ: &str = "page_read";
pub const PAGE_ACT: &str = "page_act";
pub const PAGE_SCREENSHOT: &str = "page_screenshot";
pub const SAVE_TOOL: &str = "save_tool";
pub const PROPOSE_SCRIPT: &str = "propose_script";
pub const NAMES: [&str; 6] =
    [PAGE_READ, PAGE_ACT, REQUEST_ACCESS, PAGE_SCREENSHOT, SAVE_TOOL, PROPOSE_SCRIPT];

/// The same for a tab that is not there and one that is not granted, so that guessing tells nothing.
pub const NO_SUCH_TAB: &str = "That tab is closed, or its site is not under control. Nothing was done. \
    list_tabs shows the tabs that are, and request_access with control: true asks the user for a site.";

pub fn is_control(tool: &Listed) -> bool {
    tool.origin.is_empty()
}

/// In the order of [`NAMES`], which is that of their worth.
pub fn tools() -> &'static [Arc<Listed>] {
    static TOOLS: LazyLock<Vec<Arc<Listed>>> = LazyLock::new(|| {
        let listed = |(name, mcp): (&str, Value)| Listed {
            name: name.into(),
            origin: Origin::default(),
            own_name: name.into(),
            mcp: Json::of(&mcp),
            recipe: None,
        };
        NAMES.into_iter().zip(definitions()).map(listed).map(Arc::new).collect()
    });
    &TOOLS
}

fn definitions() -> [Value; 6] {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let tab = text("From list_tabs or open_page.");
    let part = text("Only this part: a target, as in page_act.");
    let modes = json!({
        "type": "string",
        "enum": ["outline", "text", "selectors", "console", "network"],
        "description": "outline (default): controls with refs, and text. text: Markdown, with tables \
            and URLs. selectors: the outline with CSS selectors.",
    });
    let step = json!({
        "type": "object",
        "properties": {
            "do": { "type": "string", "enum": Verb::OF_PAGE_ACT },
            "target": text("A ref (e17), role and name (button \"Pay\"), exact text (\"Pay\") or \
                css=SELECTOR; add in \"row text\" to narrow it. All but refs work on pages that you have not read."),
            "value": text("fill: the new content. select: an option's label, in any list. press: a \
                key (Control+Enter). scroll: down, up, top, bottom or 40%. goto: a URL or path. wait, \
                wait_gone: text. accept: a prompt's answer."),
            "to": text("drag: the target to drop on."),
            "files": { "type": "array", "items": { "type": "string" }, "description": "upload: paths." },
        },
        "required": ["do"],
    });
    [
        json!({
            "name": PAGE_READ,
            "title": "Read a page",
            "description": "Reads a tab that the user has put under control. All in quotes is the \
                page's own text.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "tab": tab,
                    "mode": modes,
                    "find": text("Only lines with this text, and their context."),
                    "target": part,
                    "cursor": text("From an answer that was cut."),
                },
                "required": ["tab"],
            },
            "annotations": { "readOnlyHint": true },
        }),
        json!({
            "name": PAGE_ACT,
            "title": "Act on a page",
            "description": "Clicks, types and navigates in a controlled tab, and gives what changed. \
                Put many steps in one call: each waits for its target and for the page, across \
                navigations. accept and dismiss answer a dialog.",
            "inputSchema": {
                "type": "object",
                "properties": { "tab": tab, "steps": { "type": "array", "items": step } },
                "required": ["tab", "steps"],
            },
            "annotations": { "readOnlyHint": false, "destructiveHint": true },
        }),
        json!({
            "name": REQUEST_ACCESS,
            "title": "Ask for a site",
            "description": "Asks the user to let you use a site's tools or, with control, to read and \
                work any of its pages.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "url": { "type": "string" },
                    "reason": text("One sentence, shown to the user."),
                    "control": { "type": "boolean" },
                },
                "required": ["url", "reason"],
            },
            "annotations": { "readOnlyHint": false, "destructiveHint": false },
        }),
        json!({
            "name": PAGE_SCREENSHOT,
            "title": "Take a screenshot",
            "description": "Gives an image of a controlled tab. page_read costs less.",
            "inputSchema": {
                "type": "object",
                "properties": { "tab": tab, "target": part, "fullPage": { "type": "boolean" } },
                "required": ["tab"],
            },
            "annotations": { "readOnlyHint": true },
        }),
        save_tool(),
        json!({
            "name": PROPOSE_SCRIPT,
            "title": "Propose a userscript",
            "description": "Asks the user to install a userscript that gives a site tools with \
                document.modelContext.registerTool({name, description, inputSchema, execute}). Gives \
                its errors and tools. It replaces the script of the same @name.",
            "inputSchema": {
                "type": "object",
                "properties": { "source": text("With a ==UserScript== header: @name, @match.") },
                "required": ["source"],
            },
        }),
    ]
}

fn save_tool() -> Value {
    let text = json!({ "type": "string" });
    let told = |description: &str| json!({ "type": "string", "description": description });
    let object = |description: &str| json!({ "type": "object", "additionalProperties": true, "description": description });
    let step = json!({
        "type": "object",
        "properties": {
            "do": told("As in page_act. Or read: the text, table or list at target. Or request: \
                call the site at the path in value."),
            "target": text,
            "value": text,
            "to": text,
            "files": { "type": "array", "items": text },
            "as": told("read, request: the key in the result."),
            "each": told("read: CSS of repeated items."),
            "fields": object("read: name to CSS in an item, such as a@href."),
            "next": told("read: the target that turns the page."),
            "method": text,
            "headers": object("For CSRF: {{cookie:NAME}}, {{meta:NAME}} or {{field:NAME}}."),
            "body": object("JSON, or a form under that Content-Type."),
        },
        "required": ["do"],
    });
    json!({
        "name": SAVE_TOOL,
        "title": "Save steps as a tool",
        "description": "Keeps steps that have just worked in page_act, refs too, as a named tool of the \
            site, once the user approves. Write {{input}} where an argument goes.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "tab": text,
                "name": text,
                "description": text,
                "inputSchema": object("A JSON Schema with each input."),
                "steps": { "type": "array", "items": step },
            },
            "required": ["tab", "name", "description", "steps"],
        },
        "annotations": { "readOnlyHint": false, "destructiveHint": false },
    })
}
