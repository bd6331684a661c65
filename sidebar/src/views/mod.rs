//! One module a view.

pub mod chat;
pub mod recording;
pub mod scripts;
