//! Keeps one server running.

mod calls;
mod connect;
mod listener;
mod lists;
mod progress;
mod session;

use std::{sync::Arc, time::Duration};

use anyhow::Error;
use connect::PointsAtTabmux;
use tabmux_protocol::{
    provider::{Library, Order, Report},
    tool::Definition,
};
use tokio::{
    sync::{mpsc::UnboundedSender, oneshot},
    time::{Instant, sleep},
};

use crate::{config::Spec, launch::Surroundings, log::Log};

const FIRST_RETRY: Duration = Duration::from_millis(500);
/// A server that has run for this long after its start-up time begins anew at the first.
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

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
    /// It will not be tried again.
    Refused(String),
}

pub type Emit = Arc<dyn Fn(Event) + Send + Sync>;

pub struct Server {
    pub spec: Spec,
    pub surroundings: Arc<Surroundings>,
    pub log: Log,
    pub emit: Emit,
}

impl Server {
    /// Runs the server, again and again, until the sender of `stop` is dropped.
    pub async fn supervise(self, mut stop: oneshot::Receiver<()>) {
        if self.spec.wants_sandbox {
            return (self.emit)(Event::Refused(NO_SANDBOX.into()));
        }
        let mut retry = FIRST_RETRY;
        loop {
            let started = Instant::now();
            let mut process = None;
            let error = tokio::select! {
                biased;
                _ = &mut stop => None,
                Err(error) = session::run(&self, &mut process) => Some(error),
            };
            let exit = match process {
                Some(process) => process.stop().await,
                None => None,
            };
            let Some(error) = error else { return };
            if error.is::<PointsAtTabmux>() {
                return (self.emit)(Event::Refused(error.to_string()));
            }
            let why = match exit {
                Some(status) if error.is::<session::Closed>() => {
                    format!("it ended ({status}); see its log")
                }
                _ => explain(&error),
            };
            if started.elapsed() > self.spec.timeout + SLOWEST_RETRY {
                retry = FIRST_RETRY;
            }
            let detail = format!("Not running: {why}. Trying again in {} s.", retry.as_secs_f32());
            (self.emit)(Event::Failed(detail));
            tokio::select! {
                _ = &mut stop => return,
                () = sleep(retry) => (self.emit)(Event::Starting),
            }
            retry = SLOWEST_RETRY.min(retry * 2);
        }
    }
}

/// What failed and its root cause. The layers between quote the URL, which may hold a secret.
fn explain(error: &Error) -> String {
    let text = match error.chain().count() {
        1 => error.to_string(),
        _ => format!("{error}: {}", error.root_cause()),
    };
    let words =
        text.split(' ').map(|word| if word.starts_with("(http") { "(hidden)" } else { word });
    words.collect::<Vec<_>>().join(" ").chars().take(4_000).collect()
}
