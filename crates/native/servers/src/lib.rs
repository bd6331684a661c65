//! Runs the local MCP servers of `servers.json`, once for all of a user's browsers.
//!
//! - `config` reads the file and remembers the panel's switches.
//! - `launch` starts an entry's program.
//! - `link` carries messages over stdio or HTTP, and `oauth` signs in for that.
//! - `server` keeps one server running and speaks MCP to it.
//! - `hosts` decides which native host runs the servers, and links the others to it.
//!
//! Names, validation and who may call what are the hub's business, not this crate's.

mod account;
mod config;
mod folder;
mod hosts;
mod launch;
mod link;
mod log;
mod oauth;
mod server;
mod web;

use std::path::{Path, PathBuf};

pub use account::Account;
pub use oauth::{Place, SignIn};
use tabmux_protocol::server::{FromServers, ToServers};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    task::JoinHandle,
};

pub struct Servers {
    inbox: UnboundedSender<ToServers>,
    task: JoinHandle<()>,
}

/// Starts to follow `servers.json` in this folder. Needs a Tokio runtime.
pub fn start(config_dir: PathBuf) -> (Servers, UnboundedReceiver<FromServers>) {
    let (inbox, requests) = mpsc::unbounded_channel();
    let (news, outbox) = mpsc::unbounded_channel();
    let browser = hosts::Browser { requests, news };
    let task = tokio::spawn(hosts::run(folder::Folder::new(config_dir), browser));
    (Servers { inbox, task }, outbox)
}

/// What is wrong with `servers.json` itself, and with each entry that is not disabled.
pub fn mistakes(config_dir: &Path) -> Vec<String> {
    let of_entry = |entry: config::Entry| match entry.spec.target {
        config::Target::Unusable(mistake) if entry.enabled => {
            Some(format!("\"{}\" cannot run: servers.json, {mistake}.", entry.key))
        }
        _ => None,
    };
    match config::entries(&folder::Folder::new(config_dir.to_owned())) {
        Ok(entries) => entries.into_iter().filter_map(of_entry).collect(),
        Err(error) => vec![error.to_string()],
    }
}

impl Servers {
    pub fn send(&self, message: ToServers) {
        self.inbox.send(message).ok();
    }

    /// Stops the servers that this host runs, so that another can take them over.
    pub async fn shutdown(self) {
        drop(self.inbox);
        self.task.await.ok();
    }
}
