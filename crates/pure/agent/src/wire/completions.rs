//! OpenAI's Chat Completions, with the ways in which compatible servers depart from it.

use serde_json::{Map, Value, json};

use super::{Ending, Received, Replay, append, items, replays, status_of, text};
use crate::{
    conversation::{ToolCall, Turn, Usage},
    prompt::{SYSTEM, Said},
    settings::{Endpoint, Provider},
    toolbox::Offer,
};

pub fn headers(key: &str) -> Vec<(&'static str, String)> {
    if key.is_empty() { Vec::new() } else { vec![("authorization", format!("Bearer {key}"))] }
}

pub fn body(endpoint: &Endpoint, history: &[Said], tools: &[Offer]) -> Value {
    let mut messages = vec![json!({ "role": "system", "content": SYSTEM })];
    for said in history {
        match (said, messages.last_mut()) {
            // Some chat templates insist that roles alternate.
            (Said::User(more), Some(Value::Object(last)))
                if last["role"] == "user" && last["content"].is_string() =>
            {
                append(last, "content", &format!("\n\n{more}"));
            }
            (Said::User(text), _) => messages.push(json!({ "role": "user", "content": text })),
            (Said::Assistant(turn), _) => push_turn(&mut messages, turn),
        }
    }
    if endpoint.provider == Provider::Gemini {
        messages.iter_mut().for_each(sign_foreign_calls);
    }
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "stream_options": { "include_usage": true },
        "messages": messages,
    });
    if let Some(tokens) = endpoint.answer_tokens {
        body["max_tokens"] = tokens.into();
    }
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    body
}

/// Gemini 3 wants the first call of a turn signed, and has this word for another model's.
fn sign_foreign_calls(message: &mut Value) {
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    let is_signed = |call: &Value| call["extra_content"]["google"]["thought_signature"].is_string();
    for call in calls.filter(|calls| !calls.iter().any(is_signed)).into_iter().flatten() {
        call["extra_content"] =
            json!({ "google": { "thought_signature": "skip_thought_signature_validator" } });
    }
}

fn tool(offer: &Offer) -> Value {
    let Offer { name, description, parameters } = offer;
    let function = json!({ "name": name, "description": description, "parameters": parameters });
    json!({ "type": "function", "function": function })
}

fn push_turn(messages: &mut Vec<Value>, turn: &Turn) {
    let mut message = Value::Object(turn.opaque.clone());
    message["role"] = json!("assistant");
    message["content"] = if turn.text.is_empty() { Value::Null } else { json!(turn.text) };
    if !turn.calls.is_empty() {
        message["tool_calls"] = replays(turn).map(tool_call).collect();
    }
    messages.push(message);

    // A tool message holds text only, so images follow in the user's name.
    let mut images = Vec::new();
    for Replay { call, name, outcome, .. } in replays(turn) {
        let prefix = if outcome.is_error { "Error: " } else { "" };
        let content = format!("{prefix}{}", outcome.text);
        messages.push(json!({ "role": "tool", "tool_call_id": call.id, "content": content }));
        for image in &outcome.images {
            images.push(json!({ "type": "text", "text": format!("From the result of {name}:") }));
            images.push(json!({ "type": "image_url", "image_url": { "url": image.data_url() } }));
        }
    }
    if !images.is_empty() {
        messages.push(json!({ "role": "user", "content": images }));
    }
}

fn tool_call(Replay { call, name, arguments, .. }: Replay) -> Value {
    let mut wire = Value::Object(call.opaque.clone());
    wire["id"] = json!(call.id);
    wire["type"] = json!("function");
    wire["function"] = json!({ "name": name, "arguments": Value::Object(arguments).to_string() });
    wire
}

#[derive(Default)]
pub struct Reader {
    /// The stream's `index` for each call of the turn.
    indexes: Vec<Option<u64>>,
}

