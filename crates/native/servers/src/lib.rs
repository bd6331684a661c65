//! Runs the local MCP servers of `servers.json`, once for all of a user's browsers.
//!
//! - `config` reads the file and remembers the panel's switches.
//! - `launch` turns an entry into a process or an HTTP connection.
//! - `server` keeps one server running and speaks MCP to it.
//! - `hosts` decides which native host runs the servers, and links the others to it.
//!
//! Names, validation and who may call what are the hub's business, not this crate's.

mod config;
mod folder;
mod hosts;
mod launch;
mod log;
mod server;

use std::path::PathBuf;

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
