//! Steps that concern the tab and no element: navigating, waiting and dialogs.

use tabmux_protocol::{
    Origin,
    call::FailureKind,
    control::{Command, Fit, Query, Watch},
    step::Verb,
};

use super::Remark;
use crate::{
    Page, Primitive,
    journal::Note,
    plan::Deed,
    tab::{GLANCE_MS, Halt, Outcome, PATIENCE_MS, Tab, fail, not_yet},
};

const WAIT_MS: f64 = 30_000.0;

impl Tab {
    pub(super) async fn navigate(&self, deed: &Deed) -> Outcome<Remark> {
        // These are the ways out of a page that failed, hangs or shows a dialog.
        let page = self.glance().await?;
        self.engage(&page).await?;
        let primitive = match (deed.verb, &deed.value) {
            (Verb::Goto, Some(url)) => Primitive::Goto(resolve(&page.url, url.trim())),
            (Verb::Reload, _) => Primitive::Reload,
            (Verb::Close, _) => Primitive::Close,
            _ => {
                self.pulse(&self.page().await?, Watch { is_new_step: true, ..Watch::default() })
                    .await?;
                Primitive::Page(Command::Back)
            }
        };
        self.commit::<()>(page.top(), primitive).await.map(|_| None)
    }

    pub(super) async fn wait(&self, deed: &Deed) -> Outcome<Remark> {
        let query = match &deed.target {
            Some(target) => target.query(),
            None => Query::Containing(deed.value.clone().unwrap_or_default()),
        };
        let look = async |page: &Page| {
            let (found, _) = self.candidates(page, &query).await?;
            let is_there = found.iter().any(|it| it.candidate.fit <= Fit::IgnoringCase);
            let trouble = match (deed.verb, is_there) {
                (Verb::Wait, true) => return Ok(Some("It is there.".into())),
                (Verb::WaitGone, false) => return Ok(Some("It is gone.".into())),
                (_, true) => "is still there",
                (_, false) => "has not come",
            };
            Err(not_yet(
                FailureKind::TimedOut,
                format!("It {trouble} after {} s.", WAIT_MS / 1000.0),
            ))
        };
        let remark = self.patiently(WAIT_MS, look).await?;
        let progress = self.progress();
        Ok(remark.filter(|_| progress.steps.len() == 1))
    }

    pub(super) async fn answer_dialog(&self, deed: &Deed) -> Outcome<Remark> {
        let limit = self.now() + PATIENCE_MS;
        let answer = (deed.verb == Verb::Accept).then(|| deed.value.clone().unwrap_or_default());
        loop {
            let page = self.glance().await?;
            if page.dialog.is_some() {
                self.step_began.set(self.now());
                return self
                    .commit::<()>(page.top(), Primitive::Answer(answer))
                    .await
                    .map(|_| None);
            }
            if !self.is_trusted.get() && self.was_answered(&page).await? {
                return Ok(None);
            }
            if self.now() >= limit || (!self.is_trusted.get() && self.progress().done == 0) {
                let how = if self.is_trusted.get() {
                    ""
                } else {
                    " In this browser, it must follow the step that opens one, in the same call."
                };
                let message = format!(
                    "No alert, confirm or prompt is open. Click the buttons of a dialog in the page.{how}"
                );
                return Err(fail(FailureKind::NotFound, message));
            }
            self.pause(GLANCE_MS).await;
        }
    }

    /// With no debugger, the script answers as it was told to before the last step.
    async fn was_answered(&self, page: &Page) -> Outcome<bool> {
        if let Err(Halt::Fail(failure)) =
            self.pulse(page, Watch::default()).await.map_err(Halt::from)
        {
            return Err(Halt::Fail(failure));
        }
        let is_answer = |(at, note): &(_, Note)| {
            *at >= self.step_began.get() && matches!(note, Note::Answered { .. })
        };
        let follows_a_step = self.progress().done > 0;
        Ok(follows_a_step && self.notes().await.notes.iter().any(is_answer))
    }
}

/// Good enough to hand to the browser's parser, whose result the gate then judges.
fn resolve(base: &str, url: &str) -> String {
    let before = |ends: &[char]| base.split(ends).next().unwrap_or_default();
    let has_scheme = url
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.bytes().all(|it| it.is_ascii_alphabetic()));
    let start = match url.chars().next() {
        _ if has_scheme => String::new(),
        _ if url.starts_with("//") => format!("{}:", before(&[':'])),
        Some('/') => Origin::of_url(base).unwrap_or_default().without_path().to_string(),
        Some('#') => before(&['#']).into(),
        Some('?') => before(&['#', '?']).into(),
        _ => format!("{}/", before(&['#', '?']).rsplit_once('/').unwrap_or_default().0),
    };
    start + url
}
