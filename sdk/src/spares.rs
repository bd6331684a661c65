//! A user's earlier tokens, kept until the proxy accepts a later one. So a tab that brings a bad
//! token does not sign out those that had a good one.

use tabmux_protocol::Timestamp;

use crate::messages::Credential;

const MAX_SPARES: usize = 8;
/// Enough to count as newer, and less than a page's next token will.
const MOMENT_MS: f64 = 0.01;

#[derive(Default)]
pub struct Spares {
    /// Oldest first.
    earlier: Vec<Credential>,
    /// The tokens sent on this socket that have no verdict yet, oldest first.
    unjudged: Vec<String>,
}

impl Spares {
    /// Gives the credential that counts once `new` has come.
    pub fn replace(
        &mut self,
        now: Timestamp,
        old: Option<Credential>,
        new: Credential,
    ) -> Credential {
        let Some(old) = old.filter(|old| old.owner == new.owner && new.token.is_some()) else {
            self.earlier.clear();
            return new;
        };
        // To try it would close the socket, under the calls that are running.
        if new.has_expired(now) && old.expires.is_none_or(|end| Some(end) > new.expires) {
            return succeeding(&new, old);
        }
        if old.token != new.token {
            // The oldest is the one that was accepted.
            self.earlier.truncate(MAX_SPARES - 1);
            self.earlier.push(old);
        }
        new
    }

    pub fn sent(&mut self, token: String) {
        self.unjudged.push(token);
    }

    pub fn accepted(&mut self) {
        let token = (!self.unjudged.is_empty()).then(|| self.unjudged.remove(0));
        let place = self.earlier.iter().position(|spare| spare.token == token);
        self.earlier.drain(..place.unwrap_or(self.earlier.len()));
    }

    /// The proxy has closed the socket over a token. Gives the credential to try next.
    pub fn after_refusal(&mut self, now: Timestamp, present: &Credential) -> Option<Credential> {
        let refused = self.unjudged.first().cloned().or_else(|| present.token.clone());
        self.earlier.retain(|spare| spare.token != refused && !spare.has_expired(now));
        if present.token != refused {
            return Some(present.clone());
        }
        self.earlier.pop().map(|spare| succeeding(present, spare))
    }

    pub fn socket_closed(&mut self) {
        self.unjudged.clear();
    }
}

fn succeeding(latest: &Credential, credential: Credential) -> Credential {
    Credential { since: latest.since + MOMENT_MS, ..credential }
}
