//! OpenAI's Responses API, with nothing stored there: each request brings the reasoning back.

use serde_json::{Value, json};

use super::{Ending, Received, Replay, identifier, items, replays, status_of, text};
use crate::{
    conversation::{ToolCall, Turn, Usage},
    prompt::{SYSTEM, Said},
    settings::Endpoint,
    toolbox::Offer,
};

/// Where a turn keeps its output items. Reasoning must come back with the item that followed it.
const ITEMS: &str = "items";

pub fn body(endpoint: &Endpoint, reasons: bool, history: &[Said], tools: &[Offer]) -> Value {
    let items_of = |said: &Said| match said {
        Said::User(text) => vec![json!({ "role": "user", "content": text })],
        Said::Assistant(turn) => {
            turn_items(turn).into_iter().chain(replays(turn).map(output)).collect()
        }
    };
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "store": false,
        "instructions": SYSTEM,
        "input": history.iter().flat_map(items_of).collect::<Value>(),
    });
    if reasons {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if let Some(tokens) = endpoint.answer_tokens {
        body["max_output_tokens"] = tokens.into();
    }
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

/// Strict is the default, and would make every optional argument a required one.
fn tool(Offer { name, description, parameters }: &Offer) -> Value {
    json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false })
}

fn turn_items(turn: &Turn) -> Vec<Value> {
    let mut calls = replays(turn).map(|Replay { call, name, arguments, .. }| {
        let arguments = Value::Object(arguments).to_string();
        json!({ "type": "function_call", "call_id": identifier(&call.id), "name": name, "arguments": arguments })
    });
    let Some(kept) = turn.opaque.get(ITEMS) else {
        let said = (!turn.text.trim().is_empty())
            .then(|| json!({ "role": "assistant", "content": turn.text }));
        return said.into_iter().chain(calls).collect();
    };
    // An id names what the server has stored, unless the reasoning that belongs to it comes too.
    let has_ids = items(kept).iter().any(|item| item["encrypted_content"].is_string());
    let restore = |item: &Value| match text(&item["type"]) {
        "reasoning" => item["encrypted_content"].is_string().then(|| item.clone()),
        "function_call" => calls.next().map(|mut call| {
            if has_ids && item["id"].is_string() {
                call["id"] = item["id"].clone();
            }
            call
        }),
        "message" if has_ids => Some(item.clone()),
        "message" => {
            let mut said = json!({ "role": "assistant", "content": words_of(item) });
            if item["phase"].is_string() {
                said["phase"] = item["phase"].clone();
            }
            Some(said)
        }
        _ => None,
    };
    let mut restored: Vec<_> = items(kept).iter().filter_map(restore).collect();
    restored.extend(calls);
    restored
}

fn words_of(message: &Value) -> String {
    items(&message["content"])
        .iter()
        .flat_map(|part| [text(&part["text"]), text(&part["refusal"])])
        .collect()
}

fn output(Replay { call, outcome, .. }: Replay) -> Value {
    let said = format!("{}{}", if outcome.is_error { "Error: " } else { "" }, outcome.text);
    let images = outcome
        .images
        .iter()
        .map(|it| json!({ "type": "input_image", "image_url": it.data_url(), "detail": "auto" }));
    let output = match outcome.images.is_empty() {
        true => said.into(),
        false => [json!({ "type": "input_text", "text": said })]
            .into_iter()
            .chain(images)
            .collect::<Value>(),
    };
    json!({ "type": "function_call_output", "call_id": identifier(&call.id), "output": output })
}

/// Deltas are for the user to watch. What counts is each item once it is done.
#[derive(Default)]
pub struct Reader {
    done: Vec<Value>,
}

impl Reader {
    pub fn read(&mut self, event: &Value, turn: &mut Turn, received: &mut Received) {
        let (delta, response) = (text(&event["delta"]), &event["response"]);
        let ending = match text(&event["type"]).trim_start_matches("response.") {
            "completed" => {
                self.finish(items(&response["output"]), turn);
                Ending::Finished
            }
            "incomplete" if response["incomplete_details"]["reason"] == "content_filter" => {
                Ending::Filtered
            }
            "incomplete" => Ending::Length,
            "failed" => Ending::Error {
                status: status_of(&response["error"]),
                body: json!({ "error": response["error"] }).to_string(),
            },
            "error" => Ending::Error { status: status_of(event), body: event.to_string() },
            other => return self.follow(other, delta, &event["item"], turn),
        };
        let count = |name: &str| response["usage"][name].as_u64().unwrap_or_default();
        received.usage = Usage { input: count("input_tokens"), output: count("output_tokens") };
        (received.ending, received.closed) = (Some(ending), true);
    }

    fn follow(&mut self, kind: &str, delta: &str, item: &Value, turn: &mut Turn) {
        match kind {
            "output_text.delta" | "refusal.delta" => turn.text += delta,
            "reasoning_summary_text.delta" | "reasoning_text.delta" => turn.reasoning += delta,
            "output_item.added" => turn.calls.extend(call_of(item)),
            "function_call_arguments.delta" => {
                turn.calls.iter_mut().last().into_iter().for_each(|call| call.arguments += delta)
            }
            "output_item.done" => self.done.push(item.clone()),
            _ => {}
        }
    }

    fn finish(&self, output: &[Value], turn: &mut Turn) {
        let all = if self.done.is_empty() { output } else { &self.done };
        if all.is_empty() {
            return;
        }
        turn.calls = all.iter().filter_map(call_of).collect();
        let messages = all.iter().filter(|item| item["type"] == "message");
        turn.text = messages.map(words_of).collect::<Vec<_>>().join("\n\n");
        turn.opaque.insert(ITEMS.into(), all.into());
    }
}

fn call_of(item: &Value) -> Option<ToolCall> {
    let [id, name, arguments] =
        ["call_id", "name", "arguments"].map(|field| text(&item[field]).into());
    (item["type"] == "function_call").then(|| ToolCall {
        id,
        name,
        arguments,
        ..ToolCall::default()
    })
}
