//! Which model the chat talks to, and its limits. These types are stored, and hold no key.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    #[default]
    OpenAi,
    Anthropic,
    Gemini,
    OpenRouter,
    Ollama,
    LlamaCpp,
    Custom,
}

impl Provider {
    pub const ALL: [Self; 7] = [
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::OpenRouter,
        Self::Ollama,
        Self::LlamaCpp,
        Self::Custom,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::OpenAi => "OpenAI",
            Self::Anthropic => "Anthropic",
            Self::Gemini => "Gemini",
            Self::OpenRouter => "OpenRouter",
            Self::Ollama => "Ollama",
            Self::LlamaCpp => "llama.cpp",
            Self::Custom => "Other (OpenAI-compatible)",
        }
    }

    fn base_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/openai",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::Ollama => "http://localhost:11434/v1",
            Self::LlamaCpp => "http://localhost:8080/v1",
            Self::Custom => "",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub provider: Provider,
    /// What was last entered for each provider, so that switching loses nothing.
    pub profiles: BTreeMap<Provider, Profile>,
    pub limits: Limits,
}

impl Settings {
    pub fn profile(&self, provider: Provider) -> Profile {
        let preset = || Profile { base_url: provider.base_url().into(), ..Profile::default() };
        self.profiles.get(&provider).cloned().unwrap_or_else(preset)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Profile {
    pub base_url: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_tokens: Option<usize>,
}

impl Profile {
    pub const CONTEXT_TOKENS: RangeInclusive<usize> = 2_000..=10_000_000;
    pub const ANSWER_TOKENS: RangeInclusive<usize> = 16..=1_000_000;
    pub const USUAL_CONTEXT_TOKENS: usize = 128_000;
    /// For Anthropic, which must be told.
    pub const USUAL_ANSWER_TOKENS: usize = 16_000;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Limits {
    /// Answers of the model to one message.
    pub steps: usize,
    /// Tools in one request.
    pub tools: usize,
    /// Characters of one result.
    pub result_length: usize,
}

impl Limits {
    pub const STEPS: RangeInclusive<usize> = 1..=200;
    /// OpenAI refuses more than 128.
    pub const TOOLS: RangeInclusive<usize> = 4..=128;
    pub const RESULT_LENGTH: RangeInclusive<usize> = 500..=1_000_000;
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 20, tools: 64, result_length: 20_000 }
    }
}

/// A profile with its key. It has neither `Debug` nor `Serialize`, so it cannot reach a log.
#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub provider: Provider,
    pub base_url: String,
    pub model: String,
    pub key: String,
    /// Beside those of the format, or in their place. Their names are in lower case.
    pub headers: Vec<(String, String)>,
    context_tokens: Option<usize>,
    pub(crate) answer_tokens: Option<usize>,
}

impl Endpoint {
    /// Takes the fields as pasted: with spaces around them, or the whole URL of a request. `headers`
    /// has one `Name: value` a line.
    pub fn new(
        provider: Provider,
        profile: &Profile,
        key: &str,
        headers: &str,
    ) -> Result<Self, &'static str> {
        let url = profile.base_url.trim().trim_end_matches('/');
        let url = ["/chat/completions", "/messages", "/responses"]
            .iter()
            .find_map(|path| url.strip_suffix(path))
            .unwrap_or(url);
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            return Err("The base URL must start with http:// or https://.");
        }
        if url.contains(['?', '#', '@']) {
            return Err("The base URL cannot hold a query or a password. Use the API key field.");
        }
        let key = key.trim();
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("The API key has a space or an unusual character in it. Paste it again.");
        }
        Ok(Self {
            provider,
            base_url: url.into(),
            model: profile.model.trim().into(),
            key: key.into(),
            headers: headers
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(header)
                .collect::<Result<_, _>>()?,
            context_tokens: profile.context_tokens,
            answer_tokens: profile.answer_tokens,
        })
    }

    pub(crate) fn context_tokens(&self) -> usize {
        self.context_tokens.unwrap_or(Profile::USUAL_CONTEXT_TOKENS)
    }

    /// What the context has left beside the answer.
    pub(crate) fn prompt_tokens(&self) -> usize {
        let context = self.context_tokens();
        context - self.answer_room().min(context / 2)
    }

    pub(crate) fn answer_room(&self) -> usize {
        self.answer_tokens.unwrap_or(Profile::USUAL_ANSWER_TOKENS.min(self.context_tokens() / 8))
    }

    /// With the port, if any.
    pub fn host(&self) -> &str {
        self.base_url.split('/').nth(2).unwrap_or_default()
    }

    pub(crate) fn author(&self) -> String {
        format!("{} {}", self.base_url, self.model)
    }
}

fn header(line: &str) -> Result<(String, String), &'static str> {
    const BROWSERS_OWN: [&str; 7] =
        ["cookie", "host", "origin", "referer", "user-agent", "content-length", "connection"];
    let is_name = |name: &str| {
        !name.is_empty()
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
    };
    let is_value = |value: &str| value.bytes().all(|it| it.is_ascii_graphic() || it == b' ');
    let parts = line
        .split_once(':')
        .map(|(name, value)| (name.trim().to_ascii_lowercase(), value.trim().to_owned()));
    match parts.filter(|(name, value)| is_name(name) && is_value(value)) {
        None => Err("Write each header on a line of its own, as Name: value, in plain ASCII."),
        Some((name, _))
            if BROWSERS_OWN.contains(&&*name)
                || name.starts_with("sec-")
                || name.starts_with("proxy-") =>
        {
            Err(
                "The browser lets no extension set one of those headers, such as Cookie, Host or Origin.",
            )
        }
        Some(header) => Ok(header),
    }
}
