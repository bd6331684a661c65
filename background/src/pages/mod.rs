//! The ports of frames, and bringing in tabs that were open before the extension was.

mod connection;
mod joining;

pub use connection::{UserscriptPort, accept, accept_userscript};
pub use joining::{check_tab, complete, join_open_tabs, start};
