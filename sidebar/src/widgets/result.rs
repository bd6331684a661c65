//! The MCP result of a tool, a resource or a prompt.

use serde_json::Value;
use sycamore::{prelude::*, web::tags::*};

use super::{Tone, badge, json_tree, long_text};

pub fn result(result: &Value) -> View {
    let list = |name: &str| result[name].as_array().into_iter().flatten();
    let mut parts: Vec<View> = list("content").map(block).collect();
    parts.extend(list("contents").map(resource));
    parts.extend(list("messages").map(message));
    let structured = &result["structuredContent"];
    let repeats = |block: &Value| as_json(text(block, "text")).as_ref() == Some(structured);
    if !structured.is_null() && !list("content").any(repeats) {
        parts.push(json_tree(structured));
    }
    if parts.is_empty() {
        parts.push(p().class("muted").children("No content.").into());
    }
    let tone = if result["isError"] == true { Tone::Error } else { Tone::Plain };
    div().class(tone.class("result")).children(parts).into()
}

fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

fn as_json(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|value: &Value| value.is_object() || value.is_array())
}

fn block(block: &Value) -> View {
    match text(block, "type") {
        "text" => text_or_tree(text(block, "text")),
        "image" | "audio" => binary(text(block, "mimeType"), text(block, "data")),
        "resource" => resource(&block["resource"]),
        _ => json_tree(block),
    }
}

fn text_or_tree(text: &str) -> View {
    as_json(text).map_or_else(|| long_text(text), |value| json_tree(&value))
}

fn resource(contents: &Value) -> View {
    let body = match contents["blob"].as_str() {
        Some(data) => binary(text(contents, "mimeType"), data),
        None => text_or_tree(text(contents, "text")),
    };
    div()
        .children((p().class("muted mono").children(text(contents, "uri").to_owned()), body))
        .into()
}

fn message(message: &Value) -> View {
    let role = badge(Tone::Plain, text(message, "role").to_owned());
    div().children((role, block(&message["content"]))).into()
}

/// Only `data:` URLs are made, so a result can load nothing.
fn binary(mime_type: &str, base64: &str) -> View {
    let url = format!("data:{mime_type};base64,{base64}");
    match mime_type.split_once('/') {
        Some(("image", _)) => img().src(url).alt("The image in the result").into(),
        Some(("audio", _)) => audio().attr("src", url).bool_attr("controls", true).into(),
        _ => {
            let size = format!("About {} bytes of binary data {mime_type}", base64.len() / 4 * 3);
            p().class("muted").children(size).into()
        }
    }
}
