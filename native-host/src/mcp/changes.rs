//! Telling clients that a list has changed: at once for a lone change, and once more at the end of
//! a burst.

use std::{mem, sync::Arc, time::Duration};

use rmcp::model::ServerNotification;
use tabmux_toolset::view::Editions;
use tokio::{
    sync::watch,
    time::{self, Instant},
};

use crate::gateway::Gateway;

/// Changes closer together than this are one burst.
const QUIET: Duration = Duration::from_millis(70);
/// A burst that never ends is still announced this often.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// Publishes the lists' editions whenever clients should hear of them.
pub fn announce(gateway: Arc<Gateway>) -> watch::Receiver<Editions> {
    let (announced, receiver) = watch::channel(gateway.view().editions);
    let changes = gateway.browsers.changes();
    tokio::spawn(coalesce(changes, move || {
        let now = gateway.view().editions;
        announced.send_if_modified(|told| mem::replace(told, now) != now)
    }));
    receiver
}

/// `publish` says whether there was anything to tell.
async fn coalesce(mut changes: watch::Receiver<()>, mut publish: impl FnMut() -> bool) {
    while changes.changed().await.is_ok() {
        while publish() {
            let held_until = Instant::now() + LONGEST_HOLD;
            while Instant::now() < held_until
                && matches!(time::timeout(QUIET, changes.changed()).await, Ok(Ok(())))
            {}
        }
    }
}

/// One client's place in the announcements.
pub struct Follower {
    announced: watch::Receiver<Editions>,
    known: Editions,
}

impl Follower {
    pub fn new(announced: &watch::Receiver<Editions>) -> Self {
        let mut announced = announced.clone();
        let known = *announced.borrow_and_update();
        Self { announced, known }
    }

    /// Waits until there is something to tell the client.
    pub async fn next(&mut self) -> Option<Vec<ServerNotification>> {
        self.announced.changed().await.ok()?;
        let now = *self.announced.borrow_and_update();
        let before = mem::replace(&mut self.known, now);
        let notifications = [
            (before.tools != now.tools)
                .then(|| ServerNotification::ToolListChangedNotification(Default::default())),
            (before.prompts != now.prompts)
                .then(|| ServerNotification::PromptListChangedNotification(Default::default())),
            (before.resources != now.resources)
                .then(|| ServerNotification::ResourceListChangedNotification(Default::default())),
        ];
        Some(notifications.into_iter().flatten().collect())
    }
}
