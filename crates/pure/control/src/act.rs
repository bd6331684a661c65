//! `page_act`: the steps in turn, and then what they changed.

use tabmux_protocol::{
    DocumentId, Timestamp,
    call::{Failure, FailureKind},
    control::Downloaded,
    step::{Verb, fate},
    text::shortened,
};

use crate::{
    Page, Report, Sight, diff,
    journal::{Download, DownloadState, Note},
    outline::{self, Line},
    part,
    plan::Deed,
    snapshot::Extent,
    tab::{GLANCE_MS, Halt, Outcome, Tab},
    words::quoted,
};

pub const QUIET_AT_THE_END_MS: f64 = 35.0;
const DOWNLOAD_LIMIT_MS: f64 = 30_000.0;
const CHANGES_BYTES: usize = 4_000;
const SHORT_OUTLINE_BYTES: usize = 3_000;
const SHORT_OUTLINE_NODES: u32 = 2_000;
const ERRORS: usize = 3;

/// The page before the first step.
struct Baseline {
    document: DocumentId,
    heading: String,
    lines: Vec<Line>,
}

impl Tab {
    pub async fn act(&self, deeds: &[Deed]) -> Outcome<Report> {
        let page = self.glance().await?;
        // First, since the debugger replays old errors, and a hidden page catches up on its drawing.
        if let Err(halt @ Halt::Fail(_)) = self.engage(&page).await {
            return Ok(self.explain(halt, 0).await.into());
        }
        let began = self.now();
        let leaves = |deed: &Deed| matches!(deed.verb, Verb::Reload | Verb::Close | Verb::Goto);
        let baseline = if deeds.iter().any(leaves) { None } else { self.baseline().await.ok() };
        let mut said = Vec::new();
        let mut failure = None;
        for index in 0..deeds.len() {
            match self.take_step(deeds, index).await {
                Ok(remark) => said.extend(remark),
                Err(halt) => {
                    let Failure { kind, message } = self.explain(halt, index).await;
                    said.insert(0, message);
                    failure = Some(kind);
                    break;
                }
            }
            {
                let mut progress = self.progress();
                (progress.done, progress.is_acting) = (index + 1, false);
            }
            self.settle(if index + 1 == deeds.len() { QUIET_AT_THE_END_MS } else { 0.0 }).await;
        }
        let mut report = Report { failure, ..Report::default() };
        let has_acted = self.progress().done > 0 || self.progress().is_acting;
        if has_acted {
            let events = self.events_since(began, &mut report.downloads).await;
            let state = self.state(baseline, said.is_empty() && events.is_empty()).await;
            let is_news = |state: &String| !said.iter().any(|it| it.contains(state));
            let state = state.filter(is_news);
            said.extend(events.into_iter().chain(state));
        }
        report.text = said.join("\n");
        Ok(report)
    }

    pub async fn explain(&self, halt: Halt, index: usize) -> Failure {
        let Failure { kind, message } = match halt {
            Halt::Fail(failure) | Halt::NotYet(failure) => failure,
            Halt::Dialog => self.held_by_dialog().await,
        };
        let progress = self.progress();
        let is_in_doubt =
            progress.is_acting && matches!(kind, FailureKind::TimedOut | FailureKind::Unavailable);
        let fate = fate(index, progress.steps.len(), is_in_doubt);
        let step = shortened(&progress.steps[index], 200);
        let kind = if is_in_doubt { FailureKind::OutcomeUnknown } else { kind };
        Failure::new(kind, format!("Step {} failed ({step}): {message}\n{fate}", index + 1))
    }

    async fn baseline(&self) -> Outcome<Baseline> {
        let page = self.page().await?;
        let lines = outline::lines(&self.snapshot(&page, None, Extent::WHOLE).await?.nodes);
        Ok(Baseline { document: page.top().clone(), heading: page.heading, lines })
    }

    async fn state(&self, baseline: Option<Baseline>, is_all: bool) -> Option<String> {
        let page = match self.sight().await {
            Sight::Closed => return Some("The tab has closed.".into()),
            Sight::Elsewhere(words) => return Some(words),
            Sight::Page(Page { dialog: Some(dialog), .. }) => return Some(dialog),
            Sight::Page(page) if page.is_navigating => {
                return Some("The tab's next page has not come yet.".into());
            }
            Sight::Page(page) => page,
        };
        let described = self.patiently(1_000.0, async |page| {
            match baseline.as_ref().filter(|it| it.document == *page.top()) {
                Some(baseline) => self.changes(page, baseline).await,
                None => self.short_outline(page).await.map(Some),
            }
        });
        match described.await {
            Ok(None) => is_all.then(|| "Done. Nothing on the page changed.".into()),
            Ok(described) => described,
            Err(Halt::Dialog) => Some(self.held_by_dialog().await.message),
            Err(Halt::Fail(failure) | Halt::NotYet(failure)) if page.has_failed => {
                Some(failure.message)
            }
            Err(Halt::Fail(failure) | Halt::NotYet(failure)) => {
                Some(format!("What changed is unknown. {}", failure.message))
            }
        }
    }

