//! Everything that commands and the user ask of the hub, other than calls.

mod commands;
mod lint;
mod probes;
mod user;

use tabmux_protocol::{Json, Origin, site::Settings};

pub use self::{lint::Lintings, probes::Probes};
use crate::{Asker, Changes, Effect, Hub};

impl Hub {
    fn answer(&mut self, asker: Asker, value: &impl serde::Serialize) {
        self.effects.push(Effect::Answer(asker, Ok(Json::of(value))));
    }

    fn refuse(&mut self, asker: Asker, message: impl Into<String>) {
        self.effects.push(Effect::Answer(asker, Err(message.into())));
    }

    pub(crate) fn site_changed(&mut self, origin: &Origin) {
        self.list_pin(origin);
        self.registry.touch(|provider| provider.origin == *origin);
        self.registry.stale.sites.insert(origin.clone());
    }

    /// By the time the asker has its answer, the change is in force and stored.
    pub(crate) fn save(&mut self, asker: Asker, settings: Option<Settings>) {
        self.revoke_calls();
        self.publish();
        let changes = Changes { settings, ..self.access.records.take_unsaved() };
        self.effects.push(Effect::Save(changes, Some(asker)));
    }
}
