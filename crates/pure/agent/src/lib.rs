//! The chat loop and the formats of model providers.
//!
//! Nothing here has I/O, a clock or a browser API. The side panel asks an [`Agent`] for its next
//! [`Action`], performs it, and tells the agent how that went.

pub mod add_tools;
mod agent;
pub mod conversation;
mod omissions;
mod outcome;
mod prompt;
mod reading;
pub mod settings;
pub mod toolbox;
mod trouble;
pub mod wire;

pub use agent::{Action, Agent, Surroundings};
pub use trouble::Refusal;

/// The first `limit` characters.
fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}
