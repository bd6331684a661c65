//! Turns an entry of the config into something that carries MCP messages.

mod env_file;
mod http;
mod legacy_sse;
mod process;
mod program;
mod search_path;
mod variables;

use std::{fs::File, path::PathBuf};

pub use http::Endpoint;
pub use process::Process;
pub use program::{is_tabmux, spawn};
use search_path::SearchPath;
use tabmux_protocol::limits::PAYLOAD_BYTES;

/// The largest result, and room for its envelope.
const MESSAGE_BYTES: usize = PAYLOAD_BYTES + 64 * 1024;

/// What all launches of one host share.
pub struct Surroundings {
    base: PathBuf,
    search_path: SearchPath,
    lock: File,
}

impl Surroundings {
    /// Relative paths start at `base`. The `lock` is kept until every server has ended.
    pub fn new(base: PathBuf, lock: File) -> Self {
        Self { base, search_path: SearchPath::default(), lock }
    }
}
