//! Bounds on how fast messages may come.

use std::{collections::HashMap, mem, sync::Mutex, time::Duration};

use tokio::time::Instant;

use crate::ids::User;

const WINDOW: Duration = Duration::from_secs(1);

/// A count that starts again each second.
struct Window<T> {
    start: Instant,
    count: T,
}

impl<T: Default> Window<T> {
    fn new() -> Self {
        Self { start: Instant::now(), count: T::default() }
    }

    fn at(&mut self, now: Instant) -> &mut T {
        if now >= self.start + WINDOW {
            self.start = now;
            mem::take(&mut self.count);
        }
        &mut self.count
    }
}

fn admit(count: &mut u32, limit: u32) -> bool {
    *count += 1;
    *count <= limit
}

pub struct Rate(Window<u32>, u32);

impl Rate {
    pub fn per_second(limit: u32) -> Self {
        Self(Window::new(), limit)
    }

    pub fn admits(&mut self, now: Instant) -> bool {
        admit(self.0.at(now), self.1)
    }
}

/// It remembers only the users of the current second.
pub struct RateByUser(Mutex<Window<HashMap<User, u32>>>, u32);

impl RateByUser {
    pub fn per_second(limit: u32) -> Self {
        Self(Mutex::new(Window::new()), limit)
    }

    pub fn admits(&self, user: User, now: Instant) -> bool {
        let mut window = self.0.lock().expect("no holder panics");
        admit(window.at(now).entry(user).or_default(), self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_user_is_refused_alone_and_only_for_that_second() {
        let rate = RateByUser::per_second(2);
        let now = Instant::now() + WINDOW;
        assert_eq!([(); 3].map(|()| rate.admits(User(1), now)), [true, true, false]);
        assert!(rate.admits(User(2), now));
        assert!(rate.admits(User(1), now + WINDOW));
    }
}
