//! Anthropic's Messages API.

use serde_json::{Map, Value, json};

use super::{Ending, Received, Replay, append, identifier, items, replays, text};
use crate::{
    conversation::{Image, ToolCall, Turn},
    prompt::{SYSTEM, Said},
    settings::Endpoint,
    toolbox::Offer,
};

/// Where a turn with signed thinking keeps all its blocks, whose order must not change.
const BLOCKS: &str = "blocks";

pub fn headers(key: &str) -> Vec<(&'static str, String)> {
    vec![
        ("x-api-key", key.into()),
        ("anthropic-version", "2023-06-01".into()),
        ("anthropic-dangerous-direct-browser-access", "true".into()),
    ]
}

pub fn body(endpoint: &Endpoint, history: &[Said], tools: &[Offer]) -> Value {
    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    let mut push = |role, blocks: Vec<Value>| match messages.last_mut() {
        Some((last, content)) if *last == role => content.extend(blocks),
        _ if blocks.is_empty() => {}
        _ => messages.push((role, blocks)),
    };
    for said in history {
        match said {
            Said::User(text) => push("user", vec![text_block(text)]),
            Said::Assistant(turn) => {
                push("assistant", turn_blocks(turn));
                push("user", replays(turn).map(tool_result).collect());
            }
        }
    }
    // The next step repeats all of this one, and reads it from the cache at a fraction of the price.
    if let Some(last) = messages.last_mut().and_then(|(_, content)| content.last_mut()) {
        last["cache_control"] = json!({ "type": "ephemeral" });
    }
    let message = |(role, content)| json!({ "role": role, "content": content });
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "max_tokens": endpoint.answer_room(),
        "system": SYSTEM,
        "messages": messages.into_iter().map(message).collect::<Value>(),
    });
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

fn tool(Offer { name, description, parameters }: &Offer) -> Value {
    json!({ "name": name, "description": description, "input_schema": parameters })
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn turn_blocks(turn: &Turn) -> Vec<Value> {
    let mut uses = replays(turn).map(|Replay { call, name, arguments, .. }| {
        json!({ "type": "tool_use", "id": identifier(&call.id), "name": name, "input": arguments })
    });
    let unsigned = [text_block(&turn.text)];
    let layout = turn.opaque.get(BLOCKS).map_or(&unsigned[..], items);
    let restore = |block: &Value| match text(&block["type"]) {
        "tool_use" => uses.next(),
        "text" if text(&block["text"]).trim().is_empty() => None,
        _ => Some(block.clone()),
    };
    let mut blocks: Vec<_> = layout.iter().filter_map(restore).collect();
    blocks.extend(uses);
    blocks
}

fn tool_result(Replay { call, outcome, .. }: Replay) -> Value {
    let image = |Image { mime_type, data }: &Image| {
        let source = json!({ "type": "base64", "media_type": mime_type, "data": data });
        json!({ "type": "image", "source": source })
    };
    let content = [text_block(&outcome.text)].into_iter().chain(outcome.images.iter().map(image));
    json!({
        "type": "tool_result",
        "tool_use_id": identifier(&call.id),
        "is_error": outcome.is_error,
        "content": content.collect::<Value>(),
    })
}

/// Blocks are streamed one after another, so a delta belongs to the latest.
#[derive(Default)]
pub struct Reader {
    blocks: Vec<Map<String, Value>>,
}

impl Reader {
    pub fn read(&mut self, event: &Value, turn: &mut Turn, received: &mut Received) {
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], received),
            "content_block_start" => self.start_block(&event["content_block"], turn),
            "content_block_delta" => self.extend_block(&event["delta"], turn),
            "message_delta" => {
                read_usage(&event["usage"], received);
                self.keep_signed_blocks(turn);
                received.ending = Some(match text(&event["delta"]["stop_reason"]) {
                    "" => return,
                    "max_tokens" | "model_context_window_exceeded" => Ending::Length,
                    "refusal" => Ending::Filtered,
                    _ => Ending::Finished,
                });
            }
            "message_stop" => received.closed = true,
            _ => {}
        }
    }

    fn start_block(&mut self, block: &Value, turn: &mut Turn) {
        if block["type"] == "tool_use" {
            let (id, name) = (text(&block["id"]).into(), text(&block["name"]).into());
            turn.calls.push(ToolCall { id, name, ..ToolCall::default() });
        }
        turn.text += text(&block["text"]);
        self.blocks.extend(block.as_object().cloned());
    }

    fn extend_block(&mut self, delta: &Value, turn: &mut Turn) {
        turn.text += text(&delta["text"]);
        turn.reasoning += text(&delta["thinking"]);
        if let Some(call) = turn.calls.last_mut() {
            call.arguments += text(&delta["partial_json"]);
        }
        for field in ["text", "thinking", "signature"] {
            if let (Some(block), Some(more)) = (self.blocks.last_mut(), delta[field].as_str()) {
                append(block, field, more);
            }
        }
    }

    fn keep_signed_blocks(&self, turn: &mut Turn) {
        let mut kinds = self.blocks.iter().filter_map(|block| block.get("type"));
        if kinds.any(|kind| text(kind).ends_with("thinking")) {
            turn.opaque.insert(BLOCKS.into(), json!(self.blocks));
        }
    }
}

/// Counts are running totals, and cached input is counted apart from the rest.
fn read_usage(usage: &Value, received: &mut Received) {
    let count = |name: &str| usage[name].as_u64().unwrap_or_default();
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = inputs.map(count).into_iter().fold(0, u64::saturating_add);
    received.usage.input = received.usage.input.max(input);
    received.usage.output = received.usage.output.max(count("output_tokens"));
}
