//! The tab, as a run's code sees it.

use std::{
    cell::{Cell, RefCell, RefMut},
    collections::BTreeSet,
    future::poll_fn,
    rc::Rc,
    task::Poll,
};

use serde::de::DeserializeOwned;
use tabmux_protocol::{
    DocumentId, Json, Timestamp,
    call::{Failure, FailureKind},
    control::{Command, Refusal},
};

use crate::{Fault, Given, Need, Notes, Page, Primitive, Progress, Sight, run::Exchange};

/// How long a step waits for its target.
pub const PATIENCE_MS: f64 = 5_000.0;
/// How long it waits for a page that is on its way, which is not counted against the former.
const ARRIVAL_MS: f64 = 30_000.0;
pub const GLANCE_MS: f64 = 15.0;
const SLOWEST_GLANCE_MS: f64 = 200.0;

pub enum Halt {
    /// Nothing was done, and another try may succeed.
    NotYet(Failure),
    Dialog,
    Fail(Failure),
}

pub type Outcome<T> = Result<T, Halt>;

pub fn fail(kind: FailureKind, message: impl Into<String>) -> Halt {
    Halt::Fail(Failure::new(kind, message))
}

pub fn not_yet(kind: FailureKind, message: impl Into<String>) -> Halt {
    Halt::NotYet(Failure::new(kind, message))
}

pub fn stale() -> Halt {
    fail(FailureKind::NotFound, "That ref is stale: the page changed. Read it again.")
}

pub fn overtaken() -> Halt {
    fail(FailureKind::Unavailable, "The page left at that very moment.")
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Gone | Fault::Cut | Fault::Refused(Refusal::OtherSite) => not_yet(
                FailureKind::Unavailable,
                "The page cannot be reached: it keeps navigating, has crashed, or is closed to extensions.",
            ),
            Fault::Dialog => Self::Dialog,
            Fault::Silent => fail(
                FailureKind::TimedOut,
                "The page does not answer. It is busy, or shows a dialog that the user must answer.",
            ),
            Fault::Refused(Refusal::Stale) => {
                not_yet(FailureKind::NotFound, "The element keeps changing.")
            }
            Fault::Refused(Refusal::Unfit(why)) => fail(FailureKind::InvalidArguments, why),
            Fault::NotAllowed(why) => fail(FailureKind::NotAllowed, why),
        }
    }
}

pub struct Tab {
    exchange: Rc<RefCell<Exchange>>,
    /// The caller of a recipe may have no control, so an error tells it nothing of the page.
    pub is_discreet: bool,
    /// Whether input goes through the debugger.
    pub is_trusted: Cell<bool>,
    /// When the present step began.
    pub step_began: Cell<Timestamp>,
    /// The frames that have told their parents who they are.
    introduced: RefCell<BTreeSet<DocumentId>>,
    /// Frames that do not answer. They must not keep the rest from being read.
    unreachable: RefCell<BTreeSet<DocumentId>>,
}

impl Tab {
    pub(crate) fn new(exchange: Rc<RefCell<Exchange>>, is_discreet: bool) -> Self {
        let (is_trusted, step_began, introduced, unreachable) = Default::default();
        Self { exchange, is_discreet, is_trusted, step_began, introduced, unreachable }
    }

    pub fn now(&self) -> Timestamp {
        self.exchange.borrow().now
    }

