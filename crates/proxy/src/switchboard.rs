//! The routing between users' workers and their clients.
//!
//! Sockets and clients meet only through [`Switchboard`], and what passes through it is plain
//! data, so a message bus can implement it to join several machines.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
};

use futures::{FutureExt, future::BoxFuture};
use tabmux_protocol::{Json, sdk::RpcError};
use tokio::sync::{mpsc, oneshot};

/// A request for a worker. Dropping the receiver of `reply` cancels it.
pub struct Question {
    pub method: &'static str,
    pub params: Option<Json>,
    pub reply: oneshot::Sender<Result<Json, RpcError>>,
}

/// The way to one worker.
pub type Line = mpsc::Sender<Question>;

/// The user has as many of these as the proxy allows.
pub struct Full;

#[derive(Clone, Copy, PartialEq)]
pub enum News {
    ToolsChanged,
    Focused,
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
    workers: Vec<Line>,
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
            desk.workers.insert(0, worker.clone());
            desk.tools_changed();
            Ok(())
        })
    }

    fn announce(&self, user: &str, worker: &Line, news: News) {
        self.at_desk(user, |desk| {
            match news {
                News::Focused => {
                    return desk.workers.sort_by_key(|line| !line.same_channel(worker));
                }
                News::Left => desk.workers.retain(|line| !line.same_channel(worker)),
                News::ToolsChanged => {}
            }
            desk.tools_changed();
        });
    }

    fn workers(&self, user: &str) -> BoxFuture<'_, Vec<Line>> {
        std::future::ready(self.at_desk(user, |desk| desk.workers.clone())).boxed()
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
