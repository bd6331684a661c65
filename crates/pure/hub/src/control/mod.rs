//! The tabs that agents work in: what is remembered of each, and for how long it is followed.

mod granting;
mod sight;

use std::collections::BTreeMap;

use tabmux_control::{Trace, journal::Journal};
use tabmux_protocol::{
    DocumentId, Origin, TabId, Timestamp,
    call::Caller,
    control::Happening,
    limits::TITLE_CHARS,
    panel::{ControlView, ControlledTab},
    text::shortened,
};

pub use self::sight::{Document, site_of};
use crate::{Asker, ControlEvent, ControlMemory, Effect, Hub, tabs::Tab};

/// A tab is followed, and shown as worked in, for this long after a call.
const LINGER_MS: f64 = 30_000.0;
/// Detaching would leave a dialog to the user.
const LINGER_WITH_DIALOG_MS: f64 = 300_000.0;
const NAMED_REFS: usize = 5_000;
const TRACES: usize = 500;

#[derive(Default)]
pub struct Control {
    pub tabs: BTreeMap<TabId, WorkedTab>,
    /// Their grants are answered once the tabs that they cover are known.
    awaiting_tabs: Vec<Asker>,
    kept: ControlMemory,
    shown: Vec<String>,
}

#[derive(Default)]
pub struct WorkedTab {
    pub next_ref: u32,
    /// What the refs in recent answers stand for.
    pub names: BTreeMap<u32, String>,
    /// Of the latest steps, for `save_tool`.
    pub traces: Vec<Trace>,
    pub journal: Journal,
    pub document: Option<DocumentId>,
    /// With when it last did anything.
    agent: Option<(Caller, Timestamp)>,
}

impl WorkedTab {
    pub fn keep_traces(&mut self, traces: impl Iterator<Item = Trace>) {
        self.traces.extend(traces);
        self.traces.drain(..self.traces.len().saturating_sub(TRACES));
    }

    pub fn learn_names(&mut self, names: Vec<(u32, String)>) {
        self.names.extend(names);
        while self.names.len() > NAMED_REFS {
            self.names.pop_first();
        }
    }
}

impl Hub {
    pub(crate) fn apply_to_control(&mut self, event: ControlEvent) {
        match event {
            ControlEvent::Recalled { memory, is_stopped } => {
                self.recall_control(memory, is_stopped)
            }
            ControlEvent::TabsListed(tabs) => self.take_tab_list(&tabs),
            ControlEvent::Surveyed(ticket, survey) => self.take_survey(ticket, survey),
            ControlEvent::Performed(ticket, outcome) => self.take_performance(ticket, outcome),
            ControlEvent::Happened(tab, url, happening) => {
                self.note_happening(tab, site_of(&url).unwrap_or_default(), happening);
            }
            ControlEvent::Popup { opener, from, tab, url } => {
                let (site, now) = (site_of(&from).unwrap_or_default(), self.now);
                self.journal(opener)
                    .into_iter()
                    .for_each(|it| it.note_popup(now, site.clone(), tab, url.clone()));
            }
            ControlEvent::Download(download) => {
                for worked in self.control.tabs.values_mut().filter(|it| it.agent.is_some()) {
                    let site = site_of(&download.final_url).unwrap_or_default();
                    worked.journal.note_download(self.now, site, download.clone());
                }
            }
            ControlEvent::Stopped => self.stop_control(true, None),
        }
    }

    fn recall_control(&mut self, memory: ControlMemory, is_stopped: bool) {
        self.control.kept = memory.clone();
        let ControlMemory { stays, refusals, next_refs, own_tabs } = memory;
        self.recipes.own_tabs = own_tabs;
        self.access.grants = crate::access::Grants { stays, is_stopped, refusals };
        let worked = |(tab, next_ref)| (tab, WorkedTab { next_ref, ..WorkedTab::default() });
        self.control.tabs = next_refs.into_iter().map(worked).collect();
        // The last worker may have left the debugger attached, and its mark on the toolbar.
        self.effects.extend(self.control.tabs.keys().map(|tab| Effect::Release(*tab)));
        if !self.control.tabs.is_empty() {
            self.effects.push(Effect::ShowWork(Vec::new()));
        }
        if self.access.has_any_grant() {
            self.effects.push(Effect::ListTabs);
        }
    }

