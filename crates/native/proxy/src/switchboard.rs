//! The routing between users' workers and their clients.
//!
//! Sockets and clients meet only through [`Switchboard`], and what passes through it is plain
//! data, so a message bus can implement it to join several machines.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::SystemTime,
};

use futures::{FutureExt, future::BoxFuture};
use tabmux_protocol::{Json, sdk::RpcError};
use tokio::sync::{mpsc, oneshot};

use crate::catalog::Catalog;

/// A request for a worker. Dropping the receiver of `reply` cancels it.
pub struct Question {
    pub method: &'static str,
    pub params: Option<Json>,
    pub reply: oneshot::Sender<Result<Json, RpcError>>,
}

/// The way to one worker.
#[derive(Clone)]
pub struct Line {
    pub questions: mpsc::Sender<Question>,
    /// Its tools as this process last listed them, unless they have changed since.
    listed: Arc<Mutex<Option<Arc<Catalog>>>>,
}

impl Line {
    pub fn new(capacity: usize) -> (Self, mpsc::Receiver<Question>) {
        let (questions, receiver) = mpsc::channel(capacity);
        (Self { questions, listed: Arc::default() }, receiver)
    }

    pub fn listed(&self) -> MutexGuard<'_, Option<Arc<Catalog>>> {
        self.listed.lock().expect("no holder panics")
    }

    fn is(&self, other: &Self) -> bool {
        self.questions.same_channel(&other.questions)
    }
}

/// The user has as many of these as the proxy allows.
pub struct Full;

#[derive(Clone, Copy, PartialEq)]
pub enum News {
    ToolsChanged,
    Focused(SystemTime),
    Left,
}

pub trait Switchboard: Send + Sync {
    fn attach(&self, user: &str, worker: &Line) -> Result<(), Full>;

    fn announce(&self, user: &str, worker: &Line, news: News);

    /// The most recently focused first.
    fn workers(&self, user: &str) -> BoxFuture<'_, Vec<Line>>;

    /// Gives an item whenever the user's tools may have changed. Bursts are merged.
    fn watch(&self, user: &str) -> Result<mpsc::Receiver<()>, Full>;

    /// Follows the dropping of a receiver that [`watch`](Self::watch) gave.
    fn unwatch(&self, user: &str);
}

#[derive(Default)]
struct UserConnections {
    /// Each with the time of its latest focus, newest first.
    workers: Vec<(SystemTime, Line)>,
    watchers: Vec<mpsc::Sender<()>>,
}

impl UserConnections {
    fn tools_changed(&self) {
        for watcher in &self.watchers {
            // A full channel already holds this news.
            watcher.try_send(()).ok();
        }
    }
}

pub struct InProcess {
    users: Mutex<HashMap<String, UserConnections>>,
    max_per_user: usize,
}

impl InProcess {
    pub fn new(max_per_user: usize) -> Self {
        Self { users: Mutex::default(), max_per_user }
    }

    fn users(&self) -> MutexGuard<'_, HashMap<String, UserConnections>> {
        self.users.lock().expect("no holder panics")
    }

    /// A user with no connection takes no memory.
    fn with_user<T>(&self, user: &str, work: impl FnOnce(&mut UserConnections) -> T) -> T {
        let mut users = self.users();
        let connections = users.entry(user.into()).or_default();
        let result = work(connections);
        if connections.workers.is_empty() && connections.watchers.is_empty() {
            users.remove(user);
        }
        result
    }
}

impl Switchboard for InProcess {
    fn attach(&self, user: &str, worker: &Line) -> Result<(), Full> {
        self.with_user(user, |connections| {
            if connections.workers.len() >= self.max_per_user {
                return Err(Full);
            }
            connections.workers.insert(0, (SystemTime::now(), worker.clone()));
            connections.tools_changed();
            Ok(())
        })
    }

    fn announce(&self, user: &str, worker: &Line, news: News) {
        self.with_user(user, |connections| {
            match news {
                News::Focused(time) => {
                    let own = connections.workers.iter_mut().filter(|(_, line)| line.is(worker));
                    own.for_each(|(focused, _)| *focused = time);
                    return connections.workers.sort_by_key(|(focused, _)| Reverse(*focused));
                }
                News::Left => connections.workers.retain(|(_, line)| !line.is(worker)),
                News::ToolsChanged => *worker.listed() = None,
            }
            connections.tools_changed();
        });
    }

    fn workers(&self, user: &str) -> BoxFuture<'_, Vec<Line>> {
        let lines = |connections: &mut UserConnections| {
            connections.workers.iter().map(|(_, line)| line.clone()).collect()
        };
        std::future::ready(self.with_user(user, lines)).boxed()
    }

    fn watch(&self, user: &str) -> Result<mpsc::Receiver<()>, Full> {
        self.with_user(user, |connections| {
            if connections.watchers.len() >= self.max_per_user {
                return Err(Full);
            }
            let (watcher, changes) = mpsc::channel(1);
            connections.watchers.push(watcher);
            Ok(changes)
        })
    }

    fn unwatch(&self, user: &str) {
        self.with_user(user, |connections| {
            connections.watchers.retain(|watcher| !watcher.is_closed())
        });
    }
}