    pub fn progress(&self) -> RefMut<'_, Progress> {
        RefMut::map(self.exchange.borrow_mut(), |exchange| &mut exchange.progress)
    }

    /// The `plain` words of an error, or those that quote the page.
    pub fn words(&self, plain: &str, quoting: impl FnOnce() -> String) -> String {
        if self.is_discreet { plain.into() } else { quoting() }
    }

    async fn need(&self, need: Need) -> Given {
        let mut need = Some(need);
        poll_fn(|_| {
            let mut exchange = self.exchange.borrow_mut();
            exchange.need = need.take();
            match exchange.need {
                Some(_) => Poll::Pending,
                None => {
                    Poll::Ready(exchange.given.take().expect("a run is resumed with something"))
                }
            }
        })
        .await
    }

    pub async fn pause(&self, milliseconds: f64) {
        self.need(Need::Pause(milliseconds)).await;
    }

    pub async fn notes(&self) -> Notes {
        let Given::Notes(notes) = self.need(Need::Notes).await else {
            unreachable!("notes were asked for")
        };
        notes
    }

    pub async fn sight(&self) -> Sight {
        let Given::Sight(sight) = self.need(Need::Survey).await else {
            unreachable!("a survey was asked for")
        };
        sight
    }

    async fn outcome(&self, document: &DocumentId, primitive: Primitive) -> Result<Json, Fault> {
        match self.need(Need::Do(document.clone(), primitive)).await {
            Given::Outcome(outcome) => outcome,
            _ => unreachable!("an outcome was asked for"),
        }
    }

    pub async fn perform<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        primitive: Primitive,
    ) -> Result<T, Fault> {
        self.outcome(document, primitive).await?.parse().map_err(|_| Fault::Silent)
    }

    pub async fn tell<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        command: Command,
    ) -> Result<T, Fault> {
        self.perform(document, Primitive::Page(command)).await
    }

    /// For what changes the page, and so must never be tried again. There is no answer if it
    /// opened a dialog.
    pub async fn commit<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        primitive: Primitive,
    ) -> Outcome<Option<T>> {
        let was_acting = std::mem::replace(&mut self.progress().is_acting, true);
        match self.perform(document, primitive).await {
            Ok(answer) => Ok(Some(answer)),
            Err(Fault::Dialog) => Ok(None),
            Err(Fault::Cut) => Err(overtaken()),
            Err(Fault::Silent) => Err(Fault::Silent.into()),
            Err(undone) => {
                self.progress().is_acting = was_acting;
                Err(undone.into())
            }
        }
    }

    /// The page as it is now, whatever its state.
    pub async fn glance(&self) -> Outcome<Page> {
        match self.sight().await {
            Sight::Page(page) => Ok(page),
            Sight::Closed => Err(fail(FailureKind::Unavailable, "The tab has closed.")),
            Sight::Elsewhere(words) => Err(fail(FailureKind::NotAllowed, words)),
        }
    }

    /// The page once it is there to be talked to.
    pub async fn page(&self) -> Outcome<Page> {
        let (limit, mut is_woken) = (self.now() + ARRIVAL_MS, false);
        loop {
            let page = self.glance().await?;
            if page.dialog.is_some() {
                return Err(Halt::Dialog);
            } else if page.is_asleep && !std::mem::replace(&mut is_woken, true) {
                self.perform::<()>(page.top(), Primitive::Wake).await?;
            } else if page.is_navigating && self.now() < limit {
                self.pause(GLANCE_MS).await;
            } else if page.is_navigating {
                return Err(fail(FailureKind::TimedOut, "The tab's next page has not come yet."));
            } else if page.has_failed {
                let message = format!("The browser could not load {}.", page.heading);
                return Err(fail(FailureKind::Unavailable, message));
            } else {
                return self.meet_frames(page).await;
            }
        }
    }

    async fn meet_frames(&self, mut page: Page) -> Outcome<Page> {
        for frame in page.frames.clone() {
            let Some(parent) = &frame.parent else { continue };
            let document = frame.document;
            if self.introduced.borrow_mut().insert(document.clone()) {
                // The parent's script must be there to hear it.
                let introduce = async {
                    self.tell::<()>(parent, Command::Introduce(parent.clone())).await?;
                    self.tell::<()>(&document, Command::Introduce(document.clone())).await
                };
                match introduce.await {
                    Ok(()) => {}
                    Err(Fault::Dialog) => return Err(Halt::Dialog),
                    Err(_) => drop(self.unreachable.borrow_mut().insert(document)),
                }
            }
        }
        page.frames.retain(|frame| !self.unreachable.borrow().contains(&frame.document));
        Ok(page)
    }

    /// Tries until the attempt succeeds, fails for good, or has begun to act.
    pub async fn patiently<T>(
        &self,
        patience_ms: f64,
        mut attempt: impl AsyncFnMut(&Page) -> Outcome<T>,
    ) -> Outcome<T> {
        let (was_acting, mut spent) = (self.progress().is_acting, 0.0);
        loop {
            let page = self.page().await?;
            let began = self.now();
            match attempt(&page).await {
                Err(Halt::NotYet(failure)) => {
                    if spent >= patience_ms || self.progress().is_acting != was_acting {
                        return Err(Halt::Fail(failure));
                    }
                    // A page that is slow to search gets time for its own work.
                    let rest = (spent / 8.0).clamp(GLANCE_MS, SLOWEST_GLANCE_MS);
                    self.pause(rest.max(self.now() - began)).await;
                    spent += self.now() - began;
                }
                outcome => return outcome,
            }
        }
    }

    pub async fn engage(&self, page: &Page) -> Outcome<()> {
        self.is_trusted.set(self.perform(page.top(), Primitive::Engage).await?);
        Ok(())
    }

    pub async fn held_by_dialog(&self) -> Failure {
        let dialog = self.glance().await.ok().and_then(|page| page.dialog);
        let message = dialog.unwrap_or_else(|| "A dialog held the page for a moment.".into());
        Failure::new(FailureKind::Unavailable, message)
    }
}
