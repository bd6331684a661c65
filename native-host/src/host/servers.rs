//! The local MCP servers, joined to the browser.

use std::path::PathBuf;

use tabmux_protocol::host::{FromHost, PROTOCOL, ToHost};
use tabmux_servers::Servers;
use tokio::sync::mpsc::UnboundedSender;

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
        tokio::spawn(async move {
            while let Some(message) = news.recv().await {
                to_browser.send(FromHost::Servers(message)).ok();
            }
        });
        self.running = Some(servers);
    }

    pub async fn stop(self) {
        if let Some(servers) = self.running {
            servers.shutdown().await;
        }
    }
}
