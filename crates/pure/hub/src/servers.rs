//! The local servers that offer no tools at the moment: saying why, and waiting for their return.

use std::collections::BTreeMap;

use tabmux_protocol::{
    Origin, ServerKey,
    call::{Failure, FailureKind},
    catalog::ServerNotice,
    server::{ServerState, ServerStatus, ServersStatus},
    text::shortened,
};

use crate::{
    Hub, Permit,
    access::{Action, Party},
};

const CAUSE_CHARS: usize = 600;
const MISTAKE: &str = "servers.json has a mistake, so local servers may be missing: `tabmux doctor` \
                       names the line.";

#[derive(Default)]
pub struct Servers {
    by_key: BTreeMap<ServerKey, Known>,
    has_mistake: bool,
}

#[derive(PartialEq)]
struct Known {
    state: ServerState,
    /// Kept while it starts again, so that what agents are told does not flicker.
    cause: Option<String>,
    is_shared: bool,
    /// Rises with each attempt that fails.
    failures: u32,
}

/// What a call to a server's tool should do when that is not there.
pub enum Prospect {
    Wait,
    /// Have it tried again first, after this many failures.
    Retry(Permit, ServerKey, u32),
    GiveUp,
}

impl Hub {
    #[inline(never)]
    pub(crate) fn follow_servers(&mut self, status: ServersStatus) {
        let mut by_key = BTreeMap::new();
        for ServerStatus { key, state, detail, shared, .. } in status.servers {
            let origin = Origin::of_server(&key);
            if self.access.share_server(origin.clone(), shared) {
                self.site_changed(&origin);
                self.revoke_calls();
            }
            let before = self.servers.by_key.get(&key);
            let has_just_failed =
                state == ServerState::Failed && before.is_none_or(|it| it.state != state);
            let failures = before.map_or(0, |it| it.failures) + u32::from(has_just_failed);
            let earlier_cause =
                before.filter(|_| state == ServerState::Starting).and_then(|it| it.cause.clone());
            let cause = detail.map(|detail| shortened(&detail, CAUSE_CHARS)).or(earlier_cause);
            by_key.insert(key, Known { state, cause, is_shared: shared, failures });
        }
        let has_mistake = status.config_error.is_some();
        if by_key != self.servers.by_key || has_mistake != self.servers.has_mistake {
            self.servers = Servers { by_key, has_mistake };
            self.publish();
        }
    }

    fn owner(&self, name: &str) -> Option<(&ServerKey, &Known)> {
        self.servers.by_key.iter().find(|(key, _)| key.may_own(name))
    }

    /// `retried_after` is from the call's earlier [`Prospect::Retry`]: each call gets one.
    pub(crate) fn server_prospect(
        &self,
        party: Party,
        name: &str,
        retried_after: Option<u32>,
    ) -> Prospect {
        let Some((key, known)) = self.owner(name) else { return Prospect::GiveUp };
        let origin = Origin::of_server(key);
        let Some(permit) = self.access.permit(party, Action::SeeSite, &origin) else {
            return Prospect::GiveUp;
        };
        let has_listed = || self.registry.of_site(&origin).any(|(_, it)| it.offers_anything());
        match (known.state, retried_after) {
            (ServerState::Failed, None) => Prospect::Retry(permit, key.clone(), known.failures),
            (ServerState::Failed, Some(failures)) if failures == known.failures => Prospect::Wait,
            (ServerState::Starting, _) => Prospect::Wait,
            (ServerState::Running, _) if !has_listed() => Prospect::Wait,
            _ => Prospect::GiveUp,
        }
    }

    /// Why a tool of this name is missing, if a local server is the reason.
    pub(crate) fn server_trouble(&self, party: Party, name: &str) -> Option<Failure> {
        let (key, known) = self.owner(name)?;
        let origin = Origin::of_server(key);
        // The caller has named it, and so learns no new name.
        self.access.permit(party, Action::NameServer, &origin)?;
        let (kind, why) = match self.access.permit(party, Action::SeeSite, &origin) {
            Some(_) => (FailureKind::Unavailable, trouble(key, known)?),
            None => (
                FailureKind::NotFound,
                format!(
                    "The local server \"{key}\" is not shared with MCP clients. The user can add \
                 \"share\": true to its entry in servers.json."
                ),
            ),
        };
        Some(Failure::new(kind, format!("{why} The call did not run.")))
    }

    pub(crate) fn servers_mistake(&self) -> Option<&'static str> {
        self.servers.has_mistake.then_some(MISTAKE)
    }

    pub(crate) fn server_notices(&self, party: Party) -> Vec<ServerNotice> {
        let mut notices = Vec::new();
        let mut has_unshared = false;
        for (key, known) in
            self.servers.by_key.iter().filter(|(_, it)| it.state != ServerState::Off)
        {
            let origin = Origin::of_server(key);
            match self.access.permit(party, Action::SeeSite, &origin) {
                Some(permit) => {
                    let origin = Some(permit.into_origin());
                    notices.extend(trouble(key, known).map(|text| ServerNotice { origin, text }));
                }
                None => {
                    has_unshared |= self.access.permit(party, Action::NameServer, &origin).is_some()
                }
            }
        }
        let unshared =
            has_unshared.then_some("Local servers without \"share\": true are not listed.");
        let general = self.servers_mistake().into_iter().chain(unshared);
        notices.extend(general.map(|text| ServerNotice { origin: None, text: text.into() }));
        notices
    }
}

fn trouble(key: &ServerKey, known: &Known) -> Option<String> {
    let state = match known.state {
        ServerState::Running => return None,
        ServerState::Starting if known.cause.is_none() => "is still starting",
        ServerState::Starting | ServerState::Failed => "is down",
        ServerState::Off => "is switched off",
    };
    let cause = known.cause.as_deref().unwrap_or_default();
    Some(format!("The local server \"{key}\" {state}. {cause}").trim_end().to_owned())
}
