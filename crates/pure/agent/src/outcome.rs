//! A tool's MCP result, reduced to what a model can take.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabmux_protocol::{
    call::{Failure, FailureKind, UNKNOWN},
    halves::Difference,
};

use crate::head;

/// What every provider with vision accepts.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Of base64.
const IMAGE_BYTES: usize = 5 * 1024 * 1024;
const IMAGES_PER_RESULT: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Outcome {
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
    /// Of an error that is not the tool's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fate: Option<Fate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    Declined,
    NotRun,
    /// It may or may not have taken effect.
    Unknown,
}

impl Fate {
    /// Steps may have been done before one was refused, so for those only a message can say.
    pub(crate) fn of(failure: &Failure) -> Option<Self> {
        match failure.kind {
            FailureKind::Declined => Some(Self::Declined),
            FailureKind::OutcomeUnknown => Some(Self::Unknown),
            FailureKind::Threw => None,
            _ if failure.message.ends_with(UNKNOWN) => Some(Self::Unknown),
            _ => failure.message.contains("did not run").then_some(Self::NotRun),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub mime_type: String,
    /// Base64.
    pub data: String,
}

impl Image {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime_type, self.data)
    }
}

impl Outcome {
    pub(crate) fn error(fate: Fate, text: impl Into<String>) -> Self {
        Self { text: text.into(), images: Vec::new(), is_error: true, fate: Some(fate) }
    }

    /// Reads a `CallToolResult`, keeping `limit` characters of its text and all of the notice.
    pub fn of(result: &Value, notice: Option<&str>, limit: usize) -> Self {
        let mut outcome = Self { is_error: result["isError"] == true, ..Self::default() };
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        let mut lines: Vec<_> = blocks.iter().map(|block| outcome.describe(block)).collect();
        if Difference::of(result).only_in_structure {
            lines.push(result["structuredContent"].to_string());
        }
        outcome.text = match lines.join("\n") {
            text if text.trim().is_empty() => "[The tool returned nothing.]".into(),
            text => cut(&text, limit),
        };
        outcome.text.extend(notice.into_iter().flat_map(|notice| ["\n", notice]));
        outcome
    }

    /// The text that stands for a block. Binary data never becomes text, where it costs dearly.
    fn describe(&mut self, block: &Value) -> String {
        let body = block.get("resource").unwrap_or(block);
        let field = |name: &str| body[name].as_str();
        if let Some(text) = field("text") {
            return text.into();
        }
        let mime_type = field("mimeType").unwrap_or("unknown type");
        let Some(data) = field("data").or(field("blob")) else {
            return block.to_string();
        };
        if !IMAGE_TYPES.contains(&mime_type) {
            format!("[Left out: data of a type that the chat cannot pass on ({mime_type}).]")
        } else if data.len() > IMAGE_BYTES {
            "[Left out: an image larger than 5 MB.]".into()
        } else if self.images.len() == IMAGES_PER_RESULT {
            format!("[Left out: an image beyond the first {IMAGES_PER_RESULT}.]")
        } else {
            self.images.push(Image { mime_type: mime_type.into(), data: data.into() });
            format!("[Image {}: {mime_type}]", self.images.len())
        }
    }
}

pub(crate) fn cut(text: &str, limit: usize) -> String {
    match head(text, limit) {
        kept if kept.len() == text.len() => text.into(),
        kept => {
            let total = text.chars().count();
            format!("{kept}\n[Cut: these are the first {limit} of {total} characters.]")
        }
    }
}
