//! Round trips to pages, for `tabmux doctor`.

use std::{collections::BTreeMap, mem};

use tabmux_protocol::{CallId, Timestamp, catalog::TabState, host::PageProbe, provider::Order};

use crate::{
    Asker, Effect, Hub, ProviderId, Touch,
    access::{Action, Permit},
    tabs::Tab,
};

const ANSWER_LIMIT_MS: f64 = 2_000.0;
/// For pages that are loading, and may be replaced by one that is yet to be asked.
const LOADING_LIMIT_MS: f64 = 8_000.0;

#[derive(Default)]
pub struct Probes(BTreeMap<CallId, Probe>);

struct Probe {
    asker: Asker,
    started: Timestamp,
    pings: BTreeMap<ProviderId, Ping>,
}

struct Ping {
    sent: Timestamp,
    answered: bool,
}

/// A frame that the asker may see, in a tab that is awake.
struct Page {
    id: ProviderId,
    permit: Permit,
    is_connected: bool,
    is_loading: bool,
}

impl Probes {
    pub fn note_pong(&mut self, provider: ProviderId, id: CallId) {
        if let Some(ping) = self.0.get_mut(&id).and_then(|probe| probe.pings.get_mut(&provider)) {
            ping.answered = true;
        }
    }
}

impl Hub {
    pub(super) fn probe_pages(&mut self, asker: Asker) {
        let probe = Probe { asker, started: self.now, pings: BTreeMap::new() };
        self.probes.0.insert(self.calls.fresh_id(), probe);
    }

    /// Goes by the pages that are there now, so one that reloads is asked again.
    pub(crate) fn advance_probes(&mut self) {
        for (id, mut probe) in mem::take(&mut self.probes.0) {
            let (mut pages, mut is_complete) = (Vec::new(), true);
            for page in self.awake_pages(probe.asker) {
                if !page.is_connected {
                    is_complete = false;
                    continue;
                }
                let Ping { sent, answered } = *probe.pings.entry(page.id).or_insert_with(|| {
                    let ping = Touch::Order(page.id, Order::Ping(id));
                    self.effects.push(Effect::Touch(page.permit.clone(), ping));
                    Ping { sent: self.now, answered: false }
                });
                is_complete &= answered || !page.is_loading && self.is_due(sent + ANSWER_LIMIT_MS);
                if answered || self.now >= sent + ANSWER_LIMIT_MS {
                    pages.push(PageProbe { origin: page.permit.into_origin(), answered });
                }
            }
            if is_complete || self.is_due(probe.started + LOADING_LIMIT_MS) {
                self.answer(probe.asker, &pages);
            } else {
                self.probes.0.insert(id, probe);
            }
        }
    }

    fn awake_pages(&self, asker: Asker) -> Vec<Page> {
        let is_awake =
            |tab: &&Tab| matches!(self.tab_state(tab), TabState::Live | TabState::Unresponsive);
        let pages = self.registry.all().filter_map(|(id, provider)| {
            let tab = self.tabs.get(&provider.tab()?).filter(is_awake)?;
            let permit =
                self.access.permit(asker.client.into(), Action::SeeSite, &provider.origin)?;
            Some(Page {
                id,
                permit,
                is_connected: provider.is_connected(),
                is_loading: tab.info.loading,
            })
        });
        pages.collect()
    }
}
