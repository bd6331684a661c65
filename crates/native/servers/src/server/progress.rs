//! A call's progress. Past the first few updates only the latest counts, so that a server which
//! reports without pause cannot crowd the link that all calls share.

use std::time::Duration;

use tabmux_protocol::{CallId, call::Update, provider::Report};

const UNHELD_UPDATES: usize = 100;
pub const RELEASE_INTERVAL: Duration = Duration::from_millis(100);

pub struct Progress {
    call: CallId,
    count: usize,
    held: Option<Update>,
}

impl Progress {
    pub fn new(call: CallId) -> Self {
        Self { call, count: 0, held: None }
    }

    /// Gives it back if it may go at once.
    pub fn note(&mut self, update: Update) -> Option<Report> {
        (self.count, self.held) = (self.count + 1, Some(update));
        if self.count <= UNHELD_UPDATES { self.release() } else { None }
    }

    pub fn release(&mut self) -> Option<Report> {
        Some(Report::Update { call: self.call, update: self.held.take()? })
    }
}
