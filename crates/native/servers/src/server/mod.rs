//! Keeps one server running.

mod calls;
mod connect;
mod health;
mod listener;
mod lists;
mod progress;
mod session;

use std::{future::pending, process::ExitStatus, sync::Arc, time::Duration};

use anyhow::Error;
use connect::PointsAtTabmux;
use futures::future::OptionFuture;
pub use listener::client_config;
use session::Remains;
use tabmux_protocol::{
    ServerKey,
    provider::{Library, Order, Report},
    text::shortened,
    tool::Definition,
};
use tokio::{
    sync::{mpsc::UnboundedSender, watch},
    time::sleep,
};

use crate::{
    config::{Spec, Target},
    launch::{Process, Surroundings},
    link::{Cause, Fault},
    log::Log,
    oauth::Bearer,
};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);
/// A server that has run for this long begins anew at the first.
const STEADY_AFTER: Duration = Duration::from_secs(10);

const NO_SANDBOX: &str = "This entry asks for a sandbox, which Tabmux does not have, so it is not \
    started. To run it with all of your rights, set \"sandboxEnabled\" to false.";

pub enum Event {
    Starting,
    /// Each connection takes orders on a channel of its own, so none can reach the next one.
    Running(UnboundedSender<Order>),
    Tools(Vec<Definition>),
    Library(Library),
    /// Of a call.
    Report(Report),
    Failed(String),
    /// It must be started afresh, with the new tokens or with none.
    SignInChanged,
    /// It will not be tried again.
    Refused(String),
}

pub type Emit = Arc<dyn Fn(Event) + Send + Sync>;

pub struct Server {
    pub key: ServerKey,
    pub spec: Spec,
    pub surroundings: Arc<Surroundings>,
    /// For a server with a URL.
    pub bearer: Option<Arc<Bearer>>,
    pub log: Log,
    pub emit: Emit,
}

impl Server {
    /// Runs the server, again and again, until the sender of `nudges` is dropped. A nudge ends the
    /// wait for the next attempt.
    pub async fn supervise(self, mut nudges: watch::Receiver<()>) {
        if self.spec.wants_sandbox {
            return (self.emit)(Event::Refused(NO_SANDBOX.into()));
        }
        let mut retry = FIRST_RETRY;
        loop {
            let mut remains = Remains::default();
            let error = tokio::select! {
                biased;
                () = async { while nudges.changed().await.is_ok() {} } => None,
                Err(error) = session::run(&self, &mut remains) => Some(error),
                () = self.outdated_sign_in() => return (self.emit)(Event::SignInChanged),
            };
            // No call may be sent to it while its process is being stopped.
            (self.emit)(Event::Starting);
            let exit = OptionFuture::from(remains.process.map(Process::stop)).await.flatten();
            let Some(error) = error else { return };
            if error.is::<PointsAtTabmux>() {
                return (self.emit)(Event::Refused(error.to_string()));
            }
            if remains.running_since.is_some_and(|since| since.elapsed() > STEADY_AFTER) {
                retry = FIRST_RETRY;
            }
            let cause = error.downcast_ref::<Fault>().map(|fault| fault.cause);
            let needs_user = cause == Some(Cause::NeedsSignIn)
                || matches!(self.spec.target, Target::Unusable(_));
            let next = if needs_user {
                String::new()
            } else {
                format!(" Trying again in {} s.", retry.as_secs_f32())
            };
            nudges.mark_unchanged();
            (self.emit)(Event::Failed(format!(
                "Not running: {}.{next}",
                self.explain(&error, exit)
            )));
            tokio::select! {
                () = sleep(retry), if !needs_user => retry = SLOWEST_RETRY.min(retry * 2),
                nudge = nudges.changed() => if nudge.is_err() { return },
                () = self.outdated_sign_in() => return (self.emit)(Event::SignInChanged),
            }
            (self.emit)(Event::Starting);
        }
    }

    async fn outdated_sign_in(&self) {
        match &self.bearer {
            Some(bearer) => bearer.outdated().await,
            None => pending().await,
        }
    }

    fn explain(&self, error: &Error, exit: Option<ExitStatus>) -> String {
        // Otherwise it has ended only because its input was closed.
        let has_ended = error
            .downcast_ref::<Fault>()
            .is_some_and(|it| matches!(it.cause, Cause::Broken | Cause::Unreachable));
        let why = match (exit.filter(|_| has_ended), self.log.last_words()) {
            (Some(status), Some(words)) => format!("it ended ({status}), having said: {words}"),
            (Some(status), None) => format!("it ended ({status})"),
            (None, _) => format!("{error:#}"),
        };
        shortened(self.log.scrub(&why).trim_end_matches('.'), 4_000)
    }
}
