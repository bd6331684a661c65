//! Whose each tab is, and what it may know of whoever is signed in.

use serde_json::{Value, json};
use tabmux_protocol::Timestamp;

use crate::{
    messages::Credential,
    turn::{Effect, Owner, PortId, Turn},
};

use super::Machine;

const OTHER_USER: &str = "Another user has signed in, in another tab.";

/// What the tabs and the store last heard.
#[derive(Default)]
pub struct Told {
    connection: Option<(Credential, Value)>,
    signed_in: Option<Owner>,
}

impl Machine {
    /// A tab says whose it is, and what it knows of the latest sign-in.
    pub(super) fn hear_of_user(
        &mut self,
        turn: &mut Turn,
        port: PortId,
        owner: Option<Owner>,
        credential: Credential,
    ) {
        self.proxy.set_credential(turn, credential);
        if let Some(owner) = owner {
            self.give_tab(turn, port, owner);
        }
        self.adopt_ownerless(turn);
        self.told.connection = None;
    }

    /// Ends every turn.
    pub(super) fn settle_owners(&mut self, turn: &mut Turn) {
        // A ServiceWorker, or another user's tab, outlives a user's last tab. Their token must not.
        if self.proxy.credential().token.is_some()
            && self.tabs.of(self.proxy.user()).next().is_none()
        {
            self.proxy.drop_token(turn);
        }
        let (tabs, user) = (&self.tabs, self.proxy.user().cloned());
        self.proxy.flush(turn, |port| tabs.owner(port) == user.as_ref());

        let signed_in = self.proxy.signed_in(turn.now);
        if signed_in != self.told.signed_in.as_ref() {
            self.told.signed_in = signed_in.cloned();
            turn.effects.extend(signed_in.cloned().map(Effect::SignedIn));
        }
        let connection = Some((self.proxy.credential().clone(), self.proxy.status()));
        if connection != self.told.connection {
            self.told.connection = connection;
            for port in self.tabs.ports() {
                let (credential, status) =
                    (self.credential_for(turn.now, port), self.status_for(port));
                let news = json!({ "type": "link", "credential": credential, "status": status });
                turn.emit(Effect::Tell(port, news));
            }
        }
    }

    pub(super) fn credential_for(&self, now: Timestamp, port: PortId) -> Value {
        let Credential { owner, since, expires, .. } = self.proxy.credential();
        let token = self.proxy.live_token(now).filter(|_| !self.is_another_users(port));
        json!({ "owner": owner, "token": token, "since": since, "expires": expires })
    }

    fn status_for(&self, port: PortId) -> Value {
        match self.is_another_users(port) {
            true => json!({ "state": "unauthenticated", "connected": false, "error": OTHER_USER }),
            false => self.proxy.status(),
        }
    }

    fn is_another_users(&self, port: PortId) -> bool {
        self.proxy.user().is_some_and(|user| self.tabs.owner(port) != Some(user))
    }

    fn adopt_ownerless(&mut self, turn: &mut Turn) {
        let Some(user) = self.proxy.user().cloned() else { return };
        let ownerless = self.tabs.ports().filter(|port| self.tabs.owner(*port).is_none());
        for port in ownerless.collect::<Vec<_>>() {
            self.give_tab(turn, port, user.clone());
        }
    }

    fn give_tab(&mut self, turn: &mut Turn, port: PortId, owner: Owner) {
        if self.tabs.owner(port) != Some(&owner) {
            self.calls.tab_lost(turn, &self.proxy, port, "The tab's user changed during the call.");
            self.servers.adopt(port, &owner);
            self.tabs.set_owner(port, owner);
            self.tools_changed(turn);
        }
    }
}
