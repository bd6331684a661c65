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
        let preset = || Profile { base_url: provider.base_url().into(), model: String::new() };
        self.profiles.get(&provider).cloned().unwrap_or_else(preset)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Profile {
    pub base_url: String,
    pub model: String,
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
}

impl Endpoint {
    /// Takes the fields as pasted: with spaces around them, or the whole URL of a request.
    pub fn new(provider: Provider, profile: &Profile, key: &str) -> Result<Self, &'static str> {
        let url = profile.base_url.trim().trim_end_matches('/');
        let url = ["/chat/completions", "/messages"]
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
        })
    }

    /// With the port, if any.
    pub fn host(&self) -> &str {
        self.base_url.split('/').nth(2).unwrap_or_default()
    }

    pub(crate) fn author(&self) -> String {
        format!("{} {}", self.base_url, self.model)
    }
}
