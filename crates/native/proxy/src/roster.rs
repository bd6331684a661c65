//! What this proxy knows of one user: their workers on every proxy, and who here waits for news.

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use serde::{Deserialize, Serialize};
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use crate::{
    ids::{ProxyId, RequestKey, serial},
    line::Line,
};

/// For proxies that should answer a survey and do not. As a rule the bus says at once that there is none.
const SURVEY_PATIENCE: Duration = Duration::from_secs(1);
/// A cluster of NATS servers can lose an announcement unnoticed, so a roster in use is checked again.
const SURVEY_INTERVAL: Duration = Duration::from_secs(4);
/// A client's next request finds the roster ready.
const LINGER: Duration = Duration::from_secs(30);

/// One worker's connection, as every proxy sees it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    pub id: u64,
    /// Microseconds since 1970.
    pub focused: u64,
    /// Counts the changes to its tools.
    pub edition: u64,
    /// Its proxy is draining, and it is expected on another.
    pub is_moving: bool,
}

/// All that one proxy holds of the user.
#[derive(Serialize, Deserialize)]
pub struct Holding {
    /// Holdings come by two subjects, so an older one can arrive last.
    version: u64,
    pub seats: Vec<Seat>,
    /// The other holders that it knows of, whom a survey then waits for.
    pub others: Vec<ProxyId>,
}

pub struct Entry {
    /// None for this proxy.
    pub holder: Option<ProxyId>,
    pub seat: Seat,
    pub line: Line,
}

#[derive(Default)]
pub struct Roster {
    pub entries: Vec<Entry>,
    pub watchers: Vec<mpsc::Sender<()>>,
    /// The requests that run here, each with what cancels it.
    pub requests: Vec<(RequestKey, oneshot::Sender<()>)>,
    waiters: Vec<oneshot::Sender<()>>,
    versions: HashMap<ProxyId, u64>,
    surveyed_at: Option<Instant>,
    incomplete_until: Option<Instant>,
    used_at: Option<Instant>,
}

