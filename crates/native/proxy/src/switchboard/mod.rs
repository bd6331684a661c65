//! Where users' workers and their clients meet. With a bus, those of other proxies are here too.

mod remote;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime},
};

use tabmux_protocol::sdk::MOVE_MS;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use crate::{
    bus::{Link, Order},
    ids::{ProxyId, RequestKey, User, serial},
    line::Line,
    roster::{Entry, Roster, Seat},
    routing::Workers,
};

/// How long requests wait for a worker that a draining proxy has sent away.
const MOVE_PATIENCE: Duration = Duration::from_millis(MOVE_MS as u64);

/// The user has as many of these as the proxy allows.
pub struct Full;

#[derive(Default)]
struct State {
    users: HashMap<User, Roster>,
    /// While the bus is there.
    link: Option<Link>,
    /// Proxies that have stopped answering, and may yet return.
    silent: HashSet<ProxyId>,
}

pub struct Switchboard {
    state: Mutex<State>,
    pub has_bus: bool,
    max_per_user: usize,
}

impl Switchboard {
    pub fn new(max_per_user: usize, has_bus: bool) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), has_bus, max_per_user })
    }

    pub fn has_lost_bus(&self) -> bool {
        self.has_bus && self.state().link.is_none()
    }

    pub fn attach(self: &Arc<Self>, user: User, line: Line) -> Result<Attached, Full> {
        let seat =
            Seat { id: serial(), focused: moment(Duration::ZERO), edition: 0, is_moving: false };
        let id = seat.id;
        self.with_user(user, |roster, _| {
            if roster.own().count() >= self.max_per_user {
                return Err(Full);
            }
            roster.entries.push(Entry { holder: None, seat, line });
            roster.tools_changed();
            Ok(())
        })?;
        self.order(Order::Announce(user));
        Ok(Attached { switchboard: self.clone(), user, id })
    }

    /// Waits for the other proxies to say what they hold, and for a worker that is moving.
    pub async fn workers(&self, user: User) -> Workers {
        let move_deadline = Instant::now() + MOVE_PATIENCE;
        let has_lost_bus = self.has_lost_bus();
        loop {
            let found = self.with_user(user, |roster, silent| {
                let is_silent = |proxy| silent.contains(&proxy);
                let is_awaited =
                    |it: &Entry| it.seat.is_moving && !it.holder.is_some_and(is_silent);
                let moving = roster.entries.iter().any(is_awaited).then_some(move_deadline);
                match moving.max(roster.incomplete_until()) {
                    Some(until) if Instant::now() < until => Err((until, roster.next_change())),
                    _ => Ok(Workers {
                        lines: roster.lines(is_silent),
                        is_partial: has_lost_bus || roster.holders().any(is_silent),
                    }),
                }
            });
            match found {
                Ok(workers) => return workers,
                Err((until, change)) => drop(timeout_at(until, change).await),
            }
        }
    }

    /// Gives an item whenever the user's tools may have changed. Bursts are merged.
    pub fn watch(self: &Arc<Self>, user: User) -> Result<Held<mpsc::Receiver<()>>, Full> {
        let (watcher, changes) = mpsc::channel(1);
        self.with_user(user, |roster, _| {
            let has_room = roster.watchers.len() < self.max_per_user;
            has_room.then(|| roster.watchers.push(watcher)).ok_or(Full)
        })?;
        Ok(Held { receiver: changes, _release: Release(self.clone(), user) })
    }

    /// Gives an item if the request is cancelled, through whichever proxy.
    pub fn running(self: &Arc<Self>, user: User, key: RequestKey) -> Held<oneshot::Receiver<()>> {
        let (canceller, cancelled) = oneshot::channel();
        self.with_user(user, |roster, _| roster.requests.push((key, canceller)));
        Held { receiver: cancelled, _release: Release(self.clone(), user) }
    }

    pub fn cancel(&self, user: User, key: RequestKey) {
        if !self.cancel_here(user, key) {
            self.order(Order::Cancel(user, key));
        }
    }

    /// Says whether the request was running here.
    pub fn cancel_here(&self, user: User, key: RequestKey) -> bool {
        let mut state = self.state();
        let Some(roster) = state.users.get_mut(&user) else { return false };
        let latest = roster.requests.iter().rposition(|(own, _)| *own == key);
        latest.is_some_and(|index| roster.requests.remove(index).1.send(()).is_ok())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    fn order(&self, order: Order) {
        if let Some(link) = &self.state().link {
            link.order(order);
        }
    }

    /// `work` also gets the silent proxies. With no bus, a user with no connection takes no memory.
    fn with_user<T>(
        &self,
        user: User,
        work: impl FnOnce(&mut Roster, &HashSet<ProxyId>) -> T,
    ) -> T {
        let State { users, link, silent } = &mut *self.state();
        let roster = users.entry(user).or_default();
        if let Some(link) = link
            && roster.needs_survey(Instant::now())
        {
            link.order(Order::Survey(user));
        }
        let result = work(roster, silent);
        if link.is_none() && !roster.is_in_use() {
            users.remove(&user);
        }
        result
    }
}

/// A receiver, whose sender leaves the roster when this is dropped.
pub struct Held<Receiver> {
    pub receiver: Receiver,
    /// After the receiver, so that the sender is closed by then.
    _release: Release,
}

struct Release(Arc<Switchboard>, User);

impl Drop for Release {
    fn drop(&mut self) {
        self.0.with_user(self.1, |roster, _| {
            roster.watchers.retain(|watcher| !watcher.is_closed());
            roster.requests.retain(|(_, canceller)| !canceller.is_closed());
        });
    }
}

/// A worker's seat, until this is dropped.
pub struct Attached {
    switchboard: Arc<Switchboard>,
    user: User,
    id: u64,
}

impl Attached {
    pub fn tools_changed(&self) {
        self.change(|roster, index| {
            roster.entries[index].seat.edition += 1;
            roster.entries[index].line.forget_tools();
            roster.tools_changed();
        });
    }

    pub fn focused(&self, ago: Duration) {
        self.change(|roster, index| roster.entries[index].seat.focused = moment(ago));
    }

    /// From now on, requests wait for the worker to turn up on another proxy.
    pub fn start_moving(&self) {
        if self.switchboard.has_bus {
            self.change(|roster, index| roster.entries[index].seat.is_moving = true);
        } else {
            self.leave();
        }
    }

    pub async fn arrived_elsewhere(&self) {
        let deadline = Instant::now() + MOVE_PATIENCE;
        while let Some(change) = self
            .switchboard
            .with_user(self.user, |roster, _| self.index_in(roster).map(|_| roster.next_change()))
            && timeout_at(deadline, change).await.is_ok()
        {}
    }

    fn leave(&self) {
        self.change(|roster, index| {
            roster.entries.remove(index);
            roster.tools_changed();
        });
    }

    fn index_in(&self, roster: &Roster) -> Option<usize> {
        roster.entries.iter().position(|it| it.holder.is_none() && it.seat.id == self.id)
    }

    fn change(&self, change: impl FnOnce(&mut Roster, usize)) {
        let changed = self.switchboard.with_user(self.user, |roster, _| {
            self.index_in(roster).map(|index| change(roster, index))
        });
        if changed.is_some() {
            self.switchboard.order(Order::Announce(self.user));
        }
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.leave();
    }
}

fn moment(ago: Duration) -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.saturating_sub(ago).as_micros() as u64
}
