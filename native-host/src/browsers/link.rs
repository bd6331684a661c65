//! A command's connection to one host, and so to one browser.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use tabmux_protocol::{
    Json,
    call::{Call, Failure, FailureKind, Reply, RequestId, Update},
    host::HostRequest,
    socket::FromCommand,
};
use tokio::sync::{mpsc::UnboundedSender, oneshot};

use crate::lock;

enum Waiter {
    Call { reply: oneshot::Sender<Reply>, updates: Option<UnboundedSender<Update>> },
    Request(oneshot::Sender<Result<Json, String>>),
}

#[derive(Default)]
struct Waiters {
    by_id: HashMap<RequestId, Waiter>,
    last_id: RequestId,
    closed: bool,
}

pub struct Link {
    outbox: UnboundedSender<FromCommand>,
    waiters: Mutex<Waiters>,
}

impl Link {
    pub(super) fn new(outbox: UnboundedSender<FromCommand>) -> Arc<Self> {
        Arc::new(Self { outbox, waiters: Mutex::default() })
    }

    /// Makes the call, under an id of the link's choosing. Dropping the future cancels it.
    pub async fn call(&self, call: Call, updates: Option<UnboundedSender<Update>>) -> Reply {
        let (reply, replied) = oneshot::channel();
        let waiter = Waiter::Call { reply, updates };
        let sent = self.start(waiter, |id| FromCommand::Call(Call { id, ..call }));
        replied.await.unwrap_or_else(|_| {
            let message = "The link to the browser closed during the call. The outcome is unknown: \
                           check the page before calling the tool again.";
            Reply::failed(sent.id, Failure::new(FailureKind::OutcomeUnknown, message))
        })
    }

    /// Asks the browser. Dropping the future withdraws the request.
    pub async fn request<T: DeserializeOwned>(&self, request: HostRequest) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let _sent = self.start(Waiter::Request(answer), |id| FromCommand::Request { id, request });
        let answer = answered.await.map_err(|_| anyhow!("The browser left before it answered."))?;
        let answer = answer.map_err(anyhow::Error::msg)?;
        answer.parse().context("The extension's answer is not understood: run `tabmux doctor`")
    }

    fn start(&self, waiter: Waiter, message: impl FnOnce(RequestId) -> FromCommand) -> Sent<'_> {
        let mut waiters = lock(&self.waiters);
        let id = waiters.last_id.wrapping_add(1);
        waiters.last_id = id;
        if !waiters.closed {
            waiters.by_id.insert(id, waiter);
            self.send(message(id));
        }
        Sent { link: self, id }
    }

    /// A failure to send shows as the link closing.
    pub(super) fn send(&self, message: FromCommand) {
        self.outbox.send(message).ok();
    }

    pub(super) fn hear_update(&self, id: RequestId, update: Update) {
        if let Some(Waiter::Call { updates: Some(updates), .. }) =
            lock(&self.waiters).by_id.get(&id)
        {
            updates.send(update).ok();
        }
    }

    pub(super) fn hear_reply(&self, heard: Reply) {
        if let Some(Waiter::Call { reply, .. }) = lock(&self.waiters).by_id.remove(&heard.id) {
            reply.send(heard).ok();
        }
    }

    pub(super) fn hear_answer(&self, id: RequestId, heard: Result<Json, String>) {
        if let Some(Waiter::Request(answer)) = lock(&self.waiters).by_id.remove(&id) {
            answer.send(heard).ok();
        }
    }

    /// Ends all that is in flight.
    pub(super) fn close(&self) {
        *lock(&self.waiters) = Waiters { closed: true, ..Waiters::default() };
    }
}

/// Cancels its request if it is dropped before the answer.
struct Sent<'a> {
    link: &'a Link,
    id: RequestId,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        if lock(&self.link.waiters).by_id.remove(&self.id).is_some() {
            self.link.send(FromCommand::Cancel(self.id));
        }
    }
}
