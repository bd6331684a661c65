//! A recipe's run. It stops where the site is not as the recipe knew it, and tells its caller only
//! what the user has agreed to.

use tabmux_protocol::{
    DocumentId,
    call::{Failure, FailureKind},
    control::{Command, Fit, Standing},
    step::{Verb, fate},
};

use super::{Bound, bind::touches_nothing, sign_in};
use crate::{
    Page, Primitive, Report, Sight,
    act::QUIET_AT_THE_END_MS,
    journal::Note,
    plan::{Deed, Detail},
    steps::next_deed,
    tab::{GLANCE_MS, Halt, Outcome, Tab, fail},
};

const STRAY_DIALOG: &str = "A dialog opened, for which the recipe has no step. It was dismissed.";

/// The tab that it runs in.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// Somebody else's, which is taken as it is.
    Borrowed,
    /// One that Tabmux has opened for recipes, with the page to go to first.
    Own(Option<String>),
}

/// Where the steps have led.
#[derive(Default)]
struct Course {
    seen: Option<(DocumentId, String)>,
    had_password: bool,
    /// Why the page may not be the one that was meant.
    doubt: Option<Doubt>,
    notices: Vec<String>,
}

struct Doubt {
    words: String,
    is_sites_doing: bool,
    /// No step may act there.
    is_certain: bool,
}

impl Tab {
    pub async fn follow(&self, bound: &Bound, place: &Place) -> Report {
        let (began, mut report, mut course) = (self.now(), Report::default(), Course::default());
        let followed = self.follow_steps(bound, place, &mut course, &mut report).await;
        if !bound.touches_nothing() {
            self.events_since(began, &mut report.downloads).await;
        }
        let Err(halt) = followed else {
            report.text = course.notices.join(" ");
            return report;
        };
        let (index, total) = (self.progress().done, bound.deeds.len());
        let Failure { kind, message } = match halt {
            Halt::Dialog => Failure::new(FailureKind::Threw, STRAY_DIALOG),
            Halt::Fail(failure) | Halt::NotYet(failure) => failure,
        };
        let page = self.glance().await.ok();
        if let Some(page) =
            page.as_ref().filter(|it| it.dialog.is_some() && !bound.touches_nothing())
        {
            _ = self.perform::<()>(page.top(), Primitive::Answer(None)).await;
        }
        report.is_broken = match (&course.doubt, &page) {
            (Some(doubt), _) => doubt.is_sites_doing,
            (None, Some(page)) if index < total && bound.rests_on_input[index] => {
                self.lacks_in_every_row(page, bound, index).await
            }
            _ => kind != FailureKind::Limit,
        };
        let doubt = course.doubt.map(|it| it.words).filter(|words| !message.contains(words));
        let place = page.map(|page| format!("The tab is at {}", page.heading));
        let message =
            [Some(message), doubt, place].into_iter().flatten().collect::<Vec<_>>().join(" ");
        let failure = match index < total {
            true => self.explain(fail(kind, message), index).await,
            false => Failure::new(kind, format!("{message}\n{}", fate(total, total, false))),
        };
        Report {
            text: failure.message,
            failure: Some(failure.kind),
            values: Default::default(),
            ..report
        }
    }

    async fn follow_steps(
        &self,
        bound: &Bound,
        place: &Place,
        course: &mut Course,
        report: &mut Report,
    ) -> Outcome<()> {
        if let Place::Own(Some(url)) = place {
            let goto = Deed {
                verb: Verb::Goto,
                target: None,
                value: Some(url.clone()),
                detail: Detail::None,
            };
            let went = self.take_step(std::slice::from_ref(&goto), 0).await;
            self.progress().is_acting = false;
            went?;
            self.arrive(&goto, false, course).await;
        } else if !bound.starts_with_goto() {
            self.assess(&self.page().await?, None, false, course).await;
        }
        for (index, deed) in bound.deeds.iter().enumerate() {
            // A step that acts fails by itself on the wrong page, but one that reads may not.
            let only_reads = matches!(deed.detail, Detail::Read(_));
            if let Some(doubt) = course.doubt.as_ref().filter(|it| it.is_certain || only_reads) {
                return Err(fail(FailureKind::Threw, &doubt.words));
            }
            self.take_recipe_step(bound, index, course, report).await?;
            {
                let mut progress = self.progress();
                (progress.done, progress.is_acting) = (index + 1, false);
            }
            if !touches_nothing(deed) {
                course.doubt = None;
                self.arrive(deed, bound.rests_on_input[index], course).await;
                self.expect_dialogs(deed, next_deed(&bound.deeds, index)).await?;
            } else if deed.verb != Verb::WaitGone && !matches!(deed.detail, Detail::Skipped) {
                course.doubt = None;
            }
        }
        match &course.doubt {
            Some(doubt) => Err(fail(FailureKind::Threw, &doubt.words)),
            None => Ok(()),
        }
    }

