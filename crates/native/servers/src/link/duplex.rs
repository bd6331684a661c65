//! A link on which all answers share one stream: stdio, or HTTP+SSE.

use std::{collections::HashSet, convert::Infallible, time::Duration};

use futures::{StreamExt, future::BoxFuture, stream::BoxStream};
use rmcp::{
    ErrorData, RoleClient,
    model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    time::sleep,
};

use super::{Fault, frames::Frame, message};
use crate::log::Log;

/// What looks like a broken answer may be a log line about the real one, which then comes first.
const GRACE: Duration = Duration::from_millis(150);

type Sender = dyn Fn(&ClientJsonRpcMessage) -> BoxFuture<'static, Result<(), Fault>> + Send;

pub struct Duplex {
    sender: Box<Sender>,
    incoming: BoxStream<'static, ServerJsonRpcMessage>,
    waiting: Waiting,
    /// Errors that end requests in the server's stead.
    verdicts: (UnboundedSender<Verdict>, UnboundedReceiver<Verdict>),
    log: Log,
}

type Verdict = (RequestId, ErrorData);

impl Duplex {
    pub fn new(sender: Box<Sender>, frames: BoxStream<'static, Frame>, log: Log) -> Self {
        let own_log = log.clone();
        let read = move |frame| futures::stream::iter(message::read(frame, &own_log));
        let (incoming, verdicts) = (frames.flat_map(read).boxed(), mpsc::unbounded_channel());
        Self { sender, incoming, waiting: Waiting::default(), verdicts, log }
    }

    fn end_after_grace(&self, verdict: Verdict) {
        let verdicts = self.verdicts.0.clone();
        tokio::spawn(async move {
            sleep(GRACE).await;
            verdicts.send(verdict).ok();
        });
    }
}

impl Transport<RoleClient> for Duplex {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let id = self.waiting.note_sent(&message);
        let (sent, verdicts) = ((self.sender)(&message), self.verdicts.0.clone());
        async move {
            if let (Err(fault), Some(id)) = (sent.await, id) {
                verdicts.send((id, fault.into_error())).ok();
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            self.waiting.take_blamed().into_iter().for_each(|it| self.end_after_grace(it));
            let message = tokio::select! {
                message = self.incoming.next() => message?,
                Some((id, error)) = self.verdicts.1.recv() => match self.waiting.note_answer(&id) {
                    true => return Some(ServerJsonRpcMessage::error(error, Some(id))),
                    false => continue,
                },
            };
            let id = match &message {
                ServerJsonRpcMessage::Response(response) => &response.id,
                ServerJsonRpcMessage::Error(answer) => match &answer.id {
                    Some(id) if !Fault::is_carried_by(&answer.error) => id,
                    Some(id) => {
                        self.end_after_grace((id.clone(), answer.error.clone()));
                        continue;
                    }
                    None => {
                        let fault = Fault::from(answer.error.clone());
                        self.log.push(&format!("Tabmux: with no request's id, {fault}"));
                        self.waiting.note_stray(answer.error.clone());
                        continue;
                    }
                },
                _ => return Some(message),
            };
            // Some servers answer notifications too, and a handshake would fail on that.
            if self.waiting.note_answer(id) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// The requests that have no answer yet, to work out whose an answer with no id is.
#[derive(Default)]
struct Waiting {
    requests: Vec<RequestId>,
    /// Notifications that the server may yet object to, each with the requests sent before it.
    notifications: Vec<HashSet<RequestId>>,
    /// Each such answer, with the requests that it may be for.
    strays: Vec<(ErrorData, HashSet<RequestId>)>,
}

impl Waiting {
    fn note_sent(&mut self, message: &ClientJsonRpcMessage) -> Option<RequestId> {
        match message {
            ClientJsonRpcMessage::Request(request) => {
                self.requests.push(request.id.clone());
                return Some(request.id.clone());
            }
            ClientJsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    // It stays a suspect, since its answer may have been the stray one.
                    self.requests.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
                self.notifications.push(self.requests.iter().cloned().collect());
            }
            _ => {}
        }
        None
    }

    /// Says whether a request was waiting for it.
    fn note_answer(&mut self, id: &RequestId) -> bool {
        // Some servers send a number back as a string.
        let is_it = |sent: &RequestId| sent == id || sent.to_string() == id.to_string();
        let Some(index) = self.requests.iter().position(is_it) else { return false };
        let id = self.requests.swap_remove(index);
        // A server that has answered a later request has read the notification without a word.
        self.notifications.retain(|earlier| earlier.contains(&id));
        self.strays.iter_mut().for_each(|(_, suspects)| _ = suspects.remove(&id));
        true
    }

    fn note_stray(&mut self, error: ErrorData) {
        if self.notifications.pop().is_none() && self.strays.len() < self.requests.len() {
            self.strays.push((error, self.requests.iter().cloned().collect()));
        }
    }

    /// The requests whose answers the stray ones must have been: there is none left over.
    fn take_blamed(&mut self) -> Vec<Verdict> {
        self.strays.retain(|(_, suspects)| suspects.iter().any(|id| self.requests.contains(id)));
        // A later one suspects all that an earlier one still does.
        let is_certain = |count: &usize| self.strays[count - 1].1.len() <= *count;
        let Some(count) = (1..=self.strays.len()).find(is_certain) else { return Vec::new() };
        let (errors, mut suspects): (Vec<_>, Vec<_>) = self.strays.drain(..count).unzip();
        suspects.pop().into_iter().flatten().zip(errors).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn send(waiting: &mut Waiting, id: Option<i64>) {
        let message = match id {
            Some(id) => json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }),
            None => json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        };
        waiting.note_sent(&serde_json::from_value(message).unwrap());
    }

    fn blamed(waiting: &mut Waiting) -> Vec<String> {
        let mut ids: Vec<_> = waiting.take_blamed().iter().map(|(id, _)| id.to_string()).collect();
        ids.sort();
        ids
    }

    #[test]
    fn a_stray_answer_ends_a_request_only_once_it_can_be_no_others() {
        let mut waiting = Waiting::default();
        (1..=3).for_each(|id| send(&mut waiting, Some(id)));
        (0..2).for_each(|_| waiting.note_stray(Fault::closed().into_error()));
        send(&mut waiting, Some(4));
        assert!(blamed(&mut waiting).is_empty());
        assert!(waiting.note_answer(&RequestId::String("2".into())));
        assert_eq!(blamed(&mut waiting), ["1", "3"]);
    }

    #[test]
    fn an_objection_to_a_notification_ends_nothing() {
        let mut waiting = Waiting::default();
        [None, Some(1)].into_iter().for_each(|id| send(&mut waiting, id));
        waiting.note_stray(Fault::closed().into_error());
        assert!(blamed(&mut waiting).is_empty());

        [None, Some(2)].into_iter().for_each(|id| send(&mut waiting, id));
        waiting.note_answer(&RequestId::Number(2));
        waiting.note_stray(Fault::closed().into_error());
        assert_eq!(blamed(&mut waiting), ["1"]);
    }
}
