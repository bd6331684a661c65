//! A client's entry in the side panel's list of connected clients.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use rmcp::{Peer, RoleServer, model::ServerRequest};
use tokio::time;

use crate::{
    browsers::{Browsers, ClientEntry},
    lock,
};

const PING_INTERVAL: Duration = Duration::from_secs(15);

pub struct Presence {
    browsers: Arc<Browsers>,
    entry: Mutex<Option<ClientEntry>>,
}

impl Presence {
    pub fn new(browsers: Arc<Browsers>) -> Self {
        Self { browsers, entry: Mutex::default() }
    }

    pub fn show(&self, client: String) {
        lock(&self.entry).get_or_insert_with(|| self.browsers.show_client(client));
    }

    /// An HTTP client may leave without a word, and its session lives on.
    pub async fn hide_once_silent(self: Arc<Self>, peer: Peer<RoleServer>) {
        loop {
            time::sleep(PING_INTERVAL).await;
            let ping = peer.send_request(ServerRequest::PingRequest(Default::default()));
            if !matches!(time::timeout(PING_INTERVAL, ping).await, Ok(Ok(_))) {
                return drop(lock(&self.entry).take());
            }
        }
    }
}
