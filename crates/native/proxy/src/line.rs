//! The way to one worker, on this proxy or on another.

use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};
use tabmux_protocol::{Json, call::UNKNOWN};
use tokio::sync::{
    mpsc::{self, error::TrySendError},
    oneshot,
};

use crate::{
    bus::{Address, Link},
    catalog::Catalog,
};

pub type Outcome = Result<Json, Unanswered>;

#[derive(Serialize, Deserialize)]
pub enum Unanswered {
    /// It has certainly not reached the worker, so another way may be tried.
    Undelivered,
    Failed(String),
}

impl Unanswered {
    pub fn unknown(cause: &str) -> Self {
        Self::Failed(format!("{cause} {UNKNOWN}"))
    }
}

impl From<String> for Unanswered {
    fn from(reason: String) -> Self {
        Self::Failed(reason)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Question {
    pub method: String,
    pub params: Json,
}

/// Dropping the receiver of the reply cancels the question.
pub type Asked = (Question, oneshot::Sender<Outcome>);

#[derive(Clone)]
pub enum Way {
    Socket(mpsc::Sender<Asked>),
    Bus(Link, Address),
}

#[derive(Clone)]
pub struct Line {
    way: Way,
    listed: Arc<Mutex<Option<Arc<Catalog>>>>,
}

impl Line {
    pub fn new(way: Way) -> Self {
        Self { way, listed: Arc::default() }
    }

    /// Its tools as this proxy last listed them, unless they have changed since.
    pub fn listed(&self) -> MutexGuard<'_, Option<Arc<Catalog>>> {
        self.listed.lock().expect("no holder panics")
    }

    /// A listing that is still under way then fills only the old copy.
    pub fn forget_tools(&mut self) {
        self.listed = Arc::default();
    }

    /// Dropping this cancels the question.
    pub async fn ask(&self, question: Question) -> Outcome {
        let questions = match &self.way {
            Way::Socket(questions) => questions,
            Way::Bus(link, address) => return link.ask(*address, question).await,
        };
        let (reply, answer) = oneshot::channel();
        questions.try_send((question, reply)).map_err(|error| match error {
            TrySendError::Closed(_) => Unanswered::Undelivered,
            TrySendError::Full(_) => {
                Unanswered::Failed("The browser is too busy, so the call did not run.".into())
            }
        })?;
        answer
            .await
            .map_err(|_| Unanswered::unknown("The browser disconnected, or its user changed."))?
    }
}
