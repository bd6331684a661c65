//! Starts the program of an entry.

mod env_file;
mod process;
mod program;
mod search_path;
mod variables;

use std::{fs::File, path::PathBuf};

pub use process::Process;
pub use program::{is_tabmux, spawn};
use search_path::SearchPath;
pub use variables::expand_alone;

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
