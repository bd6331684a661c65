//! A command's connection to one host, and so to one browser.

use std::{
    collections::HashMap,
    mem,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use tabmux_protocol::{
    Json, RequestId,
    call::{Call, Failure, FailureKind, Reply, UNKNOWN, Update},
    host::HostRequest,
    socket::FromCommand,
};
use tokio::{
    sync::{Semaphore, mpsc::UnboundedSender, oneshot},
    time,
};

use crate::lock;

/// Only the worker keeps a call's time limit. So a browser that leaves a ping unanswered for this
/// many seconds is given up on, until it speaks again.
const SILENT_SECONDS: u32 = 8;
const PING_PATIENCE: Duration = Duration::from_secs(2);
pub const SILENCE: &str = "The browser does not answer: it or its Tabmux host may be suspended.";

/// A flood of calls waits here, not in the browser ahead of other clients' calls. A call takes one
/// place, and one more for each [`BYTES_A_PLACE`], until it ends or [`BURST_HOLD`] has passed.
const BURST_PLACES: usize = 128;
const BYTES_A_PLACE: usize = 64 * 1024;
const BURST_HOLD: Duration = Duration::from_millis(250);

enum Waiter {
    Call { reply: oneshot::Sender<Reply>, updates: Option<UnboundedSender<Update>> },
    Request(oneshot::Sender<Result<Json, String>>),
}

impl Waiter {
    fn fail(self, id: RequestId, failure: Failure) {
        match self {
            Self::Call { reply, .. } => drop(reply.send(Reply::failed(id, failure))),
            Self::Request(answer) => drop(answer.send(Err(failure.message))),
        }
    }
}

#[derive(Default)]
struct State {
    waiters: HashMap<RequestId, Waiter>,
    last_id: RequestId,
    is_closed: bool,
    /// Since the host last spoke, counting only while something waited for it.
    quiet_seconds: u32,
}

impl State {
    fn is_silent(&self) -> bool {
        self.quiet_seconds > SILENT_SECONDS
    }
}

pub struct HostConnection {
    outbox: UnboundedSender<FromCommand>,
    state: Mutex<State>,
    burst: Semaphore,
}

impl HostConnection {
    pub(super) fn new(outbox: UnboundedSender<FromCommand>) -> Arc<Self> {
        Arc::new(Self { outbox, state: Mutex::default(), burst: Semaphore::new(BURST_PLACES) })
    }

    /// Makes the call, under an id of the connection's choosing. Dropping the future cancels it.
    pub async fn call(&self, call: Call, updates: Option<UnboundedSender<Update>>) -> Reply {
        let bytes = call.operation.arguments().map_or(0, |arguments| arguments.text().len());
        let places =
            self.burst.acquire_many(BURST_PLACES.min(1 + bytes / BYTES_A_PLACE) as u32).await;
        let (reply, replied) = oneshot::channel();
        let waiter = Waiter::Call { reply, updates };
        let _sent = self.start(waiter, |id| FromCommand::Call(Call { id, ..call }));
        let mut replied = pin!(async { replied.await.expect("each waiter is answered") });
        if let Ok(reply) = time::timeout(BURST_HOLD, &mut replied).await {
            return reply;
        }
        drop(places);
        replied.await
    }

    /// Asks the browser. Dropping the future withdraws the request.
    pub async fn request<T: DeserializeOwned>(&self, request: HostRequest) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let _sent = self.start(Waiter::Request(answer), |id| FromCommand::Request { id, request });
        let answer =
            answered.await.expect("each waiter is answered").map_err(|why| anyhow!(why))?;
        answer.parse().context("The extension's answer is not understood: run `tabmux doctor`")
    }

    pub async fn is_answering(&self) -> bool {
        let pong = time::timeout(PING_PATIENCE, self.request::<()>(HostRequest::Ping)).await;
        matches!(pong, Ok(Ok(())))
    }

    fn start(&self, waiter: Waiter, message: impl FnOnce(RequestId) -> FromCommand) -> Sent<'_> {
        let mut state = lock(&self.state);
        let id = state.last_id.advance();
        if state.is_closed || state.is_silent() {
            let cause = if state.is_closed { "The browser has just left." } else { SILENCE };
            waiter.fail(
                id,
                Failure::new(FailureKind::Unavailable, format!("{cause} It did not run.")),
            );
        } else {
            state.waiters.insert(id, waiter);
            self.send(message(id));
        }
        Sent { connection: self, id }
    }

    /// A failure to send shows as the connection closing.
    pub(super) fn send(&self, message: FromCommand) {
        self.outbox.send(message).ok();
    }

    /// Counts its own ticks and not the clock, so a machine that wakes from sleep gives up on nothing.
    pub(super) async fn watch_for_silence(&self) {
        loop {
            time::sleep(Duration::from_secs(1)).await;
            let mut state = lock(&self.state);
            if state.waiters.is_empty() || state.is_silent() {
                continue;
            }
            state.quiet_seconds += 1;
            if state.quiet_seconds == 2 {
                let id = state.last_id.advance();
                self.send(FromCommand::Request { id, request: HostRequest::Ping });
            } else if state.is_silent() {
                tracing::warn!(
                    waiting = state.waiters.len(),
                    "gave up on a browser that does not answer"
                );
                self.abandon(&mut state, SILENCE);
            }
        }
    }

    fn abandon(&self, state: &mut State, cause: &str) {
        for (id, waiter) in mem::take(&mut state.waiters) {
            self.send(FromCommand::Cancel(id));
            waiter
                .fail(id, Failure::new(FailureKind::OutcomeUnknown, format!("{cause} {UNKNOWN}")));
        }
    }

    pub(super) fn note_heard(&self) {
        lock(&self.state).quiet_seconds = 0;
    }

    pub(super) fn hear_update(&self, id: RequestId, update: Update) {
        if let Some(Waiter::Call { updates: Some(updates), .. }) =
            lock(&self.state).waiters.get(&id)
        {
            updates.send(update).ok();
        }
    }

    pub(super) fn hear_reply(&self, heard: Reply) {
        match lock(&self.state).waiters.remove(&heard.id) {
            Some(Waiter::Call { reply, .. }) => drop(reply.send(heard)),
            _ => tracing::debug!(id = heard.id.0, "nobody waits for a reply any more"),
        }
    }

    pub(super) fn hear_answer(&self, id: RequestId, heard: Result<Json, String>) {
        if let Some(Waiter::Request(answer)) = lock(&self.state).waiters.remove(&id) {
            answer.send(heard).ok();
        }
    }

    /// Ends all that is in flight.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        self.abandon(&mut state, "The link to the browser closed during the call.");
    }
}

