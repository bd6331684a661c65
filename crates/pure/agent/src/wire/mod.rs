//! Requests and streamed answers in the three formats that providers speak.

mod anthropic;
mod completions;
mod responses;
mod schemas;

use std::{collections::BTreeMap, num::NonZeroUsize};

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
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
}

impl Request {
    /// Asks which models there are; [`model_names`] reads the answer.
    pub fn models(endpoint: &Endpoint) -> Self {
        // Anthropic's list comes in pages of 20 unless told otherwise.
        let is_paged = endpoint.provider == Provider::Anthropic;
        Self::new(endpoint, if is_paged { "models?limit=1000" } else { "models" }, None)
    }

    pub(crate) fn chat(
        endpoint: &Endpoint,
        format: Format,
        history: &[Said],
        mut tools: Vec<Offer>,
    ) -> Self {
        for Offer { parameters, .. } in &mut tools {
            *parameters =
                schemas::accepted_by(endpoint.provider, &endpoint.model, parameters.take());
        }
        let (path, body) = match format {
            Format::Completions => {
                ("chat/completions", completions::body(endpoint, history, &tools))
            }
            Format::Responses { reasons } => {
                ("responses", responses::body(endpoint, reasons, history, &tools))
            }
            Format::Messages => ("messages", anthropic::body(endpoint, history, &tools)),
        };
        Self::new(endpoint, path, Some(body.to_string()))
    }

    fn new(endpoint: &Endpoint, path: &str, body: Option<String>) -> Self {
        let mut headers = match endpoint.provider {
            Provider::Anthropic => anthropic::headers(&endpoint.key),
            _ => completions::headers(&endpoint.key),
        };
        headers.extend(body.is_some().then(|| ("content-type", "application/json".into())));
        let own = headers.into_iter().map(|(name, value)| (name.to_owned(), value));
        let headers = own.chain(endpoint.headers.iter().cloned()).collect();
        Self { url: format!("{}/{path}", endpoint.base_url), headers, body }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Format {
    #[default]
    Completions,
    Responses {
        reasons: bool,
    },
    Messages,
}

impl Format {
    pub fn of(provider: Provider) -> Self {
        match provider {
            Provider::OpenAi => Self::Responses { reasons: true },
            Provider::Anthropic => Self::Messages,
            _ => Self::Completions,
        }
    }

    /// Who alone gets an answer's opaque fields back.
    pub fn author(self, endpoint: &Endpoint) -> String {
        endpoint.author() + if matches!(self, Self::Responses { .. }) { " responses" } else { "" }
    }

    /// A server that only stands in for OpenAI's may have just the older API. Says whether to try that.
    pub fn fall_back(&mut self, endpoint: &Endpoint) -> bool {
        let falls_back =
            matches!(self, Self::Responses { .. }) && !endpoint.host().ends_with(".openai.com");
        if falls_back {
            *self = Self::Completions;
        }
        falls_back
    }

    /// Whether it had been asked for.
    pub fn give_up_reasoning(&mut self) -> bool {
        match self {
            Self::Responses { reasons } => std::mem::take(reasons),
            _ => false,
        }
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
    /// The provider could not read the tool call that its model wrote.
    Malformed,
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

enum Events {
    Completions(completions::Reader),
    Responses(responses::Reader),
    Messages(anthropic::Reader),
}

/// Builds a turn from the bytes of a stream, however they are split.
pub(crate) struct Reader {
    events: SseDecoder,
    format: Events,
    bytes: usize,
    pub received: Received,
}

impl Reader {
    pub fn new(format: Format) -> Self {
        let format = match format {
            Format::Completions => Events::Completions(Default::default()),
            Format::Responses { .. } => Events::Responses(Default::default()),
            Format::Messages => Events::Messages(Default::default()),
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
                Events::Completions(reader) => reader.read(&event, turn, &mut self.received),
                Events::Responses(reader) => reader.read(&event, turn, &mut self.received),
                Events::Messages(reader) => reader.read(&event, turn, &mut self.received),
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
    match (text(&error["type"]), text(&error["code"])) {
        ("overloaded_error", _) | (_, "server_is_overloaded") => 529,
        ("rate_limit_error", _) | (_, "rate_limit_exceeded" | "insufficient_quota") => 429,
        ("invalid_request_error", _) | (_, "invalid_prompt" | "invalid_encrypted_content") => 400,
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
