//! A tab's frames and its journal, as far as the gate lets a caller see them.

use std::collections::BTreeSet;

use tabmux_control::{
    Notes,
    journal::{DownloadState, Note},
    words::quoted,
};
use tabmux_protocol::{DocumentId, Origin, TabId, limits::URL_CHARS, mask, text::shortened};

use crate::{
    Hub, Survey,
    access::{Action, Party},
};

const NAMED_FRAMES: usize = 5;

pub struct Document {
    pub id: DocumentId,
    pub parent: Option<DocumentId>,
    pub site: Option<Origin>,
}

pub fn site_of(url: &str) -> Option<Origin> {
    Origin::of_url(url.strip_prefix("blob:").unwrap_or(url))
}

impl Survey {
    /// The top one first, and each after its parent.
    pub(crate) fn documents(&self) -> Vec<Document> {
        let children = |parent: Option<&Document>| -> Vec<Document> {
            let frames =
                self.frames.iter().filter(|it| it.parent.as_ref() == parent.map(|it| &it.id));
            let documents = frames.map(|frame| Document {
                id: frame.document.clone(),
                parent: frame.parent.clone(),
                site: match parent {
                    None => Origin::of_url(&frame.url),
                    // The page script checks this against the document's own origin.
                    Some(parent) if frame.url.is_empty() || frame.url.starts_with("about:") => {
                        parent.site.clone()
                    }
                    Some(_) => site_of(&frame.url),
                },
            });
            documents.collect()
        };
        let mut documents = children(None);
        documents.truncate(1);
        for index in 0..self.frames.len() {
            let Some(parent) = documents.get(index) else { break };
            documents.extend(children(Some(parent)));
        }
        documents
    }
}

impl Hub {
    pub(crate) fn name_site(&self, party: Party, site: Option<&Origin>) -> Option<Origin> {
        Some(self.access.permit(party, Action::NameSite, site?)?.into_origin())
    }

    /// For a site that the party does not control.
    pub(crate) fn foreign_place(&self, party: Party, site: Option<&Origin>) -> String {
        match self.name_site(party, site) {
            Some(site) => {
                format!("{site}, which is not under control. request_access asks the user for it.")
            }
            None => "a page that agents may not see.".into(),
        }
    }

    pub(crate) fn left_out_frames<'a>(
        &self,
        party: Party,
        sites: impl Iterator<Item = &'a Origin>,
    ) -> Option<String> {
        let named: BTreeSet<_> =
            sites.filter_map(|site| self.name_site(party, Some(site))).collect();
        let named: Vec<_> = named.iter().take(NAMED_FRAMES).map(|site| &**site).collect();
        (!named.is_empty()).then(|| {
            format!(
                "Frames of {} are left out: request_access asks the user for control.",
                named.join(", ")
            )
        })
    }

    pub(crate) fn dialog_in(
        &self,
        tab: TabId,
        may_see: impl Fn(&Origin) -> bool,
    ) -> Option<String> {
        let (site, dialog) = self.control.tabs.get(&tab)?.journal.dialog.as_ref()?;
        Some(match may_see(site) {
            true => format!("A dialog is open: {dialog}. Answer it with an accept or dismiss step."),
            false => "A dialog of a site that is not under control holds the page. The user must answer it.".into(),
        })
    }

    pub(crate) fn notes_for(
        &self,
        party: Party,
        tab: TabId,
        may_see: impl Fn(&Origin) -> bool,
    ) -> Notes {
        let Some(journal) = self.control.tabs.get(&tab).map(|it| &it.journal) else {
            return Notes { watched_since: self.now, notes: Vec::new() };
        };
        let visible = |site: &Origin, note: Note| match note {
            // One that a page has made of its own data has no site.
            Note::Download(it) if may_see(site) || it.final_url.starts_with("data:") => {
                Some(Note::Download(it))
            }
            Note::Download(it) if matches!(it.state, DownloadState::Failed(_)) => None,
            Note::Download(_) => Some(Note::Remark(format!(
                "A download stays in the browser's folder, since it comes from {}",
                self.foreign_place(party, Some(site).filter(|site| !site.is_empty()))
            ))),
            _ if !may_see(site) => None,
            Note::Popup { tab, url } => Some(Note::Remark(self.describe_popup(party, tab, &url))),
            Note::Request { method, url, kind, status } => match site_of(&url) {
                Some(site) if may_see(&site) => Some(Note::Request { method, url, kind, status }),
                site => {
                    let url = self.name_site(party, site.as_ref())?.to_string();
                    Some(Note::Request {
                        method,
                        url,
                        kind,
                        status: Some("not under control".into()),
                    })
                }
            },
            note => Some(note),
        };
        let notes = journal.notes().filter_map(|(at, site, note)| Some((at, visible(site, note)?)));
        Notes { watched_since: journal.watched_since.unwrap_or(self.now), notes: notes.collect() }
    }

    fn describe_popup(&self, party: Party, tab: TabId, first_url: &str) -> String {
        let known = self.tabs.get(&tab).map(|tab| tab.info.url.as_str());
        let url = known.filter(|url| !url.is_empty()).unwrap_or(first_url);
        let site = Origin::of_url(url);
        match site
            .as_ref()
            .and_then(|site| self.access.permit(party, Action::SeeControlled(tab), site))
        {
            Some(_) => {
                let url = quoted(&shortened(&mask::url(url), URL_CHARS));
                format!("A new tab opened: \"{}\", at {url}.", self.tab_handle(tab))
            }
            None if site.is_none() => {
                "A new tab opened. list_tabs shows it if it comes under control.".into()
            }
            None => format!("A new tab opened at {}", self.foreign_place(party, site.as_ref())),
        }
    }
}
