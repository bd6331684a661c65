//! What commands and agents learn of userscripts: how one started, and its errors.

use std::{collections::BTreeSet, mem, rc::Rc};

use tabmux_protocol::{
    CallId, Json, Origin, ScriptId, Timestamp,
    script::{Added, Listed, Listing, Review, ScriptError, Start},
    tool::{Finding, Source},
};
use tabmux_schema::Tool;

use crate::{
    Asker, Effect, Hub,
    access::{Action, Party},
    naming::stable_name,
};

/// A page that is loading or busy is not waited for any longer.
pub(crate) const START_LIMIT_MS: f64 = 5_000.0;
/// A script that has shown nothing by the end of its top level may be waiting for the page.
const SILENCE_MS: f64 = 500.0;

/// Who waits to hear how a script started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Installer {
    Command(Asker),
    Call(CallId),
}

/// A script that an agent has sent. Among sites, the empty origin stands for any that is not named.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub review: Review,
    pub sites: BTreeSet<Origin>,
    /// Those of the script that it would replace.
    pub replaced_sites: BTreeSet<Origin>,
}

#[derive(Clone, Debug)]
pub struct Installation {
    pub id: ScriptId,
    pub revision: String,
    /// The hub adds its start.
    pub added: Added,
}

#[derive(Clone, Debug)]
pub enum ScriptEvent {
    /// All the installed ones, after a change to them or their errors.
    Listed(Vec<Listed>),
    Examined(CallId, Result<Box<Proposal>, String>),
    Installed(Installer, Result<Box<Installation>, String>),
    /// The open tabs have got it, and so many documents will say that it has started.
    Injected {
        revision: String,
        documents: usize,
    },
    /// In one document, with the own names of the tools that it has there.
    Started {
        revision: String,
        site: Origin,
        tools: Vec<String>,
    },
}

#[derive(Default)]
pub struct Scripts {
    listed: Vec<Listed>,
    starting: Vec<Starting>,
}

struct Starting {
    installer: Installer,
    installation: Installation,
    expires: Timestamp,
    documents: Option<usize>,
    /// A server on the Tab Transport names no script, so its tools count as this one's if they are new.
    served_before: Vec<Rc<Tool>>,
    /// What each document has said, and when.
    reports: Vec<(Origin, Vec<String>, Timestamp)>,
}

impl Scripts {
    /// A page can name any source for its tool.
    pub fn has_installed(&self, source: &Source) -> bool {
        matches!(source, Source::Userscript(name) if self.listed.iter().any(|it| it.enabled && it.summary.name == *name))
    }

    fn starting(&mut self, revision: &str) -> Option<&mut Starting> {
        self.starting.iter_mut().find(|it| it.installation.revision == revision)
    }
}

impl Hub {
    #[inline(never)]
    pub(crate) fn apply_to_scripts(&mut self, event: ScriptEvent) {
        match event {
            ScriptEvent::Listed(listed) => self.scripts.listed = listed,
            ScriptEvent::Examined(call, proposal) => self.take_proposal(call, proposal),
            ScriptEvent::Installed(installer, Err(why)) => self.tell_installer(installer, Err(why)),
            ScriptEvent::Installed(installer, Ok(installation)) => {
                let tools = self.registry.all().flat_map(|(_, provider)| provider.tools.values());
                let served = tools.filter(|tool| tool.definition.source == Source::Transport);
                self.scripts.starting.push(Starting {
                    served_before: served.cloned().collect(),
                    installer,
                    documents: installation.added.hindrance.is_some().then_some(0),
                    installation: *installation,
                    expires: self.now + START_LIMIT_MS,
                    reports: Vec::new(),
                });
            }
            ScriptEvent::Injected { revision, documents } => {
                if let Some(starting) = self.scripts.starting(&revision) {
                    starting.documents = Some(documents);
                }
            }
            ScriptEvent::Started { revision, site, tools } => {
                if let Some(starting) = self.scripts.starting(&revision) {
                    starting.reports.push((site, tools, self.now));
                }
            }
        }
    }

