//! Why a request to a provider failed, and what the user can do about it.

use serde_json::Value;

use crate::{
    head,
    settings::{Endpoint, Provider},
};

const DETAIL_LENGTH: usize = 400;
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
            404 => Cause::NotFound,
            _ => Cause::Other,
        }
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
                "{host} has no such model or address (404). Check both in the model settings."
            ),
            Cause::NoCredit => format!("Your account at {host} is out of credit ({status})."),
            Cause::RateLimit => match self.retry_after {
                Some(wait) => format!("{host} is limiting requests (429). Try again in {wait} s."),
                None => format!("{host} is limiting requests (429). Try again later."),
            },
            Cause::Overloaded => format!("{host} is unavailable ({status}). Try again later."),
            Cause::ContextFull => "The model's context is full, even with all that could be left \
                                   out. Send a shorter message, or choose a larger context."
                .into(),
            Cause::Images | Cause::StaleSignature | Cause::Other => {
                format!("{host} could not answer ({status}).")
            }
        };
        match detail(&self.body, &endpoint.key) {
            detail if detail.is_empty() => advice,
            detail => format!("{advice}\nIt said: {detail}"),
        }
    }
}

/// The message in an error body, without the key, which some servers repeat.
fn detail(body: &str, key: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    let message = if key.is_empty() { message.into() } else { message.replace(key, "[key]") };
    head(message.trim(), DETAIL_LENGTH).into()
}
