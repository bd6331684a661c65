//! Each browser has a native host, but the servers run once: under the host that holds a file lock.
//! The others follow it over a socket, and one of them takes the lock when it goes.

mod channel;
mod holder;
mod sign_in;
mod switchboard;

use std::time::Duration;

use tabmux_protocol::server::{FromServers, ServerState, ServersStatus, ToServers};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::{sleep, timeout},
};

use crate::{
    config::{ConfigFile, POLL},
    folder::Folder,
};

const WAIT_FOR_FILE: Duration = Duration::from_secs(1);
/// A holder that is starting or stopping is out of reach for a moment, which is no news.
const QUIET_ATTEMPTS: u32 = 15;

/// This host's own browser. When `requests` closes, the host is shutting down.
pub struct Browser {
    pub requests: UnboundedReceiver<ToServers>,
    pub news: UnboundedSender<FromServers>,
}

impl Browser {
    fn show(&self, status: &ServersStatus) {
        self.news.send(FromServers::Status(status.clone())).ok();
    }
}

pub async fn run(folder: Folder, mut browser: Browser) {
    let config_path = folder.config().display().to_string();
    let mut status = ServersStatus { config_path, ..Default::default() };
    if !folder.config().exists() {
        ConfigFile::forget(&folder);
        browser.show(&status);
    }
    while !folder.config().exists() {
        if let Ok(None) = timeout(WAIT_FOR_FILE, browser.requests.recv()).await {
            return;
        }
    }

    let mut attempts = 0;
    while !browser.requests.is_closed() {
        let channel = match folder.try_lock() {
            Ok(Some(lock)) => return holder::run(folder, lock, browser).await,
            Ok(None) => channel::connect(&folder).await,
            Err(error) => Err(error),
        };
        match channel {
            Ok(channel) => {
                attempts = 0;
                follow(channel, &mut browser, &mut status).await;
            }
            Err(error) if attempts == QUIET_ATTEMPTS => {
                let config_error = Some(format!(
                    "Cannot run the servers, nor reach a browser that does: {error}."
                ));
                browser.show(&ServersStatus { config_error, ..status.clone() });
                attempts += 1;
            }
            Err(_) => attempts = attempts.saturating_add(1),
        }
        if attempts > 0 {
            sleep(POLL).await;
        }
    }
}

/// Relays between the browser and the holder, until either goes.
async fn follow(mut channel: channel::ToHolder, browser: &mut Browser, status: &mut ServersStatus) {
    loop {
        tokio::select! {
            request = browser.requests.recv() => {
                let Some(request) = request else { return };
                channel.outgoing.send(request).ok();
            }
            news = channel.incoming.recv() => {
                let Some(news) = news else { break };
                if let FromServers::Status(latest) = &news {
                    status.clone_from(latest);
                }
                browser.news.send(news).ok();
            }
        }
    }
    // This ends the calls that were in flight.
    for server in status.servers.iter_mut().filter(|server| server.state != ServerState::Off) {
        server.state = ServerState::Starting;
        server.detail = Some("The browser that ran it has closed.".to_owned());
    }
    browser.show(status);
}
