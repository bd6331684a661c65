//! The ports of frames, and bringing in tabs that were open before the extension was.

mod access;
mod connection;

pub use access::{check_tab, join_open_tabs, start};
pub use connection::{UserscriptPort, accept, accept_userscript};
