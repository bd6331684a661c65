//! The local MCP servers, joined to the browser.

use std::{collections::HashMap, path::PathBuf};

use tabmux_protocol::{
    host::{FromHost, PROTOCOL, ToHost},
    server::FromServers,
};
use tabmux_servers::Servers;
use tokio::sync::mpsc::UnboundedSender;
use tracing::Instrument;

pub struct LocalServers {
    config_dir: PathBuf,
    to_browser: UnboundedSender<FromHost>,
    running: Option<Servers>,
}

impl LocalServers {
    pub fn new(config_dir: PathBuf, to_browser: UnboundedSender<FromHost>) -> Self {
        Self { config_dir, to_browser, running: None }
    }

    /// Takes a message that is meant for the servers, and gives any other back. They start only
    /// for a browser that has greeted in a protocol that can reach them.
    pub fn intercept(&mut self, message: ToHost) -> Option<ToHost> {
        match (message, &self.running) {
            (ToHost::Servers(order), Some(servers)) => {
                servers.send(order);
                None
            }
            (ToHost::Hello(hello), None) if hello.protocol == PROTOCOL => {
                self.start();
                Some(ToHost::Hello(hello))
            }
            (message, _) => Some(message),
        }
    }

    fn start(&mut self) {
        let (servers, mut news) = tabmux_servers::start(self.config_dir.clone());
        let to_browser = self.to_browser.clone();
        let pass_on = async move {
            let mut states = HashMap::new();
            while let Some(message) = news.recv().await {
                if let FromServers::Status(status) = &message {
                    // Not the detail, which may quote a server's output.
                    for server in &status.servers {
                        if states.insert(server.key.clone(), server.state) != Some(server.state) {
                            tracing::info!(key = ?&*server.key, state = ?server.state, "local server");
                        }
                    }
                }
                to_browser.send(FromHost::Servers(message)).ok();
            }
        };
        tokio::spawn(pass_on.in_current_span());
        self.running = Some(servers);
    }

    pub async fn stop(self) {
        if let Some(servers) = self.running {
            servers.shutdown().await;
        }
    }
}
