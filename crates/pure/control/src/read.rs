//! `page_read`

use serde::Deserialize;
use tabmux_protocol::{
    call::FailureKind,
    control::{Fit, Watch},
    limits::URL_CHARS,
    text::shortened,
};

use crate::{
    Page, Report,
    journal::Note,
    markdown,
    outline::{self, Line},
    part,
    snapshot::{Extent, MOST_NODES},
    tab::{Outcome, PATIENCE_MS, Tab, fail},
    target::Target,
    words::quoted,
};

const PART_BYTES: usize = 16_000;
const SMALLEST_PART_BYTES: usize = 2_000;
/// About what one part shows, so that a huge page is not walked to its end for the first.
const FIRST_NODES: u32 = 4_000;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Outline,
    Text,
    Selectors,
    Console,
    Network,
}

impl Mode {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Outline | Self::Selectors => "outline",
            Self::Text => "text",
            Self::Console => "console",
            Self::Network => "requests",
        }
    }
}

pub struct Reading {
    pub mode: Mode,
    pub find: Option<String>,
    pub target: Option<Target>,
    /// How many lines earlier parts have shown.
    pub cursor: usize,
    /// The most text that the caller's client takes in one result.
    pub room: Option<usize>,
}

struct Body {
    lines: Vec<Line>,
    is_whole: bool,
    preface: Option<String>,
}

impl Tab {
    pub async fn read(&self, reading: &Reading) -> Outcome<Report> {
        let attempt = async |page: &Page| {
            let body = match reading.mode {
                Mode::Console | Mode::Network => self.journal(page, reading).await?,
                _ => self.content(page, reading).await?,
            };
            Ok((page.clone(), body))
        };
        let (page, Body { lines, is_whole, preface }) =
            self.patiently(PATIENCE_MS, attempt).await?;
        if reading.cursor > 0 && reading.cursor >= lines.len() {
            let message =
                "The page has no more after that cursor. It may have changed: read it again.";
            return Err(fail(FailureKind::InvalidArguments, message));
        }
        // Escapes, the heading and the cursor take the rest.
        let room = reading
            .room
            .map_or(PART_BYTES, |room| (room / 4 * 3).clamp(SMALLEST_PART_BYTES, PART_BYTES));
        let shown = part::head(&lines[reading.cursor..], room);
        let next = reading.cursor + shown.len();
        let ending = match (&reading.find, reading.mode) {
            _ if next < lines.len() => Some(format!(
                "Cut here. For the rest, repeat the call with cursor: \"{next}\". Or narrow it with find or target."
            )),
            _ if !is_whole => Some(format!("The page is read only to {MOST_NODES} nodes. Narrow it with target.")),
            _ if !lines.is_empty() => None,
            (_, Mode::Console | Mode::Network) => Some("Nothing so far.".into()),
            (Some(_), _) => Some("No line has that. Try other words, or scroll if it is in a long list.".into()),
            (None, _) => Some("Nothing is visible. The page may still be loading, or page_screenshot may show it.".into()),
        };
        let body = Some(self.show(shown)).filter(|body| !body.is_empty());
        let parts = [Some(page.heading), preface, body, page.left_out, ending];
        Ok(Report {
            text: parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            ..Report::default()
        })
    }

    async fn content(&self, page: &Page, reading: &Reading) -> Outcome<Body> {
        let root = match &reading.target {
            Some(target) => Some(self.locate(page, target, Fit::IgnoringCase).await?),
            None => None,
        };
        let root = root.as_ref().map(|element| (&element.document, element.reference));
        let enough = FIRST_NODES.saturating_add(reading.cursor.min(MOST_NODES as usize) as u32 * 2);
        let nodes = if reading.find.is_some() { MOST_NODES } else { enough.min(MOST_NODES) };
        let mut extent = Extent { nodes, has_selectors: reading.mode == Mode::Selectors };
        loop {
            let snapshot = self.snapshot(page, root, extent).await?;
            let render = if reading.mode == Mode::Text { markdown::lines } else { outline::lines };
            let lines = narrowed(render(&snapshot.nodes), reading);
            // The last lines of a walk that was cut may yet be pruned another way.
            let bytes: usize = lines.iter().skip(reading.cursor).map(Line::byte_size).sum();
            if snapshot.is_whole || extent.nodes == MOST_NODES || 4 * bytes > 5 * PART_BYTES {
                return Ok(Body { lines, is_whole: snapshot.is_whole, preface: None });
            }
            extent.nodes = (3 * extent.nodes).min(MOST_NODES);
        }
    }

    async fn journal(&self, page: &Page, reading: &Reading) -> Outcome<Body> {
        self.engage(page).await?;
        self.pulse(page, Watch::default()).await?;
        let notes = self.notes().await;
        let plain = |text: &str| text.replace(|it: char| !it.is_ascii_alphabetic(), "");
        let line = |(_, note): (_, Note)| match (reading.mode, note) {
            (Mode::Console, Note::Console { level, text }) => {
                Some(format!("{} {}", plain(&level), quoted(&text)))
            }
            (Mode::Console, Note::Uncaught(text)) => Some(format!("uncaught {}", quoted(&text))),
            (Mode::Network, Note::Request { method, url, kind, status }) => {
                let status = status
                    .map_or("pending".into(), |it| it.parse::<u16>().map_or(quoted(&it), |_| it));
                Some(format!(
                    "{} {} {status} {}",
                    plain(&method),
                    quoted(&shortened(&url, URL_CHARS)),
                    plain(&kind)
                ))
            }
            _ => None,
        };
        let lines = notes.notes.into_iter().filter_map(line).map(Line::plain);
        let has_it = |line: &Line| {
            reading
                .find
                .as_ref()
                .is_none_or(|text| line.text.to_lowercase().contains(&text.to_lowercase()))
        };
        let seconds = ((self.now() - notes.watched_since) / 1000.0).round();
        let preface = format!(
            "Tabmux has watched this tab for {seconds} s. To see more, act or reload, then read again."
        );
        Ok(Body { lines: lines.filter(has_it).collect(), is_whole: true, preface: Some(preface) })
    }
}

fn narrowed(lines: Vec<Line>, reading: &Reading) -> Vec<Line> {
    match &reading.find {
        Some(text) => part::matching(&lines, text),
        None => lines,
    }
}
