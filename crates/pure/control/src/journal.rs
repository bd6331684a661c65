//! What has happened in a tab while it was watched, each thing with the site that it is from.

use std::collections::VecDeque;

use tabmux_protocol::{Origin, TabId, Timestamp, control::Happening, mask, text::shortened};

use crate::words::quoted;

const ENTRIES: usize = 1_000;
const TEXT_CHARS: usize = 1_000;
const SAVINGS: usize = 20;
/// How long the browser may take to begin a download that was announced.
const SAVING_MS: f64 = 500.0;
/// A page is not settled while it waits for one of these.
const AWAITED: [&str; 4] = ["fetch", "xhr", "script", "document"];

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    Console {
        level: String,
        text: String,
    },
    Uncaught(String),
    Request {
        method: String,
        url: String,
        kind: String,
        status: Option<String>,
    },
    Popup {
        tab: TabId,
        url: String,
    },
    Download(Download),
    /// A dialog that the script has answered, with no debugger.
    Answered {
        dialog: String,
        is_accepted: bool,
    },
    /// A sentence for the agent.
    Remark(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Download {
    pub id: u32,
    pub url: String,
    pub final_url: String,
    /// As the site gave it.
    pub name: Option<String>,
    pub state: DownloadState,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DownloadState {
    UnderWay,
    Saved { path: String, bytes: u64 },
    Failed(String),
}

struct Entry {
    at: Timestamp,
    site: Origin,
    note: Note,
    /// Of a request that has not ended.
    key: Option<String>,
}

struct Saving {
    at: Timestamp,
    url: String,
    name: Option<String>,
}

#[derive(Default)]
pub struct Journal {
    pub watched_since: Option<Timestamp>,
    /// The requests of earlier documents may never be heard of again.
    pub document_since: Timestamp,
    entries: VecDeque<Entry>,
    savings: VecDeque<Saving>,
    /// In words, with its site.
    pub dialog: Option<(Origin, String)>,
}

impl Journal {
    pub fn note(&mut self, now: Timestamp, site: Origin, happening: Happening) {
        let short = |text: String| shortened(&text, TEXT_CHARS);
        let (note, key) = match happening {
            Happening::Console { level, text } => (Note::Console { level, text: short(text) }, None),
            Happening::Uncaught(text) => (Note::Uncaught(short(text)), None),
            Happening::Request { key, method, url, kind } => {
                let url = mask::url(&shortened(&url, 8 * TEXT_CHARS));
                (Note::Request { method, url, kind: kind.to_lowercase(), status: None }, Some(key))
            }
            Happening::Response { key, status: given } => {
                if let Some(Entry { note: Note::Request { status, .. }, .. }) = self.request(&key) {
                    status.get_or_insert(short(given));
                }
                return;
            }
            Happening::RequestEnded { key } => {
                return self.request(&key).into_iter().for_each(|entry| entry.key = None);
            }
            Happening::Dialog { kind, message, answer } => {
                let kind: String = kind.chars().filter(char::is_ascii_alphabetic).collect();
                let dialog = format!("{kind} {}", quoted(&short(message)));
                let Some(is_accepted) = answer else { return self.dialog = Some((site, dialog)) };
                (Note::Answered { dialog, is_accepted }, None)
            }
            Happening::DialogClosed => return self.dialog = None,
            Happening::PopupBlocked => (Note::Remark("The browser blocked a popup. To follow a link, goto its URL, which mode text shows.".into()), None),
            Happening::FileChooser => {
                (Note::Remark("That asks for a file: use an upload step on the same target.".into()), None)
            }
            Happening::Saving { url, name } => return self.expect_download(now, url, name),
        };
        self.add(Entry { at: now, site, note, key });
    }

    pub fn note_popup(&mut self, now: Timestamp, site: Origin, tab: TabId, url: String) {
        self.expect_download(now - SAVING_MS, url.clone(), None);
        self.add(Entry { at: now, site, note: Note::Popup { tab, url }, key: None });
    }

    /// The browser does not say which tab a download is from, so every journal hears of each.
    pub fn note_download(&mut self, now: Timestamp, site: Origin, download: Download) {
        let is_it =
            |entry: &&mut Entry| matches!(&entry.note, Note::Download(it) if it.id == download.id);
        match self.entries.iter_mut().find(is_it) {
            Some(entry) => entry.note = Note::Download(download),
            None if download.state == DownloadState::UnderWay => {
                self.add(Entry { at: now, site, note: Note::Download(download), key: None });
            }
            None => {}
        }
    }

    fn expect_download(&mut self, at: Timestamp, url: String, name: Option<String>) {
        self.savings.push_back(Saving { at, url, name });
        self.savings.drain(..self.savings.len().saturating_sub(SAVINGS));
    }

    fn add(&mut self, entry: Entry) {
        self.entries.push_back(entry);
        if self.entries.len() > ENTRIES {
            // A chatty page must not push out what its steps have done.
            let is_chatter =
                |it: &Entry| matches!(it.note, Note::Console { .. } | Note::Request { .. });
            let oldest = self.entries.iter().position(is_chatter).unwrap_or(0);
            self.entries.remove(oldest);
        }
    }

    fn request(&mut self, key: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().rev().find(|entry| entry.key.as_deref() == Some(key))
    }

    pub fn busy_since(&self, now: Timestamp) -> Option<Timestamp> {
        let is_awaited = |entry: &&Entry| {
            entry.key.is_some()
                && entry.at >= self.document_since
                && matches!(&entry.note, Note::Request { kind, .. } if AWAITED.contains(&kind.as_str()))
        };
        let has_begun = |saving: &Saving| {
            self.entries.iter().any(
                |it| matches!(&it.note, Note::Download(download) if saving.is(download, it.at)),
            )
        };
        let saving = self.savings.iter().rfind(|it| now < it.at + SAVING_MS && !has_begun(it));
        saving.map(|it| it.at).or_else(|| self.entries.iter().rfind(is_awaited).map(|it| it.at))
    }

    /// Without the downloads that this tab did not ask for.
    pub fn notes(&self) -> impl Iterator<Item = (Timestamp, &Origin, Note)> {
        self.entries.iter().filter_map(|Entry { at, site, note, .. }| {
            let Note::Download(download) = note else { return Some((*at, site, note.clone())) };
            let mut savings = self.savings.iter().filter(|it| it.is(download, *at)).peekable();
            savings.peek()?;
            let name = savings.filter_map(|it| it.name.clone()).next_back();
            Some((*at, site, Note::Download(Download { name, ..download.clone() })))
        })
    }
}

impl Saving {
    fn is(&self, download: &Download, begun: Timestamp) -> bool {
        const NEAR_MS: f64 = 30_000.0;
        (self.at - begun).abs() < NEAR_MS
            && [&download.url, &download.final_url].contains(&&self.url)
    }
}