    fn journal(&mut self, tab: TabId) -> Option<&mut Journal> {
        self.control.tabs.get_mut(&tab).filter(|it| it.agent.is_some()).map(|it| &mut it.journal)
    }

    pub(crate) fn note_happening(&mut self, tab: TabId, site: Origin, happening: Happening) {
        use Happening::*;
        // These hold nothing of a site, or are needed to tell why a page does not answer.
        let is_kept = matches!(
            happening,
            Dialog { .. } | DialogClosed | Response { .. } | RequestEnded { .. } | Saving { .. }
        ) || self.access.is_controllable(tab, &site)
            || self.calls.runs_recipe_on(tab, &site);
        let (opens_dialog, now) = (matches!(happening, Dialog { answer: None, .. }), self.now);
        if let Some(journal) = self.journal(tab).filter(|_| is_kept) {
            journal.note(now, site, happening);
        }
        if opens_dialog {
            self.interrupt_work(tab);
        }
    }

    pub(crate) fn note_work(&mut self, tab: TabId, caller: Caller) -> &mut WorkedTab {
        let worked = self.control.tabs.entry(tab).or_default();
        if worked
            .agent
            .replace((caller.clone(), self.now))
            .is_none_or(|(earlier, _)| earlier != caller)
        {
            self.registry.stale.tabs.insert(tab);
        }
        worked
    }

    pub(crate) fn is_agent_at_work(&self) -> bool {
        !self.control.shown.is_empty()
    }

    /// Lets go of the tabs that are idle or no longer granted, and keeps the user and the next
    /// worker informed.
    pub(crate) fn tend_control(&mut self) {
        let at_work =
            self.control.tabs.iter().filter_map(|(tab, it)| Some((*tab, it.agent.as_ref()?.1)));
        let mut titles = Vec::new();
        for (tab, since) in at_work.collect::<Vec<_>>() {
            let has_dialog = self.control.tabs[&tab].journal.dialog.is_some();
            let linger = if has_dialog { LINGER_WITH_DIALOG_MS } else { LINGER_MS };
            let info = self.tabs.get(&tab).map(|tab| &tab.info);
            let site = info.and_then(|info| Origin::of_url(&info.url));
            let title = info.map(|info| shortened(&info.title, TITLE_CHARS)).unwrap_or_default();
            let is_granted = site.is_some_and(|site| self.access.is_controllable(tab, &site));
            if self.calls.works_in(tab) || (is_granted && !self.is_due(since + linger)) {
                titles.push(title);
            } else {
                self.release(tab);
            }
        }
        if titles != self.control.shown {
            self.control.shown.clone_from(&titles);
            self.effects.push(Effect::ShowWork(titles));
            self.registry.stale.tabs.extend(self.tabs.keys());
        }
        self.keep_control();
    }

    fn release(&mut self, tab: TabId) {
        self.effects.push(Effect::Release(tab));
        self.registry.stale.tabs.insert(tab);
        self.control.tabs.entry(tab).and_modify(|it| (it.agent, it.journal) = Default::default());
    }

    pub(crate) fn forget_worked_tab(&mut self, tab: TabId) {
        if self.control.tabs.remove(&tab).is_some() {
            self.release(tab);
        }
        self.access.grants.stays.remove(&tab);
    }

    pub(crate) fn keep_control(&mut self) {
        let memory = ControlMemory {
            stays: self.access.grants.stays.clone(),
            refusals: self.access.grants.refusals.clone(),
            next_refs: self.control.tabs.iter().map(|(tab, it)| (*tab, it.next_ref)).collect(),
            own_tabs: self.recipes.own_tabs.clone(),
        };
        if memory != self.control.kept {
            self.control.kept = memory.clone();
            self.effects.push(Effect::KeepControl(memory));
        }
    }

    pub(crate) fn control_view(&self) -> ControlView {
        let view = |Tab { info, .. }: &Tab| {
            let worked = self.control.tabs.get(&info.id);
            let agent = worked.and_then(|it| it.agent.as_ref()).map(|(caller, _)| caller.clone());
            (agent.is_some() || self.is_granted(info)).then(|| ControlledTab {
                id: info.id,
                handle: self.tab_handle(info.id),
                title: shortened(&info.title, TITLE_CHARS),
                is_for_this_stay: self.access.grants.stays.contains_key(&info.id),
                agent,
            })
        };
        let tabs = self.tabs.values().filter_map(view).collect();
        ControlView { is_stopped: self.access.grants.is_stopped, tabs }
    }
}
