//! A task, written as a future and driven by hand: the hub gives it what it last asked for, and
//! learns what it needs next.

use std::{
    cell::{Ref, RefCell},
    collections::BTreeMap,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use serde_json::{Map, Value};
use tabmux_protocol::{
    DocumentId, Origin, Timestamp,
    call::{Failure, FailureKind},
    control::{Downloaded, Happening},
    step::Verb,
};

use crate::{
    Given, Need, Reading,
    plan::Deed,
    recipe::{Bound, Place},
    tab::{Halt, Tab},
    target::Target,
    words,
};

pub enum Task {
    Read(Reading),
    Act(Vec<Deed>),
    Screenshot {
        target: Option<Target>,
        is_full_page: bool,
    },
    Recipe(Bound, Place),
    /// Leaves a [`Trace`] for each of these refs that is still good.
    Identify(Vec<(Verb, u32)>),
}

#[derive(Default)]
pub struct Report {
    pub text: String,
    /// A JPEG, in base64.
    pub image: Option<String>,
    pub downloads: Vec<Downloaded>,
    pub failure: Option<FailureKind>,
    /// What a recipe returns.
    pub values: Map<String, Value>,
    /// A recipe has failed through the site's doing, and not its arguments'.
    pub is_broken: bool,
}

/// What a step has found, kept in case it is saved in a recipe.
#[derive(Clone, Debug)]
pub struct Trace {
    pub verb: Verb,
    pub written: Option<Target>,
    /// What a ref stood for.
    pub durable: Option<Target>,
    /// The page, unless the ref was only looked up.
    pub acted_on: Option<String>,
    pub site: Origin,
    /// Until the page has said otherwise.
    pub is_secret: bool,
}

impl From<Failure> for Report {
    fn from(Failure { kind, message }: Failure) -> Self {
        Self { text: message, failure: Some(kind), ..Self::default() }
    }
}

pub enum Turn {
    Needs(Need),
    Ends(Report),
}

/// What the hub must know even if the run is never resumed.
#[derive(Default)]
pub struct Progress {
    /// Each step in words. One has its value only once that is known to be no secret.
    pub steps: Vec<String>,
    pub done: usize,
    /// The step after those that are done has begun to act.
    pub is_acting: bool,
    pub next_ref: u32,
    /// For the hub to take: what pages have reported, and what the refs shown stand for.
    pub happenings: Vec<(DocumentId, Happening)>,
    pub names: Vec<(u32, String)>,
    /// By the number of the step, and whether it is of its `to`.
    pub traces: BTreeMap<(usize, bool), Trace>,
}

#[derive(Default)]
pub(crate) struct Exchange {
    pub now: Timestamp,
    pub need: Option<Need>,
    pub given: Option<Given>,
    pub progress: Progress,
}

pub struct Run {
    exchange: Rc<RefCell<Exchange>>,
    task: Pin<Box<dyn Future<Output = Report>>>,
    /// Each step as the user is asked about it.
    pub proposal: Vec<String>,
}

impl Run {
    /// `names` has what earlier answers' refs stand for.
    pub fn new(task: Task, names: &BTreeMap<u32, String>) -> Self {
        let progress =
            Progress { steps: words::of_task(&task, names, false), ..Progress::default() };
        let exchange = Rc::new(RefCell::new(Exchange { progress, ..Exchange::default() }));
        let tab = Tab::new(exchange.clone(), matches!(task, Task::Recipe(..)));
        let proposal = words::of_task(&task, names, true);
        let task = Box::pin(async move {
            let outcome = match task {
                Task::Read(reading) => tab.read(&reading).await,
                Task::Act(deeds) => tab.act(&deeds).await,
                Task::Screenshot { target, is_full_page } => {
                    tab.screenshot(target.as_ref(), is_full_page).await
                }
                Task::Recipe(bound, place) => Ok(tab.follow(&bound, &place).await),
                Task::Identify(refs) => tab.identify_all(&refs).await,
            };
            match outcome {
                Ok(report) => report,
                Err(Halt::Fail(failure) | Halt::NotYet(failure)) => failure.into(),
                Err(Halt::Dialog) => tab.held_by_dialog().await.into(),
            }
        });
        Self { exchange, task, proposal }
    }

    pub fn resume(&mut self, now: Timestamp, given: Given) -> Turn {
        {
            let mut exchange = self.exchange.borrow_mut();
            (exchange.now, exchange.given) = (now, Some(given));
        }
        match self.task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(report) => Turn::Ends(report),
            Poll::Pending => Turn::Needs(
                self.exchange.borrow_mut().need.take().expect("a run waits only for a need"),
            ),
        }
    }

    /// The lowest ref that the tab has never used.
    pub fn start_refs_at(&self, next_ref: u32) {
        self.exchange.borrow_mut().progress.next_ref = next_ref;
    }

    pub fn progress(&self) -> Ref<'_, Progress> {
        Ref::map(self.exchange.borrow(), |exchange| &exchange.progress)
    }

    pub fn take_happenings(&self) -> Vec<(DocumentId, Happening)> {
        std::mem::take(&mut self.exchange.borrow_mut().progress.happenings)
    }

    pub fn take_names(&self) -> Vec<(u32, String)> {
        std::mem::take(&mut self.exchange.borrow_mut().progress.names)
    }
}
