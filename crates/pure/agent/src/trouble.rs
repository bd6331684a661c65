//! Why a request to a provider failed, and what the user can do about it.

use serde_json::Value;

use crate::{
    head,
    settings::{Endpoint, Provider},
};

const DETAIL_LENGTH: usize = 400;
const SHORTEST_SECRET: usize = 8;
/// Providers share no code for a full context, only these words.
const CONTEXT_FULL: [&str; 8] = [
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens",
];

/// An answer with a status other than success.
pub struct Refusal {
    pub status: u16,
    /// The `Retry-After` header, in seconds from now.
    pub retry_after: Option<u32>,
    pub body: String,
    /// The origin of the extension, which a local server may have to be told to accept.
    pub our_origin: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Key,
    Origin,
    NotFound,
    NoCredit,
    RateLimit,
    Overloaded,
    ContextFull,
    Images,
    /// Signed reasoning is bound to the tools and messages before it, and those have changed.
    StaleSignature,
    /// The model has no reasoning to give back.
    NoReasoning,
    Other,
}

impl Refusal {
    pub(crate) fn cause(&self, endpoint: &Endpoint) -> Cause {
        let body = self.body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        // Whole words, since the names of models and tools are quoted too.
        let words =
            || body.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
        let mentions = |terms: &[&str]| words().any(|word| terms.contains(&word));
        match self.status {
            401 => Cause::Key,
            403 if endpoint.provider == Provider::Ollama || body.trim().is_empty() => Cause::Origin,
            400 | 403 if says(&["api key", "api_key"]) => Cause::Key,
            402 => Cause::NoCredit,
            429 if says(&["insufficient_quota"]) => Cause::NoCredit,
            429 => Cause::RateLimit,
            502 | 503 | 529 => Cause::Overloaded,
            413 => Cause::ContextFull,
            _ if says(&CONTEXT_FULL) => Cause::ContextFull,
            _ if mentions(&["image", "images", "image_url", "multimodal", "vision"]) => {
                Cause::Images
            }
            400 if says(&["thinking"]) && says(&["signature", "block"]) => Cause::StaleSignature,
            400 if says(&["encrypted content is not supported"]) => Cause::NoReasoning,
            400 | 404
                if says(&[
                    "encrypted_content",
                    "encrypted content",
                    "'reasoning' item",
                    "of type 'reasoning'",
                    "'rs_",
                ]) =>
            {
                Cause::StaleSignature
            }
            404 | 405 | 501 => Cause::NotFound,
            _ => Cause::Other,
        }
    }

    /// In seconds. Gemini gives it in the body alone, as in `"37.5s"`.
    pub(crate) fn wait(&self) -> Option<u32> {
        self.retry_after.or_else(|| {
            let error = error_in(&self.body);
            let delay =
                error["details"].as_array()?.iter().find_map(|it| it["retryDelay"].as_str())?;
            Some(delay.strip_suffix('s')?.parse::<f64>().ok()?.ceil() as u32)
        })
    }

    /// What happened and what to do next, then the provider's own words.
    pub fn explain(&self, endpoint: &Endpoint) -> String {
        let (host, status) = (endpoint.host(), self.status);
        let advice = match self.cause(endpoint) {
            Cause::Key if endpoint.key.is_empty() => {
                format!("{host} wants an API key ({status}). Enter one in the model settings.")
            }
            Cause::Key => {
                format!("{host} rejected the API key ({status}). Check it in the model settings.")
            }
            Cause::Origin => format!(
                "{host} refuses requests from this extension (403). If it is Ollama, restart it \
                 with OLLAMA_ORIGINS={} in its environment.",
                self.our_origin
            ),
            Cause::NotFound => format!(
                "{host} has no such model or address ({status}). Check both in the model settings."
            ),
            Cause::NoCredit => format!("Your account at {host} is out of credit ({status})."),
            Cause::RateLimit => match self.wait() {
                Some(wait) => format!("{host} is limiting requests (429). Try again in {wait} s."),
                None => format!("{host} is limiting requests (429). Try again later."),
            },
            Cause::Overloaded => format!("{host} is unavailable ({status}). Try again later."),
            Cause::ContextFull => "The model's context is full, even with all that could be left \
                                   out. Send a shorter message, or choose a larger context."
                .into(),
            Cause::Images | Cause::StaleSignature | Cause::NoReasoning | Cause::Other => {
                format!("{host} could not answer ({status}).")
            }
        };
        match detail(&self.body, endpoint) {
            detail if detail.is_empty() => advice,
            detail => format!("{advice}\nIt said: {detail}"),
        }
    }
}

/// Gemini puts it in a list.
fn error_in(body: &str) -> Value {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    ["/error", "/0/error", ""]
        .iter()
        .find_map(|place| json.pointer(place))
        .cloned()
        .unwrap_or_default()
}

fn message_in(body: &str) -> String {
    let error = error_in(body);
    let places = ["/message", "", "/detail"];
    let message = places.iter().find_map(|place| error.pointer(place)?.as_str()).unwrap_or(body);
    // OpenRouter's own message says only that the provider behind it failed.
    match &error["metadata"]["raw"] {
        Value::Null => message.into(),
        Value::String(raw) => format!("{message}: {}", message_in(raw)),
        raw => format!("{message}: {}", message_in(&raw.to_string())),
    }
}

/// The message in an error body, without the secrets, which some servers repeat.
fn detail(body: &str, endpoint: &Endpoint) -> String {
    // Word by word, since a token may be repeated without the `Bearer` before it.
    let extra = endpoint
        .headers
        .iter()
        .flat_map(|(_, value)| value.split(' '))
        .filter(|it| it.len() >= SHORTEST_SECRET);
    let secrets = extra.chain([&*endpoint.key]).filter(|secret| !secret.is_empty());
    let message =
        secrets.fold(message_in(body), |message, secret| message.replace(secret, "[key]"));
    head(message.trim(), DETAIL_LENGTH).into()
}