    pub(crate) fn finish_starts(&mut self) {
        for starting in mem::take(&mut self.scripts.starting) {
            let party = match starting.installer {
                Installer::Command(asker) => Some(asker.client.into()),
                Installer::Call(call) => self.calls.party_of(call),
            };
            let Some(party) = party else { continue };
            let start = self.start_of(party, &starting);
            if self.is_due(self.end_of(party, &starting, &start)) {
                // The answer names tools, which the asker's list must have by then.
                self.publish();
                let added = Added { start, ..starting.installation.added };
                self.tell_installer(starting.installer, Ok(added));
            } else {
                self.scripts.starting.push(starting);
            }
        }
    }

    /// When to stop waiting, if nothing more happens. Tools come by other ports than the reports.
    fn end_of(&self, party: Party, starting: &Starting, start: &Start) -> Timestamp {
        let Starting { expires, documents, reports, .. } = starting;
        let seen = reports.iter().filter(|(site, ..)| self.may_hear_of(party, site));
        let has_come = |(site, tools, _): &(Origin, Vec<String>, _)| {
            let has =
                |own| self.registry.having(&stable_name(site, own)).any(|it| it.1.is_connected());
            tools.iter().map(String::as_str).all(has)
        };
        if documents.is_none_or(|all| reports.len() < all) || !seen.clone().all(has_come) {
            return *expires;
        }
        let is_silent = start.tools.is_empty() && start.errors.is_empty();
        let last = seen.map(|(.., at)| *at).next_back().filter(|_| is_silent);
        last.map_or(self.now, |last| expires.min(last + SILENCE_MS))
    }

    fn start_of(&self, party: Party, starting: &Starting) -> Start {
        let Installation { id, added, .. } = &starting.installation;
        let sites: BTreeSet<_> = starting.reports.iter().map(|(site, ..)| site).collect();
        let source = Source::Userscript(added.summary.name.clone());
        let providers = sites.iter().flat_map(|site| self.registry.of_site(site));
        let tools =
            providers.filter(|(_, it)| it.is_connected()).flat_map(|(_, it)| it.tools.values());
        let is_its = |tool: &&Rc<Tool>| match &tool.definition.source {
            Source::Transport => !starting.served_before.iter().any(|old| Rc::ptr_eq(old, tool)),
            other => *other == source,
        };
        let tools = tools.filter(is_its).filter(|tool| self.permit_tool(party, tool).is_some());
        let tools: BTreeSet<_> = tools.map(|tool| tool.name.clone()).collect();
        let errors = self.scripts.listed.iter().filter(|it| it.id == *id).flat_map(|it| &it.errors);
        let errors: Vec<_> = errors.filter(|it| self.may_read(party, it)).cloned().collect();
        let has_run = !errors.is_empty() || sites.iter().any(|site| self.may_hear_of(party, site));
        Start { has_run, errors, tools: tools.into_iter().collect() }
    }

    fn tell_installer(&mut self, installer: Installer, outcome: Result<Added, String>) {
        match installer {
            Installer::Command(asker) => {
                let answer = outcome.map(|added| Json::of(&added));
                self.effects.push(Effect::Answer(asker, answer));
            }
            Installer::Call(call) => self.end_proposal(call, outcome),
        }
    }

    /// Whether the user has put a tab of the site under the party's control.
    pub(crate) fn controls_a_tab_of(&self, party: Party, site: &Origin) -> bool {
        self.tabs.values().any(|tab| self.controlled_site(party, &tab.info).as_ref() == Some(site))
    }

    fn may_hear_of(&self, party: Party, site: &Origin) -> bool {
        self.access.permit(party, Action::SeeSite, site).is_some()
            || self.controls_a_tab_of(party, site)
    }

    /// An error may quote its page. One with no site is from a frame that has none, or the browser's.
    fn may_read(&self, party: Party, error: &ScriptError) -> bool {
        error.origin.as_ref().is_some_and(|site| self.may_hear_of(party, site))
    }

    pub(crate) fn sift_listing(&self, party: Party, mut listing: Listing) -> Listing {
        for script in &mut listing.scripts {
            script.errors.retain(|error| self.may_read(party, error));
        }
        listing
    }

    pub(crate) fn script_findings(&self, party: Party) -> impl Iterator<Item = Finding> {
        let findings = self.scripts.listed.iter().flat_map(Listed::findings);
        findings.filter(move |finding| self.may_hear_of(party, &finding.origin))
    }
}