/// Cancels its request if it is dropped before the answer.
struct Sent<'a> {
    connection: &'a HostConnection,
    id: RequestId,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        if lock(&self.connection.state).waiters.remove(&self.id).is_some() {
            self.connection.send(FromCommand::Cancel(self.id));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use tabmux_protocol::call::Operation;
    use tokio::sync::mpsc::{self, UnboundedReceiver};

    use super::*;

    fn connected() -> (Arc<HostConnection>, UnboundedReceiver<FromCommand>) {
        let (outbox, sent) = mpsc::unbounded_channel();
        let connection = HostConnection::new(outbox);
        let watched = connection.clone();
        tokio::spawn(async move { watched.watch_for_silence().await });
        (connection, sent)
    }

    async fn failure(connection: &HostConnection) -> FailureKind {
        let call = Call::of(Operation::tool("echo", Json::empty_object()));
        connection.call(call, None).await.outcome.unwrap_err().kind
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_waits_as_long_as_pings_are_answered_and_no_longer() {
        let (connection, mut sent) = connected();
        let answer_pings = async {
            for _ in 0..100 {
                while !matches!(sent.recv().await, Some(FromCommand::Request { .. })) {}
                connection.note_heard();
            }
            time::Instant::now()
        };
        let (ended, fell_silent) = tokio::join!(failure(&connection), answer_pings);
        assert_eq!((ended, fell_silent.elapsed().as_secs()), (FailureKind::OutcomeUnknown, 9));
        assert_eq!(failure(&connection).await, FailureKind::Unavailable);
        connection.note_heard();
        assert_eq!(failure(&connection).await, FailureKind::OutcomeUnknown);
    }

    #[tokio::test(start_paused = true)]
    async fn a_flood_goes_out_in_bursts_even_if_no_call_ends() {
        let (connection, sent) = connected();
        tokio::spawn(async move { join_all((0..1_000).map(|_| failure(&connection))).await });
        time::sleep(BURST_HOLD / 2).await;
        assert_eq!(sent.len(), BURST_PLACES);
        time::sleep(BURST_HOLD).await;
        assert_eq!(sent.len(), 2 * BURST_PLACES);
    }
}
