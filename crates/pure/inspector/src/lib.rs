//! What the side panel works out without a browser. Its input comes from pages, so the cost of
//! everything here is bounded.

pub mod catalog;
pub mod command;
pub mod diff;
pub mod form;
pub mod import;
pub mod log;
pub mod search;
pub mod template;
pub mod words;
