//! A command's view of every running browser: it attaches to each host's socket, mirrors its
//! catalog, and watches for hosts that come and go.

mod link;
mod roster;
mod routing;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Result, bail};
use futures::future;
use serde::de::DeserializeOwned;
use tabmux_protocol::{
    batch,
    host::HostRequest,
    socket::{FromCommand, ToCommand},
};
use tokio::{
    io::BufReader,
    sync::{mpsc, watch},
    time::{self, Instant},
};

pub use self::{
    link::Link,
    roster::{Browser, Roster},
};
use crate::{
    lock, paths,
    wire::{self, READ_BUFFER_BYTES, socket},
};

/// How often to look for the first host, and for one more. A list or an unknown name looks at once.
const EAGER_SCAN: Duration = Duration::from_millis(100);
const RELAXED_SCAN: Duration = Duration::from_millis(300);

pub struct Browsers {
    folder: PathBuf,
    roster: Mutex<Roster>,
    changed: watch::Sender<()>,
}

impl Browsers {
    /// Starts attaching, and goes on watching for new hosts.
    pub fn watch() -> Result<Arc<Self>> {
        let browsers = Arc::new(Self {
            folder: paths::socket_dir()?,
            roster: Mutex::default(),
            changed: watch::Sender::new(()),
        });
        browsers.scan();
        let watcher = browsers.clone();
        tokio::spawn(async move {
            loop {
                let is_alone = watcher.roster().all().next().is_none();
                time::sleep(if is_alone { EAGER_SCAN } else { RELAXED_SCAN }).await;
                watcher.scan();
            }
        });
        Ok(browsers)
    }

    /// The browsers that are running now. It is an error if there is none.
    pub async fn running() -> Result<Arc<Self>> {
        let browsers = Self::watch()?;
        browsers.settle().await;
        if let Some(advice) = browsers.roster().absence() {
            bail!(advice);
        }
        Ok(browsers)
    }

    pub fn roster(&self) -> MutexGuard<'_, Roster> {
        lock(&self.roster)
    }

    /// Signals each change to the roster.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Waits until each host now listening has sent its catalog, or has had its time to.
    pub async fn settle(self: &Arc<Self>) {
        let mut changes = self.changes();
        self.scan();
        loop {
            let Some(deadline) = self.roster().awaited_until(Instant::now()) else { return };
            time::timeout_at(deadline, changes.changed()).await.ok();
        }
    }

    /// Asks every browser at once. Gives each one's label and answer.
    pub async fn ask_all<T: DeserializeOwned>(
        &self,
        request: HostRequest,
    ) -> Vec<(String, Result<T>)> {
        let links: Vec<_> =
            self.roster().ready().map(|browser| (browser.label(), browser.link.clone())).collect();
        let ask = |(label, link): (String, Arc<Link>)| {
            let request = request.clone();
            async move { (label, link.request(request).await) }
        };
        future::join_all(links.into_iter().map(ask)).await
    }

    /// Shows an MCP client in the browsers' panels for as long as the value lives.
    pub fn attend(self: &Arc<Self>, client: String) -> Attendance {
        self.roster().change_clients(|clients| clients.push(client.clone()));
        Attendance { browsers: self.clone(), client }
    }

    fn scan(self: &Arc<Self>) {
        for path in socket::list(&self.folder) {
            let mut roster = self.roster();
            if !roster.knows(&path) {
                let (outbox, queue) = mpsc::unbounded_channel();
                let link = Link::new(outbox);
                roster.add(path.clone(), link.clone(), Instant::now());
                tokio::spawn(self.clone().follow(path, link, queue));
            }
        }
    }

    async fn follow(
        self: Arc<Self>,
        path: PathBuf,
        link: Arc<Link>,
        queue: mpsc::UnboundedReceiver<FromCommand>,
    ) {
        if let Ok(stream) = socket::connect(&path).await {
            let (reader, writer) = tokio::io::split(stream);
            let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
            let writing = tokio::spawn(wire::pump(queue, writer, wire::socket_frames));
            while let Ok(frame) = wire::read_frame(&mut reader).await {
                batch::decode(&frame)
                    .into_iter()
                    .for_each(|message| self.hear(&path, &link, message));
            }
            writing.abort();
        }
        link.close();
        self.update(|roster| roster.remove(&path, Instant::now()));
    }

    fn hear(&self, path: &Path, link: &Link, message: ToCommand) {
        match message {
            ToCommand::Hello(greeting) => self.update(|roster| roster.greet(path, greeting)),
            ToCommand::Catalog(change) => self.update(|roster| roster.apply(path, change)),
            ToCommand::Update { id, update } => link.hear_update(id, update),
            ToCommand::Reply(reply) => link.hear_reply(reply),
            ToCommand::Answer { id, answer } => link.hear_answer(id, answer),
        }
    }

    fn update(&self, change: impl FnOnce(&mut Roster)) {
        change(&mut self.roster());
        self.changed.send_replace(());
    }
}

pub struct Attendance {
    browsers: Arc<Browsers>,
    client: String,
}

impl Drop for Attendance {
    fn drop(&mut self) {
        self.browsers.roster().change_clients(|clients| {
            if let Some(index) = clients.iter().position(|client| *client == self.client) {
                clients.remove(index);
            }
        });
    }
}
