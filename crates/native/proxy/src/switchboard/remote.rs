//! The switchboard's side towards the bus. Nothing here makes a roster that no one asked for.

use std::collections::HashSet;

use tokio::time::Instant;

use super::{State, Switchboard};
use crate::{
    bus::{Address, Link, Order},
    ids::{ProxyId, User},
    line::{Line, Way},
    roster::{Holding, Roster},
};

impl Switchboard {
    pub fn gained_the_bus(&self, link: Link) {
        let (mut state, now) = (self.state(), Instant::now());
        for (user, roster) in &mut state.users {
            if roster.needs_survey(now) {
                link.order(Order::Survey(*user));
            }
            if roster.own().next().is_some() {
                link.order(Order::Announce(*user));
            }
        }
        state.link = Some(link);
    }

    pub fn lost_the_bus(&self) {
        let mut state = self.state();
        (state.link, state.silent) = Default::default();
        state.users.retain(|_, roster| {
            roster.lost_the_bus();
            roster.is_in_use()
        });
    }

    pub fn holding(&self, user: User) -> Holding {
        let state = self.state();
        let mut holding =
            state.users.get(&user).map_or_else(|| Roster::default().holding(), Roster::holding);
        holding.others.retain(|other| !state.silent.contains(other));
        holding
    }

    /// Only if the seat is that user's.
    pub fn own_line(&self, user: User, seat: u64) -> Option<Line> {
        let state = self.state();
        let entry = state.users.get(&user)?.own().find(|entry| entry.seat.id == seat)?;
        Some(entry.line.clone())
    }

    pub fn hear(&self, proxy: ProxyId, user: User, holding: Holding) {
        let State { users, link: Some(link), .. } = &mut *self.state() else { return };
        let line = |seat| Line::new(Way::Bus(link.clone(), Address { proxy, user, seat }));
        if users.get_mut(&user).is_some_and(|roster| roster.hear(proxy, holding, line)) {
            link.order(Order::Announce(user));
        }
    }

    pub fn found_no_holder(&self, user: User) {
        if let Some(roster) = self.state().users.get_mut(&user) {
            roster.found_no_holder();
        }
    }

    pub fn set_silent(&self, proxy: ProxyId, is_silent: bool) {
        let State { users, silent, .. } = &mut *self.state();
        if is_silent {
            silent.insert(proxy)
        } else {
            silent.remove(&proxy)
        };
        let affected = users.values_mut().filter(|roster| roster.holders().any(|it| it == proxy));
        affected.for_each(Roster::tools_changed);
    }

    pub fn forget(&self, proxy: ProxyId) {
        let State { users, silent, .. } = &mut *self.state();
        silent.remove(&proxy);
        for roster in users.values_mut() {
            roster.remove(|entry| entry.holder == Some(proxy));
        }
    }

    /// Drops the rosters that are idle. Gives their users, and the proxies that the rest rely on.
    pub fn sweep(&self) -> (Vec<User>, HashSet<ProxyId>) {
        let (mut state, now) = (self.state(), Instant::now());
        let idle = state.users.extract_if(|_, roster| !roster.tidy(now));
        let idle = idle.map(|(user, _)| user).collect();
        (idle, state.users.values().flat_map(Roster::holders).collect())
    }
}
