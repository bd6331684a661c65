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
struct Desk {
    /// Each with the time of its latest focus, newest first.
    workers: Vec<(SystemTime, Line)>,
    watchers: Vec<mpsc::Sender<()>>,
}

impl Desk {
    fn tools_changed(&self) {
        for watcher in &self.watchers {
            // A full channel already holds this news.
            watcher.try_send(()).ok();
        }
    }
}

pub struct InProcess {
    desks: Mutex<HashMap<String, Desk>>,
    max_per_user: usize,
}

impl InProcess {
    pub fn new(max_per_user: usize) -> Self {
        Self { desks: Mutex::default(), max_per_user }
    }

    fn desks(&self) -> MutexGuard<'_, HashMap<String, Desk>> {
        self.desks.lock().expect("no holder panics")
    }

    /// A user with no connection takes no memory.
    fn at_desk<T>(&self, user: &str, work: impl FnOnce(&mut Desk) -> T) -> T {
        let mut desks = self.desks();
        let desk = desks.entry(user.into()).or_default();
        let result = work(desk);
        if desk.workers.is_empty() && desk.watchers.is_empty() {
            desks.remove(user);
        }
        result
    }
}

impl Switchboard for InProcess {
    fn attach(&self, user: &str, worker: &Line) -> Result<(), Full> {
        self.at_desk(user, |desk| {
            if desk.workers.len() >= self.max_per_user {
                return Err(Full);
            }
            desk.workers.insert(0, (SystemTime::now(), worker.clone()));
            desk.tools_changed();
            Ok(())
        })
    }

    fn announce(&self, user: &str, worker: &Line, news: News) {
        self.at_desk(user, |desk| {
            match news {
                News::Focused(time) => {
                    let own = desk.workers.iter_mut().filter(|(_, line)| line.is(worker));
                    own.for_each(|(focused, _)| *focused = time);
                    return desk.workers.sort_by_key(|(focused, _)| Reverse(*focused));
                }
                News::Left => desk.workers.retain(|(_, line)| !line.is(worker)),
                News::ToolsChanged => *worker.listed() = None,
            }
            desk.tools_changed();
        });
    }

    fn workers(&self, user: &str) -> BoxFuture<'_, Vec<Line>> {
        let lines = |desk: &mut Desk| desk.workers.iter().map(|(_, line)| line.clone()).collect();
        std::future::ready(self.at_desk(user, lines)).boxed()
    }

    fn watch(&self, user: &str) -> Result<mpsc::Receiver<()>, Full> {
        self.at_desk(user, |desk| {
            if desk.watchers.len() >= self.max_per_user {
                return Err(Full);
            }
            let (watcher, changes) = mpsc::channel(1);
            desk.watchers.push(watcher);
            Ok(changes)
        })
    }

    fn unwatch(&self, user: &str) {
        self.at_desk(user, |desk| desk.watchers.retain(|watcher| !watcher.is_closed()));
    }
}
