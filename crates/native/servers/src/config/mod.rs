//! What `servers.json` asks for.

mod fields;
mod file;
mod parse;
mod switches;

use std::{collections::BTreeMap, path::Path, time::Duration};

pub use file::{ConfigFile, POLL, entries};
use reqwest::Url;
pub use switches::Switches;
use tabmux_protocol::ServerKey;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: ServerKey,
    pub spec: Spec,
    pub share: bool,
    pub enabled: bool,
}

/// The part of an entry whose change restarts the server. Its variables are not yet expanded.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub target: Target,
    /// How long the server may take to start, or to answer a ping.
    pub timeout: Duration,
    /// The entry asks for VS Code's sandbox.
    pub wants_sandbox: bool,
    pub tools: ToolFilter,
}

/// Which of a server's tools the entry lets through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolFilter {
    /// `None` for all.
    pub only: Option<Vec<String>>,
    pub except: Vec<String>,
}

impl ToolFilter {
    pub fn admits(&self, tool: &str) -> bool {
        let has = |names: &Vec<String>| names.iter().any(|name| name == tool || name == "*");
        self.only.as_ref().is_none_or(has) && !has(&self.except)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Program(Program),
    Remote(Remote),
    /// The entry has this mistake, which starts with the number of its line.
    Unusable(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub env_file: Option<String>,
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    /// HTTP+SSE, with no attempt at Streamable HTTP.
    pub legacy: bool,
    pub oauth: OAuth,
}

/// For an authorization server at which Tabmux cannot register by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub redirect_uri: Option<String>,
    pub scopes: Vec<String>,
}

impl Target {
    /// Enough to recognise the server by. Arguments, paths and queries often hold secrets.
    pub fn label(&self) -> String {
        match self {
            Self::Program(program) => program.label(),
            Self::Remote(remote) => match Url::parse(&remote.url) {
                Ok(url) => url.origin().ascii_serialization(),
                Err(_) => "HTTP".to_owned(),
            },
            Self::Unusable(_) => "servers.json".to_owned(),
        }
    }
}

impl Program {
    /// The command, and the package or script if the command only runs one.
    fn label(&self) -> String {
        const RUNNERS: [&str; 7] = ["bun", "bunx", "node", "npx", "python", "python3", "uvx"];
        let command = self.command.split(" -").next().unwrap_or_default();
        let stem = Path::new(command).file_stem().unwrap_or_default();
        let subject = self.args.iter().find(|arg| !["-y", "--yes", "-m"].contains(&arg.as_str()));
        match subject.filter(|arg| !arg.starts_with('-') && !arg.contains("://")) {
            Some(subject) if RUNNERS.iter().any(|runner| stem == *runner) => {
                format!("{command} {subject}")
            }
            _ => command.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests;
