//! The MCP object that stands for a tool in `tools/list`.

use serde_json::{Value, json};
use tabmux_protocol::{Json, limits::DEFINITION_BYTES, tool::Definition};

use crate::{
    Tool, input,
    json::{self, Object},
    lint::{Lint, Lints},
    output, wording,
};

const MCP_HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

pub fn is_hint(annotation: &str) -> bool {
    annotation.ends_with("Hint") || annotation == "debugging"
}

pub fn mcp_object(tool: &Tool, lints: &mut Lints) -> Option<Json> {
    let definition = &tool.definition;
    if definition.byte_size() > DEFINITION_BYTES {
        lints.add(Lint::DefinitionTooLarge);
        return None;
    }
    let mut object = json!({ "name": tool.name });
    let title = definition.title.as_deref().filter(|title| !title.trim().is_empty());
    if let Some(title) = title {
        object["title"] = title.into();
    }
    // Some model APIs refuse a tool without a description.
    object["description"] = if definition.description.trim().is_empty() {
        lints.add(Lint::MissingDescription);
        title.unwrap_or(&definition.name).into()
    } else {
        definition.description.as_str().into()
    };
    if lints.are_wanted() {
        wording::lint_tool(definition, lints);
    }
    object["inputSchema"] = lints.within("inputSchema", |lints| input::listed(definition, lints));
    if let Some(schema) = lints.within("outputSchema", |lints| output::listed(definition, lints)) {
        object["outputSchema"] = schema;
    }
    object["_meta"] = json!({ "tabmux/origin": tool.origin, "tabmux/name": definition.name });
    if let Some(mut annotations) = annotations(definition.annotations.as_ref(), lints) {
        translate_hints(&mut annotations, definition);
        // Clients drop the annotations that MCP lacks, but they keep `_meta`.
        for (name, hint) in &annotations {
            if is_hint(name) && !MCP_HINTS.contains(&name.as_str()) {
                object["_meta"]["tabmux/hints"][name] = hint.clone();
            }
        }
        object["annotations"] = annotations.into();
    }
    Some(Json::of(&object))
}

/// Clients decide by MCP's hints alone whether to ask before a call, or to have its result reviewed.
fn translate_hints(annotations: &mut Object, definition: &Definition) {
    if let Some(read_only) = annotations.get_mut("readOnlyHint") {
        *read_only = definition.is_read_only().into();
    }
    if annotations.get("untrustedContentHint") == Some(&Value::Bool(true)) {
        annotations.insert("openWorldHint".into(), true.into());
    }
}

fn annotations(given: Option<&Json>, lints: &mut Lints) -> Option<Object> {
    let Ok(Value::Object(mut annotations)) = json::read(given?).map(|parsed| parsed.value) else {
        lints.add(Lint::BadAnnotation("annotations"));
        return None;
    };
    annotations.retain(|name, value| {
        let is_valid = match name.as_str() {
            "title" => value.is_string(),
            _ if is_hint(name) => value.is_boolean(),
            _ => !json::is_deeper_than(value, 8),
        };
        if !is_valid && !value.is_null() {
            lints.add(Lint::BadAnnotation(name));
        }
        is_valid
    });
    Some(annotations).filter(|annotations| !annotations.is_empty())
}
