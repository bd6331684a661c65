//! An agent must not nag the user with reviews, of a script or of a recipe. These count among the
//! refusals of sites, and a few of those end all asking.

use std::hash::{DefaultHasher, Hash, Hasher};

use tabmux_protocol::{CallId, Origin};

use crate::Hub;

/// A no is to one text, since the user may want it changed.
fn refusal_key(text: &str) -> Origin {
    let mut hasher = DefaultHasher::new();
    text.split_whitespace().for_each(|word| word.hash(&mut hasher));
    Origin::from_key(format!("text:{}", hasher.finish()))
}

impl Hub {
    pub(crate) fn was_declined(&mut self, text: &str) -> bool {
        self.access.grants.has_refused(&refusal_key(text), self.now)
    }

    /// A review counts as refused until it is answered, so that withdrawing it is no way to nag.
    pub(crate) fn note_review_begun(&mut self, id: CallId) {
        self.access.grants.refusals.insert(self.pending_key(id), self.now);
    }

    pub(crate) fn note_review_ended(&mut self, id: CallId, declined: Option<&str>) {
        self.access.grants.refusals.remove(&self.pending_key(id));
        self.access.grants.refusals.extend(declined.map(|text| (refusal_key(text), self.now)));
    }

    fn pending_key(&self, id: CallId) -> Origin {
        Origin::from_key(format!("review:{}", self.calls.open[&id].entry.serial))
    }
}
