//! Requests and streamed answers in the two formats that providers speak.

mod anthropic;
mod openai;

use std::num::NonZeroUsize;

use serde_json::{Map, Value};
use sse_core::{SseDecoder, SseEvent};

use crate::{
    conversation::{Outcome, ToolCall, Turn, Usage},
    head,
    prompt::Said,
    settings::{Endpoint, Provider},
    toolbox::Offer,
};

/// Of one streamed answer, which ends a server that never stops.
const STREAM_BYTES: NonZeroUsize = NonZeroUsize::new(64 * 1024 * 1024).unwrap();
const NAME_LENGTH: usize = 64;

/// A POST of JSON if it has a body, else a GET. It holds the key, so it has no `Debug`.
pub struct Request {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
}

impl Request {
    /// Asks which models there are; [`model_names`] reads the answer.
    pub fn models(endpoint: &Endpoint) -> Self {
        Self::new(endpoint, "models", None)
    }

    pub(crate) fn chat(endpoint: &Endpoint, history: &[Said], tools: &[Offer]) -> Self {
        let (path, body) = match endpoint.provider {
            Provider::Anthropic => ("messages", anthropic::body(&endpoint.model, history, tools)),
            _ => ("chat/completions", openai::body(&endpoint.model, history, tools)),
        };
        Self::new(endpoint, path, Some(body.to_string()))
    }

    fn new(endpoint: &Endpoint, path: &str, body: Option<String>) -> Self {
        let mut headers = match endpoint.provider {
            Provider::Anthropic => anthropic::headers(&endpoint.key),
            _ => openai::headers(&endpoint.key),
        };
        headers.extend(body.is_some().then(|| ("content-type", "application/json".into())));
        Self { url: format!("{}/{path}", endpoint.base_url), headers, body }
    }
}

/// Sorted. `None` if the body is not a list of models.
pub fn model_names(body: &str) -> Option<Vec<String>> {
    let list: Value = serde_json::from_str(body).ok()?;
    let names = items(list.get("data")?).iter().filter_map(|model| model["id"].as_str());
    let mut names: Vec<_> = names.map(String::from).collect();
    names.sort();
    Some(names)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    Finished,
    /// The answer reached the model's limit on output.
    Length,
    Filtered,
    /// The provider reported this in place of the rest.
    Error {
        status: u16,
        body: String,
    },
    Unreadable,
}

/// What a stream has brought so far.
#[derive(Default)]
pub(crate) struct Received {
    pub usage: Usage,
    pub ending: Option<Ending>,
    /// Whether anything in the provider's format has come.
    pub began: bool,
    /// Whether nothing more will.
    pub closed: bool,
}

enum Format {
    OpenAi(openai::Reader),
    Anthropic(anthropic::Reader),
}

/// Builds a turn from the bytes of a stream, however they are split.
pub(crate) struct Reader {
    events: SseDecoder,
    format: Format,
    bytes: usize,
    pub received: Received,
}

impl Reader {
    pub fn new(provider: Provider) -> Self {
        let format = match provider {
            Provider::Anthropic => Format::Anthropic(Default::default()),
            _ => Format::OpenAi(Default::default()),
        };
        let events = SseDecoder::with_limit(STREAM_BYTES);
        Self { events, format, bytes: 0, received: Received::default() }
    }

    pub fn read(&mut self, mut bytes: &[u8], turn: &mut Turn) {
        self.bytes += bytes.len();
        if self.bytes > STREAM_BYTES.get() {
            self.close(Ending::Length);
        }
        while !self.received.closed
            && let Some(event) = self.events.next(&mut bytes)
        {
            if let Ok(SseEvent::Message(message)) = event {
                self.received.began = true;
                self.read_event(message.data.trim(), turn);
            }
        }
    }

    fn read_event(&mut self, data: &str, turn: &mut Turn) {
        match serde_json::from_str::<Value>(data) {
            Ok(event) if !event["error"].is_null() => {
                let status = status_of(&event["error"]);
                self.close(Ending::Error { status, body: data.into() });
            }
            Ok(event) => match &mut self.format {
                Format::OpenAi(reader) => reader.read(&event, turn, &mut self.received),
                Format::Anthropic(reader) => reader.read(&event, turn, &mut self.received),
            },
            Err(_) if data.is_empty() => {}
            Err(_) if data == "[DONE]" => {
                let ending = self.received.ending.take();
                self.close(ending.unwrap_or(Ending::Finished));
            }
            Err(_) => self.close(Ending::Unreadable),
        }
    }

    fn close(&mut self, ending: Ending) {
        self.received.ending = Some(ending);
        self.received.closed = true;
    }
}

/// The status that an error inside a stream would have had ahead of it.
fn status_of(error: &Value) -> u16 {
    match text(&error["type"]) {
        "overloaded_error" => 529,
        "rate_limit_error" => 429,
        _ => error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500),
    }
}

/// A call as it goes back in the history. Providers refuse the whole request over a name or
/// arguments that their own model got wrong, so those are mended; the result says what was wrong.
struct Replay<'a> {
    call: &'a ToolCall,
    name: String,
    arguments: Map<String, Value>,
    outcome: &'a Outcome,
}

fn replays(turn: &Turn) -> impl Iterator<Item = Replay<'_>> {
    turn.calls.iter().filter_map(|call| {
        let arguments = call.parse_arguments().unwrap_or_default();
        Some(Replay { call, name: identifier(&call.name), arguments, outcome: call.outcome()? })
    })
}

fn identifier(name: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && letter != '-';
    if name.is_empty() {
        "unnamed".into()
    } else {
        head(name, NAME_LENGTH).replace(is_foreign, "_")
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds to the string under `name`.
fn append(object: &mut Map<String, Value>, name: &str, more: &str) {
    match object.get_mut(name) {
        Some(Value::String(text)) => text.push_str(more),
        _ => drop(object.insert(name.into(), more.into())),
    }
}