impl Roster {
    pub fn own(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.holder.is_none())
    }

    pub fn holders(&self) -> impl Iterator<Item = ProxyId> {
        self.entries.iter().filter_map(|entry| entry.holder)
    }

    pub fn holding(&self) -> Holding {
        let seats = self.own().map(|entry| entry.seat.clone()).collect();
        Holding { version: serial(), seats, others: self.holders().collect() }
    }

    /// Of the workers that can be asked now, the most recently focused first.
    pub fn lines(&self, is_silent: impl Fn(ProxyId) -> bool) -> Vec<Line> {
        let is_there = |it: &&Entry| !it.seat.is_moving && !it.holder.is_some_and(&is_silent);
        let mut entries: Vec<_> = self.entries.iter().filter(is_there).collect();
        entries.sort_by_key(|entry| Reverse(entry.seat.focused));
        entries.into_iter().map(|entry| entry.line.clone()).collect()
    }

    /// Says whether a moving seat here has ended by it, since its worker has arrived there.
    pub fn hear(&mut self, from: ProxyId, holding: Holding, line: impl Fn(u64) -> Line) -> bool {
        let latest = self.versions.entry(from).or_default();
        if holding.version <= *latest {
            return false;
        }
        *latest = holding.version;
        if holding.others.iter().all(|other| self.versions.contains_key(other)) {
            self.incomplete_until = None;
        }
        let mut old: Vec<_> = self.entries.extract_if(.., |it| it.holder == Some(from)).collect();
        let (mut has_changed, mut has_arrived) = (false, false);
        for seat in holding.seats {
            let known = old.extract_if(.., |entry| entry.seat.id == seat.id).next();
            if known.is_none() && !seat.is_moving {
                has_arrived |= self.end_one_move();
            }
            let unchanged = known.filter(|entry| entry.seat.edition == seat.edition);
            has_changed |= unchanged.is_none();
            let line = unchanged.map_or_else(|| line(seat.id), |entry| entry.line);
            self.entries.push(Entry { holder: Some(from), seat, line });
        }
        if has_changed || !old.is_empty() {
            self.tools_changed();
        }
        self.wake();
        has_arrived
    }

    fn end_one_move(&mut self) -> bool {
        let is_moving = |entry: &mut Entry| entry.holder.is_none() && entry.seat.is_moving;
        self.entries.extract_if(.., is_moving).next().is_some()
    }

    pub fn remove(&mut self, which: impl Fn(&Entry) -> bool) {
        if self.entries.extract_if(.., |entry| which(entry)).count() > 0 {
            self.tools_changed();
        }
    }

    pub fn tools_changed(&mut self) {
        for watcher in &self.watchers {
            // A full channel already holds this news.
            watcher.try_send(()).ok();
        }
        self.wake();
    }

    /// Notes a use, and says whether to ask the other proxies what they hold.
    pub fn needs_survey(&mut self, now: Instant) -> bool {
        self.used_at = Some(now);
        match self.surveyed_at {
            Some(then) if now < then + SURVEY_INTERVAL => return false,
            Some(_) => {}
            None => self.incomplete_until = Some(now + SURVEY_PATIENCE),
        }
        self.surveyed_at = Some(now);
        true
    }

    pub fn incomplete_until(&self) -> Option<Instant> {
        self.incomplete_until
    }

    pub fn found_no_holder(&mut self) {
        self.incomplete_until = None;
        self.wake();
    }

    pub fn lost_the_bus(&mut self) {
        self.remove(|entry| entry.holder.is_some());
        self.surveyed_at = None;
        self.found_no_holder();
    }

    /// Ends at the next change of any kind.
    pub fn next_change(&mut self) -> oneshot::Receiver<()> {
        let (waiter, change) = oneshot::channel();
        self.waiters.retain(|waiter| !waiter.is_closed());
        self.waiters.push(waiter);
        change
    }

    fn wake(&mut self) {
        self.waiters.clear();
    }

    pub fn is_in_use(&self) -> bool {
        self.own().next().is_some() || !self.watchers.is_empty() || !self.requests.is_empty()
    }

    /// Says whether it is still worth keeping.
    pub fn tidy(&mut self, now: Instant) -> bool {
        let entries = &self.entries;
        self.versions.retain(|proxy, _| entries.iter().any(|entry| entry.holder == Some(*proxy)));
        self.is_in_use() || self.used_at.is_some_and(|then| now < then + LINGER)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::line::Way;

    fn line(_: u64) -> Line {
        Line::new(Way::Socket(mpsc::channel(1).0))
    }

    fn seat(id: u64, is_moving: bool) -> Seat {
        Seat { id, focused: 0, edition: 0, is_moving }
    }

    fn holding(version: u64, seats: &[u64], others: &[u64]) -> Holding {
        let seats = seats.iter().map(|id| seat(*id, false)).collect();
        Holding { version, seats, others: others.iter().copied().map(ProxyId).collect() }
    }

    #[test]
    fn a_survey_waits_for_each_holder_that_one_of_them_names() {
        let mut roster = Roster::default();
        assert!(roster.needs_survey(Instant::now()));
        roster.hear(ProxyId(1), holding(1, &[7], &[2]), line);
        assert!(roster.incomplete_until().is_some());
        roster.hear(ProxyId(2), holding(1, &[7], &[1]), line);
        assert_eq!((roster.incomplete_until(), roster.lines(|_| false).len()), (None, 2));
    }

    #[test]
    fn an_older_holding_brings_no_worker_back_and_a_repeated_one_is_no_news() {
        let (mut roster, (watcher, mut notices)) = (Roster::default(), mpsc::channel(9));
        roster.watchers.push(watcher);
        for (version, seats, is_news) in
            [(2, &[7, 8][..], true), (4, &[7], true), (3, &[7, 8], false), (5, &[7], false)]
        {
            roster.hear(ProxyId(1), holding(version, seats, &[]), line);
            assert_eq!(notices.try_recv().is_ok(), is_news, "{version}");
        }
        assert_eq!(roster.entries.len(), 1);
    }

    #[test]
    fn only_a_new_seat_ends_a_move() {
        let mut roster = Roster::default();
        roster.hear(ProxyId(1), holding(1, &[7], &[]), line);
        roster.entries.push(Entry { holder: None, seat: seat(3, true), line: line(3) });
        assert!(!roster.hear(ProxyId(1), holding(2, &[7], &[]), line));
        assert!(roster.hear(ProxyId(1), holding(3, &[7, 8], &[]), line));
        assert_eq!(roster.own().count(), 0);
    }
}
