//! Telling clients that a list has changed: at once for a lone change, and once more at the end of
//! a burst.

use std::{sync::Arc, time::Duration};

use rmcp::model::ServerNotification;
use tokio::{
    sync::watch,
    time::{self, Instant},
};

use crate::gateway::{Gateway, View};

/// Changes closer together than this are one burst.
const QUIET: Duration = Duration::from_millis(40);
/// A burst that never ends is still announced this often.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// Publishes the gateway's view whenever clients should hear of it.
pub fn announce(gateway: Arc<Gateway>) -> watch::Receiver<Arc<View>> {
    let (announced, receiver) = watch::channel(gateway.view());
    let changes = gateway.browsers.changes();
    tokio::spawn(coalesce(changes, move || {
        let view = gateway.view();
        let differs = !notifications(&announced.borrow(), &view).is_empty();
        differs.then(|| announced.send_replace(view)).is_some()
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

/// What to tell a client that knows `before`.
pub fn notifications(before: &View, now: &View) -> Vec<ServerNotification> {
    let mut notifications = Vec::new();
    if before.listed_tools != now.listed_tools {
        notifications.push(ServerNotification::ToolListChangedNotification(Default::default()));
    }
    if before.prompts != now.prompts {
        notifications.push(ServerNotification::PromptListChangedNotification(Default::default()));
    }
    if before.resources != now.resources || before.templates != now.templates {
        notifications.push(ServerNotification::ResourceListChangedNotification(Default::default()));
    }
    notifications
}

/// One client's place in the announcements.
pub struct Follower {
    announced: watch::Receiver<Arc<View>>,
    known: Arc<View>,
}

impl Follower {
    pub fn new(announced: &watch::Receiver<Arc<View>>) -> Self {
        let mut announced = announced.clone();
        let known = announced.borrow_and_update().clone();
        Self { announced, known }
    }

    pub async fn next(&mut self) -> Option<Vec<ServerNotification>> {
        self.announced.changed().await.ok()?;
        let now = self.announced.borrow_and_update().clone();
        let before = std::mem::replace(&mut self.known, now);
        Some(notifications(&before, &self.known))
    }
}
