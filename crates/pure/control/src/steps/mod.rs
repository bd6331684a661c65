//! One step. Each waits for what it needs, acts once, and may have something to say.

mod fields;
mod lists;
mod pointer;
mod tab_steps;
mod traces;

use tabmux_protocol::{
    DocumentId,
    control::{Arrival, Command, Fit, Input, Watch},
    step::Verb,
};

use crate::{
    Page, Primitive, Sight,
    locate::Element,
    plan::{Deed, Detail},
    tab::{Outcome, PATIENCE_MS, Tab, overtaken},
    words,
};

/// What the agent would not learn from the changes alone.
type Remark = Option<String>;

pub(crate) fn next_deed(deeds: &[Deed], index: usize) -> Option<&Deed> {
    deeds[index + 1..].iter().find(|deed| !matches!(deed.detail, Detail::Skipped))
}

impl Tab {
    pub async fn take_step(&self, deeds: &[Deed], index: usize) -> Outcome<Remark> {
        let deed = &deeds[index];
        if matches!(deed.verb, Verb::Accept | Verb::Dismiss) {
            return self.answer_dialog(deed).await;
        }
        self.step_began.set(self.now());
        let accepts = next_deed(deeds, index).filter(|next| next.verb == Verb::Accept);
        let accepts = accepts.map(|next| next.value.clone().unwrap_or_default());
        let watch = Watch { is_new_step: true, accepts, ..Watch::default() };
        match deed.verb {
            Verb::Goto | Verb::Reload | Verb::Close | Verb::Back => {
                return self.navigate(deed).await;
            }
            Verb::Wait | Verb::WaitGone => return self.wait(deed).await,
            _ => {}
        }
        let attempt = async |page: &Page| {
            self.engage(page).await?;
            let element = match &deed.target {
                Some(target) if deed.verb == Verb::Upload => {
                    Some(self.locate(page, target, Fit::Hidden).await?)
                }
                Some(target) => Some(self.locate(page, target, Fit::IgnoringCase).await?),
                None => None,
            };
            self.trace(page, deed.verb, deed.target.as_ref().zip(element.as_ref()), false).await;
            self.pulse(page, watch.clone()).await?;
            self.word(deed, element.as_ref(), None, true);
            self.step_began.set(self.now());
            match (deed.verb, element, &deed.detail) {
                (_, element, Detail::Key(key)) => {
                    self.press(page, deed, element.as_ref(), key).await
                }
                (_, element, Detail::Scroll(to)) => {
                    self.scroll(page, element.as_ref(), to.clone()).await
                }
                (_, None, _) => unreachable!("the plan gives each other step a target"),
                (_, Some(it), Detail::DropOn(to)) => self.drag(page, deed, &it, to).await,
                (_, Some(it), Detail::Files(files)) => self.upload(page, &it, files).await,
                (Verb::Fill, Some(it), _) => self.fill(page, deed, &it).await,
                (Verb::Select, Some(it), _) => self.select(page, deed, &it).await,
                (Verb::Check | Verb::Uncheck, Some(it), _) => {
                    self.check(page, &it, deed.verb == Verb::Check).await
                }
                (verb, Some(it), _) => self.point(page, &it, verb).await.map(|()| None),
            }
        };
        self.patiently(PATIENCE_MS, attempt).await
    }

    /// Puts the present step into words, now that more is known of it.
    fn word(&self, deed: &Deed, target: Option<&Element>, to: Option<&Element>, is_secret: bool) {
        let mut progress = self.progress();
        let index = progress.done;
        progress.traces.entry((index, false)).and_modify(|trace| trace.is_secret = is_secret);
        if !self.is_discreet {
            progress.steps[index] =
                words::of_deed(deed, target.map(Element::label), to.map(Element::label), is_secret);
        }
    }

    /// Whether the page can go on, with no dialog. `in_tab` is the same input with the tab's points.
    async fn send(
        &self,
        page: &Page,
        to: &DocumentId,
        in_frame: Vec<Input>,
        in_tab: Vec<Input>,
    ) -> Outcome<bool> {
        if !self.is_trusted.get() {
            let sent = self.commit::<()>(to, Primitive::Page(Command::Input(in_frame))).await?;
            return Ok(sent.is_some());
        }
        if let arrival @ Some(_) = Arrival::of(&in_tab) {
            self.tell::<()>(to, Command::Expect(arrival)).await?;
        }
        // A page that stays may only have kept the event to itself.
        match self.commit(page.top(), Primitive::Input(in_tab)).await? {
            Some(false) if self.is_leaving(to).await => Err(overtaken()),
            has_arrived => Ok(has_arrived.is_some()),
        }
    }

    async fn is_leaving(&self, document: &DocumentId) -> bool {
        let Sight::Page(page) = self.sight().await else { return true };
        page.is_navigating || page.frames.iter().all(|frame| frame.document != *document)
    }

    async fn type_in(&self, page: &Page, to: &DocumentId, input: Vec<Input>) -> Outcome<bool> {
        self.send(page, to, input.clone(), input).await
    }
}