    async fn changes(&self, page: &Page, before: &Baseline) -> Outcome<Option<String>> {
        let lines = outline::lines(&self.snapshot(page, None, Extent::WHOLE).await?.nodes);
        let changes = diff::between(&before.lines, &lines);
        if changes.is_another_page {
            return Ok(Some(self.summary(page, &lines, true)));
        }
        let shown = part::head(&changes.lines, CHANGES_BYTES);
        let parts = [
            (page.heading != before.heading).then(|| format!("Now at {}", page.heading)),
            Some(self.show(shown)).filter(|text| !text.is_empty()),
            (changes.more_removed > 0)
                .then(|| format!("{} more lines are gone.", changes.more_removed)),
            (shown.len() < changes.lines.len())
                .then(|| "More has changed: page_read shows it.".into()),
        ];
        Ok(Some(parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
            .filter(|it| !it.is_empty()))
    }

    async fn short_outline(&self, page: &Page) -> Outcome<String> {
        let snapshot = self
            .snapshot(page, None, Extent { nodes: SHORT_OUTLINE_NODES, ..Extent::WHOLE })
            .await?;
        Ok(self.summary(page, &outline::lines(&snapshot.nodes), snapshot.is_whole))
    }

    /// What is around a page's main part is much the same on each, so a long one starts there.
    fn summary(&self, page: &Page, lines: &[Line], is_whole: bool) -> String {
        let fits = part::head(lines, SHORT_OUTLINE_BYTES).len() == lines.len();
        let main = lines.iter().position(|line| line.text.split(' ').next() == Some("main"));
        let shown = part::head(&lines[main.filter(|_| !fits).unwrap_or(0)..], SHORT_OUTLINE_BYTES);
        let more = (!fits || !is_whole).then(|| "This is a part: page_read shows all.".into());
        let parts = [
            Some(format!("Now at {}", page.heading)),
            Some(self.show(shown)),
            page.left_out.clone(),
            more,
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    pub async fn events_since(&self, began: Timestamp, saved: &mut Vec<Downloaded>) -> Vec<String> {
        let limit = self.now() + DOWNLOAD_LIMIT_MS;
        let is_under_way =
            |note: &Note| matches!(note, Note::Download(it) if it.state == DownloadState::UnderWay);
        let notes = loop {
            let notes = self.notes().await.notes.into_iter().filter(|(at, _)| *at > began);
            let notes: Vec<_> = notes.map(|(_, note)| note).collect();
            if self.now() >= limit || !notes.iter().any(is_under_way) {
                break notes;
            }
            self.pause(GLANCE_MS).await;
        };
        let (mut events, mut errors) = (Vec::new(), 0);
        for note in notes {
            let event = match note {
                Note::Uncaught(text) if errors < ERRORS => {
                    errors += 1;
                    format!(
                        "Uncaught error: {}",
                        quoted(&shortened(text.lines().next().unwrap_or_default(), 200))
                    )
                }
                Note::Answered { dialog, is_accepted: true } => {
                    format!("The dialog {dialog} was accepted.")
                }
                Note::Answered { dialog, is_accepted: false } => format!(
                    "The dialog {dialog} was dismissed. To accept one in this browser, put accept right \
                     after the step that opens it."
                ),
                Note::Remark(remark) => remark,
                Note::Download(download) => describe_download(download, saved),
                _ => continue,
            };
            if events.len() < 20 && !events.contains(&event) {
                events.push(event);
            }
        }
        events
    }
}

fn describe_download(
    Download { name, state, .. }: Download,
    saved: &mut Vec<Downloaded>,
) -> String {
    match state {
        DownloadState::UnderWay => {
            "A download is still under way. It will be in the browser's folder.".into()
        }
        DownloadState::Failed(why) => format!("A download failed: {}.", quoted(&why)),
        DownloadState::Saved { path, bytes } => {
            let name = name.filter(|name| !name.is_empty());
            let name =
                name.unwrap_or_else(|| path.rsplit(['/', '\\']).next().unwrap_or_default().into());
            let words = format!("Downloaded {} ({bytes} bytes).", quoted(&name));
            saved.push(Downloaded { name, path });
            words
        }
    }
}
