//! What the user has said of page control, besides each site's lasting grant.

use std::collections::BTreeMap;

use tabmux_protocol::{Origin, TabId, Timestamp};

const REFUSAL_MS: f64 = 600_000.0;
/// After this many, an agent cannot go on nagging under other names.
const REFUSALS_FOR_ALL: usize = 3;

#[derive(Default)]
pub struct Grants {
    /// Each lasts until its tab leaves the site.
    pub stays: BTreeMap<TabId, Origin>,
    pub is_stopped: bool,
    /// When the user last said no to an agent's request for each.
    pub refusals: BTreeMap<Origin, Timestamp>,
}

impl Grants {
    pub fn has_refused(&mut self, origin: &Origin, now: Timestamp) -> bool {
        self.refusals.retain(|_, at| now < *at + REFUSAL_MS);
        self.refusals.contains_key(origin) || self.refusals.len() >= REFUSALS_FOR_ALL
    }
}
