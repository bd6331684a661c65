//! A command's view of every running browser: it attaches to each host's socket, mirrors its
//! catalog, and watches for hosts that come and go.

mod connection;
mod roster;
mod routing;

use std::{
    io,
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
    connection::{HostConnection, SILENCE},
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
        Ok(Self::watch_in(paths::socket_dir()?))
    }

    pub fn watch_in(folder: PathBuf) -> Arc<Self> {
        let browsers =
            Arc::new(Self { folder, roster: Mutex::default(), changed: watch::Sender::new(()) });
        browsers.scan();
        let watcher = browsers.clone();
        tokio::spawn(async move {
            loop {
                let is_alone = watcher.roster().all().next().is_none();
                time::sleep(if is_alone { EAGER_SCAN } else { RELAXED_SCAN }).await;
                watcher.scan();
            }
        });
        browsers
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
        let connections: Vec<_> = self
            .roster()
            .ready()
            .map(|browser| (browser.label(), browser.connection.clone()))
            .collect();
        let ask = |(label, connection): (String, Arc<HostConnection>)| {
            let request = request.clone();
            async move { (label, connection.request(request).await) }
        };
        future::join_all(connections.into_iter().map(ask)).await
    }

    /// Shows an MCP client in the browsers' panels for as long as the value lives.
    pub fn show_client(self: &Arc<Self>, client: String) -> ClientEntry {
        self.roster().change_clients(|clients| clients.push(client.clone()));
        ClientEntry { browsers: self.clone(), client }
    }

    fn scan(self: &Arc<Self>) {
        for path in socket::list(&self.folder) {
            let mut roster = self.roster();
            if !roster.knows(&path) {
                let (outbox, queue) = mpsc::unbounded_channel();
                let connection = HostConnection::new(outbox);
                roster.add(path.clone(), connection.clone(), Instant::now());
                tokio::spawn(self.clone().follow(path, connection, queue));
            }
        }
    }

    async fn follow(
        self: Arc<Self>,
        path: PathBuf,
        connection: Arc<HostConnection>,
        queue: mpsc::UnboundedReceiver<FromCommand>,
    ) {
        match socket::connect(&path).await {
            Ok((reader, writer)) => {
                tracing::debug!(socket = %path.display(), "attached to a host");
                let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
                let writing = tokio::spawn(wire::pump(queue, writer, wire::socket_frames));
                let reading = async {
                    loop {
                        let frame = wire::read_frame(&mut reader).await?;
                        connection.note_heard();
                        let messages = batch::decode(&frame).into_iter();
                        messages.for_each(|message| self.hear(&path, &connection, message));
                    }
                };
                let ended: io::Result<()> = tokio::select! {
                    ended = reading => ended,
                    () = connection.watch_for_silence() => Ok(()),
                };
                tracing::debug!(socket = %path.display(), ?ended, "a host has gone");
                writing.abort();
            }
            Err(error) => tracing::debug!(socket = %path.display(), %error, "cannot attach"),
        }
        connection.close();
        self.update(|roster| roster.remove(&path, Instant::now()));
    }

    fn hear(&self, path: &Path, connection: &HostConnection, message: ToCommand) {
        match message {
            ToCommand::Hello(greeting) => self.update(|roster| roster.greet(path, greeting)),
            ToCommand::Catalog(change) => {
                self.update(|roster| roster.apply(path, change, Instant::now()))
            }
            ToCommand::Update { id, update } => connection.hear_update(id, update),
            ToCommand::Reply(reply) => connection.hear_reply(reply),
            ToCommand::Answer { id, answer } => connection.hear_answer(id, answer),
        }
    }

    fn update(&self, change: impl FnOnce(&mut Roster)) {
        change(&mut self.roster());
        self.changed.send_replace(());
    }
}

pub struct ClientEntry {
    browsers: Arc<Browsers>,
    client: String,
}

impl Drop for ClientEntry {
    fn drop(&mut self) {
        self.browsers.roster().change_clients(|clients| {
            if let Some(index) = clients.iter().position(|client| *client == self.client) {
                clients.remove(index);
            }
        });
    }
}