impl Reader {
    pub fn read(&mut self, event: &Value, turn: &mut Turn, received: &mut Received) {
        if let Some(input) = event["usage"]["prompt_tokens"].as_u64() {
            let output = event["usage"]["completion_tokens"].as_u64().unwrap_or_default();
            received.usage = Usage { input, output };
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        turn.text += text(&delta["content"]);
        turn.text += text(&delta["refusal"]);
        read_reasoning(delta, turn);
        for part in items(&delta["tool_calls"]) {
            self.read_call(part, &mut turn.calls);
        }
        // Gemini says `stop` after calls too, so the calls themselves decide what follows.
        received.ending = Some(match &*text(&choice["finish_reason"]).to_lowercase() {
            "" => return,
            "length" => Ending::Length,
            reason if reason.starts_with("content_filter") => Ending::Filtered,
            reason
                if reason.starts_with("function_call_filter") || reason.contains("malformed") =>
            {
                Ending::Malformed
            }
            "error" | "insufficient_system_resource" => {
                let said = json!({ "message": format!("the answer ended with {}", choice["finish_reason"]) });
                let error = choice.get("error").filter(|it| !it.is_null()).unwrap_or(&said);
                Ending::Error {
                    status: status_of(error),
                    body: json!({ "error": error }).to_string(),
                }
            }
            _ => Ending::Finished,
        });
    }

    /// Gemini sends no `index`, and some servers give every call index 0: a new id is a new call.
    fn read_call(&mut self, part: &Value, calls: &mut Vec<ToolCall>) {
        let (index, id) = (part["index"].as_u64(), text(&part["id"]));
        let name = text(&part["function"]["name"]);
        let latest = self.indexes.iter().rposition(|known| index.is_none() || *known == index);
        let continued = latest.filter(|at| match id {
            "" => index.is_some() || name.is_empty(),
            id => calls[*at].id == id || calls[*at].id.is_empty(),
        });
        let at = continued.unwrap_or_else(|| {
            self.indexes.push(index);
            calls.push(ToolCall::default());
            calls.len() - 1
        });
        let call = &mut calls[at];
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(given);
            }
        }
        match &part["function"]["arguments"] {
            object @ Value::Object(_) => call.arguments = object.to_string(),
            fragment => call.arguments += text(fragment),
        }
        for (name, value) in part.as_object().into_iter().flatten() {
            if !matches!(name.as_str(), "index" | "id" | "type" | "function") && !value.is_null() {
                call.opaque.insert(name.clone(), value.clone());
            }
        }
    }
}

/// Keeps what DeepSeek, Gemini and OpenRouter each want back, in that order below.
fn read_reasoning(delta: &Value, turn: &mut Turn) {
    match delta["reasoning_content"].as_str() {
        Some(more) => {
            turn.reasoning += more;
            append(&mut turn.opaque, "reasoning_content", more);
        }
        None => turn.reasoning += text(&delta["reasoning"]),
    }
    if delta["extra_content"].is_object() {
        turn.opaque.insert("extra_content".into(), delta["extra_content"].clone());
    }
    for part in items(&delta["reasoning_details"]).iter().filter_map(Value::as_object) {
        if let Value::Array(details) = turn.opaque.entry("reasoning_details").or_insert(json!([])) {
            push_detail(details, part);
        }
    }
}

/// A signature covers a whole detail, so its streamed pieces are joined again.
fn push_detail(details: &mut Vec<Value>, part: &Map<String, Value>) {
    let continues = |last: &&mut Map<String, Value>| {
        !part.contains_key("data")
            && ["type", "index"].iter().all(|key| last.get(*key) == part.get(*key))
    };
    let Some(last) = details.last_mut().and_then(Value::as_object_mut).filter(continues) else {
        return details.push(Value::Object(part.clone()));
    };
    for (name, value) in part.iter().filter(|(_, value)| !value.is_null()) {
        match name.as_str() {
            "text" | "summary" | "signature" => append(last, name, text(value)),
            _ => drop(last.insert(name.clone(), value.clone())),
        }
    }
}