    async fn take_recipe_step(
        &self,
        bound: &Bound,
        index: usize,
        course: &mut Course,
        report: &mut Report,
    ) -> Outcome<()> {
        let deed = &bound.deeds[index];
        let (key, value) = match (&deed.detail, &deed.target) {
            (Detail::Skipped, _) => return Ok(()),
            (Detail::Read(extraction), Some(target)) => (
                Some(&extraction.key),
                self.extract(target, extraction, &mut course.notices).await?,
            ),
            (Detail::Request(request, key), _) => {
                let mut status = 0;
                let answer = self.request(request, &mut status).await;
                if answer.is_err() && !blames_arguments(status) {
                    course.doubt = Some(Doubt {
                        words: String::new(),
                        is_sites_doing: true,
                        is_certain: true,
                    });
                }
                (key.as_ref(), answer?)
            }
            _ => return self.take_step(&bound.deeds, index).await.map(drop),
        };
        report.values.extend(key.map(|key| (key.clone(), value)));
        Ok(())
    }

    /// Waits for what the step has set off, and sees what kind of page that has brought.
    async fn arrive(&self, deed: &Deed, rests_on_input: bool, course: &mut Course) {
        let quiet_ms =
            if matches!(deed.verb, Verb::Fill | Verb::Select) { 0.0 } else { QUIET_AT_THE_END_MS };
        self.settle(quiet_ms).await;
        let mut sight = self.sight().await;
        // An earlier run may have left a form half filled in.
        if let Sight::Page(page @ Page { asks_to_stay: true, .. }) = &sight
            && deed.verb == Verb::Goto
            && self.progress().done <= 1
        {
            _ = self.perform::<()>(page.top(), Primitive::Answer(Some(String::new()))).await;
            self.pause(GLANCE_MS).await;
            self.settle(quiet_ms).await;
            sight = self.sight().await;
        }
        let certain = |words| Some(Doubt { words, is_sites_doing: true, is_certain: true });
        let page = match sight {
            Sight::Page(page) if page.has_failed => {
                let doubt = certain("The browser got no page.".into());
                return course.doubt =
                    doubt.map(|it| Doubt { is_sites_doing: !rests_on_input, ..it });
            }
            Sight::Page(page) if page.dialog.is_none() && !page.is_navigating => page,
            Sight::Elsewhere(words) => return course.doubt = certain(words),
            _ => return,
        };
        self.assess(&page, Some(deed), rests_on_input, course).await;
    }

    /// `led_there` is the step that has brought the page.
    async fn assess(
        &self,
        page: &Page,
        led_there: Option<&Deed>,
        rests_on_input: bool,
        course: &mut Course,
    ) {
        let now = (page.top().clone(), page.url.clone());
        let before = course.seen.replace(now.clone());
        if before.as_ref() == Some(&now) {
            return;
        }
        let standing: Standing = self.tell(page.top(), Command::Standing).await.unwrap_or_default();
        let had_password = std::mem::replace(&mut course.had_password, standing.asks_password);
        let asked_for =
            led_there.filter(|it| it.verb == Verb::Goto).and_then(|it| it.value.as_deref());
        let is_certain =
            asked_for.is_some_and(|url| sign_in::was_sent_there(url, &page.url, &standing));
        let came_by_step = led_there.is_some() && asked_for.is_none();
        if is_certain
            || standing.names_sign_in
            || (came_by_step && standing.asks_password && !had_password)
        {
            course.doubt =
                Some(Doubt { words: sign_in::ADVICE.into(), is_sites_doing: true, is_certain });
        } else if standing.status >= 400 && before.is_none_or(|(document, _)| document != now.0) {
            course.doubt = Some(Doubt {
                words: format!("The site answered {}.", standing.status),
                is_sites_doing: !(blames_arguments(standing.status)
                    && (rests_on_input || asked_for.is_none())),
                is_certain: false,
            });
        }
    }

    /// A question that nobody answers means that the step has not done its work.
    async fn expect_dialogs(&self, deed: &Deed, next: Option<&Deed>) -> Outcome<()> {
        let answers = |deed: &Deed| matches!(deed.verb, Verb::Accept | Verb::Dismiss);
        if next.is_some_and(answers) {
            return Ok(());
        }
        let is_open = matches!(self.sight().await, Sight::Page(Page { dialog: Some(_), .. }));
        let is_answer = |(at, note): &(f64, Note)| {
            *at >= self.step_began.get() && matches!(note, Note::Answered { .. })
        };
        match is_open || (!answers(deed) && self.notes().await.notes.iter().any(is_answer)) {
            true => Err(Halt::Dialog),
            false => Ok(()),
        }
    }

    /// Whether the control is missing altogether, and not only the row that the caller named.
    async fn lacks_in_every_row(&self, page: &Page, bound: &Bound, index: usize) -> bool {
        let Some(target) = &bound.in_any_row[index] else { return false };
        let found = self.candidates(page, &target.query()).await;
        found.is_ok_and(|(found, _)| found.iter().all(|it| it.candidate.fit > Fit::IgnoringCase))
    }
}

fn blames_arguments(status: u32) -> bool {
    matches!(status, 400 | 404 | 409 | 410 | 413 | 422 | 429)
}
