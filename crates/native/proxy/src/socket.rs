//! One worker's WebSocket.

use std::{collections::BTreeMap, future::poll_fn, sync::Arc, task::Poll, time::Duration};

use axum::{
    Extension,
    extract::{
        State, WebSocketUpgrade,
        ws::{CloseFrame, Message as Frame, WebSocket, close_code},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tabmux_protocol::{
    Json,
    sdk::{CLOSE_RESTART, CLOSE_UNAUTHORIZED, FOCUSED, Framing, Message, RpcError, TOOLS_CHANGED},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};

use crate::{
    Proxy,
    auth::{EXPIRED, Grant},
    drain::Hold,
    jwks::KEY_NOT_YET_KNOWN,
    line::{Asked, Line, Outcome, Question, Unanswered, Way},
    rate::Rate,
    switchboard::{Attached, Full},
    unverified::UnverifiedSlot,
};

const AUTH_TIMEOUT: Duration = Duration::from_secs(10);
const SEND_TIMEOUT: Duration = Duration::from_secs(15);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Workers ping every 20 s.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(90);
/// A worker that has not been heard so recently is pinged before it is asked anything.
const RECENTLY: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// Most workers are idle most of the time, and the default buffer is 128 KiB for each.
const READ_BUFFER_BYTES: usize = 4096;
const MAX_QUESTIONS: usize = 256;
const DRAINING: &str = "The proxy is shutting down.";

pub async fn upgrade(
    State(proxy): State<Arc<Proxy>>,
    Extension(slot): Extension<UnverifiedSlot>,
    request: WebSocketUpgrade,
) -> Response {
    if proxy.drain.has_begun() {
        return (StatusCode::SERVICE_UNAVAILABLE, DRAINING).into_response();
    }
    let limit = proxy.limits.max_message as usize;
    let request = request.read_buffer_size(READ_BUFFER_BYTES).write_buffer_size(0);
    let request = request.max_message_size(limit).max_frame_size(limit);
    request.on_upgrade(async move |socket| {
        slot.guard(Worker::new(proxy, socket, slot.clone()).serve()).await;
    })
}

/// Why the proxy hangs up.
struct Close(u16, String);

impl Close {
    fn unauthorized(reason: impl Into<String>) -> Self {
        Self(CLOSE_UNAUTHORIZED, reason.into())
    }

    fn gone() -> Self {
        Self(close_code::AWAY, "The worker does not answer.".into())
    }
}

type Replies = BTreeMap<u64, oneshot::Sender<Outcome>>;

struct Worker {
    proxy: Arc<Proxy>,
    socket: WebSocket,
    slot: UnverifiedSlot,
    /// That of its latest `auth`.
    framing: Framing,
    grant: Option<Grant>,
    seat: Option<Attached>,
    /// Closed while it has no seat, or is moving.
    questions: mpsc::Receiver<Asked>,
    awaited: Replies,
    last_id: u64,
    /// Answers that are due, to cancelled questions too. They do not count towards the rate.
    answers_due: u64,
    rate: Rate,
    hold: Hold,
    /// Once the proxy drains, the last question from before that.
    last_before_drain: Option<u64>,
}

impl Worker {
    fn new(proxy: Arc<Proxy>, socket: WebSocket, slot: UnverifiedSlot) -> Self {
        Self {
            rate: Rate::per_second(proxy.limits.max_rate),
            hold: proxy.drain.hold(),
            last_before_drain: None,
            proxy,
            socket,
            slot,
            framing: Framing::Tabmux,
            grant: None,
            seat: None,
            questions: mpsc::channel(1).1,
            awaited: Replies::new(),
            last_id: 0,
            answers_due: 0,
        }
    }

    async fn serve(mut self) {
        let mut silent_at = Instant::now() + AUTH_TIMEOUT;
        let Close(code, reason) = loop {
            if let Err(close) = self.step(&mut silent_at).await.and_then(|()| self.drain()) {
                break close;
            }
        };
        let moving = self.seat.take_if(|_| code == CLOSE_RESTART);
        self.leave();
        let farewell = async {
            if code == CLOSE_UNAUTHORIZED {
                self.send(Message::AuthError { message: reason.clone() }).await.ok();
            }
            let close = Frame::Close(Some(CloseFrame { code, reason: reason.into() }));
            self.socket.send(close).await.ok();
            // Hanging up on unread data would reset the connection, and lose the reason.
            while let Some(Ok(_)) = self.socket.recv().await {}
        };
        timeout(CLOSE_TIMEOUT, farewell).await.ok();
        if let Some(seat) = moving {
            // A browser reconnects only once the old connection has closed.
            drop(self.socket);
            seat.arrived_elsewhere().await;
        }
    }

    /// The worker serves on while a call from before the drain runs. Then it ends the later ones, and goes.
    fn drain(&mut self) -> Result<(), Close> {
        let Some(last) = self.last_before_drain else { return Ok(()) };
        if self.awaited.range(..=last).next().is_none() && !self.questions.is_closed() {
            self.seat.iter().for_each(Attached::start_moving);
            self.return_questions();
        }
        match self.awaited.is_empty() {
            true => Err(Close(CLOSE_RESTART, DRAINING.into())),
            false => Ok(()),
        }
    }

    async fn step(&mut self, silent_at: &mut Instant) -> Result<(), Close> {
        let expires = self.grant.as_ref().map(|grant| grant.expires);
        let deadline = expires.map_or(*silent_at, |expires| expires.min(*silent_at));
        tokio::select! {
            frame = self.socket.recv() => {
                self.receive(frame.ok_or_else(Close::gone)?).await?;
                if self.grant.is_some() {
                    *silent_at = Instant::now() + SILENCE_TIMEOUT;
                }
                Ok(())
            }
            Some(question) = self.questions.recv(), if self.awaited.len() < MAX_QUESTIONS => {
                // A sleeping laptop's socket looks open. Browsers answer this ping by themselves.
                let now = Instant::now();
                if self.awaited.is_empty() && *silent_at + RECENTLY < now + SILENCE_TIMEOUT {
                    *silent_at = (now + PING_TIMEOUT).min(*silent_at);
                    self.send_frame(Frame::Ping(Default::default())).await?;
                }
                self.ask(question).await
            }
            () = self.hold.drain_begins(), if self.last_before_drain.is_none() => {
                self.last_before_drain = Some(self.last_id);
                Ok(())
            }
            id = abandoned(&mut self.awaited) => self.cancel(id).await,
            () = sleep_until(deadline) => Err(match expires {
                None => Close::unauthorized("No token was sent."),
                Some(expires) if expires == deadline => Close::unauthorized(EXPIRED),
                Some(_) => Close::gone(),
            }),
        }
    }

    async fn receive(&mut self, frame: Result<Frame, axum::Error>) -> Result<(), Close> {
        let limits = &self.proxy.limits;
        let unreadable = |_| {
            Close(
                close_code::SIZE,
                format!("A message is text of at most {} bytes.", limits.max_message),
            )
        };
        let message = match frame.map_err(unreadable)? {
            Frame::Text(text) => Message::decode(&text),
            _ => None,
        };
        if matches!(message, Some((Message::Response { .. }, _))) && self.answers_due > 0 {
            self.answers_due -= 1;
        } else if !self.rate.admits(Instant::now()) {
            let reason = format!("More than {} messages a second.", limits.max_rate);
            return Err(Close(close_code::POLICY, reason));
        }
        let Some((message, framing)) = message else { return Ok(()) };
        match message {
            Message::Auth { token } => {
                self.framing = framing;
                self.authenticate(&token).await?;
            }
            _ if self.grant.is_none() => {
                self.framing = framing;
                return Err(Close::unauthorized("The first message must carry a token."));
            }
            Message::Ping if self.framing == Framing::Tabmux => self.send(Message::Pong).await?,
            Message::Response { id, outcome } => {
                let id = id.parse::<String>().ok().and_then(|id| id.parse().ok());
                if let Some(reply) = id.and_then(|id| self.awaited.remove(&id)) {
                    reply.send(outcome.map_err(|error| error.message.into())).ok();
                }
            }
            Message::Request { id, method, .. } => {
                let outcome = match method.as_str() {
                    "ping" => Ok(Json::empty_object()),
                    _ => Err(RpcError::unknown_method(&method)),
                };
                self.send(Message::Response { id, outcome }).await?;
            }
            Message::Notification { method, params } => match method.as_str() {
                TOOLS_CHANGED => self.seat.iter().for_each(Attached::tools_changed),
                FOCUSED => {
                    self.seat.iter().for_each(|seat| seat.focused(age_of_focus(params.as_ref())))
                }
                _ => {}
            },
            Message::Ping | Message::Pong | Message::AuthOk { .. } | Message::AuthError { .. } => {}
        }
        Ok(())
    }

    /// A later token extends the connection's life, or hands the worker to another user.
    async fn authenticate(&mut self, token: &str) -> Result<(), Close> {
        let grant = self.proxy.verifier.verify(token).await.map_err(|reason| {
            let code =
                if reason == KEY_NOT_YET_KNOWN { close_code::AGAIN } else { CLOSE_UNAUTHORIZED };
            Close(code, reason)
        })?;
        if self.grant.as_ref().is_none_or(|earlier| earlier.user != grant.user) {
            for id in self.leave() {
                self.cancel(id).await?;
            }
            let (line, questions) = mpsc::channel(MAX_QUESTIONS);
            self.questions = questions;
            let seat = self.proxy.switchboard.attach(grant.user, Line::new(Way::Socket(line)));
            self.seat = Some(seat.map_err(|Full| {
                let limit = self.proxy.limits.max_per_user;
                Close(close_code::AGAIN, format!("This user already has {limit} workers."))
            })?);
        }
        self.grant = Some(grant);
        self.slot.release();
        let limit = self.proxy.limits.max_message as usize;
        let max_message_bytes = (self.framing == Framing::Tabmux).then_some(limit);
        self.send(Message::AuthOk { max_message_bytes }).await
    }

    /// Cuts every way by which the present user's clients reach this worker, and gives the
    /// questions that it is still working on.
    fn leave(&mut self) -> Vec<u64> {
        (self.seat, self.grant) = (None, None);
        self.return_questions();
        std::mem::take(&mut self.awaited).into_keys().collect()
    }

    fn return_questions(&mut self) {
        self.questions.close();
        while let Ok((_, reply)) = self.questions.try_recv() {
            reply.send(Err(Unanswered::Undelivered)).ok();
        }
    }

    async fn cancel(&mut self, id: u64) -> Result<(), Close> {
        self.send(Message::cancellation(&Json::of(&id.to_string()))).await
    }

    async fn ask(&mut self, (Question { method, params }, reply): Asked) -> Result<(), Close> {
        if reply.is_closed() {
            return Ok(());
        }
        self.last_id += 1;
        self.answers_due += 1;
        self.awaited.insert(self.last_id, reply);
        let id = Json::of(&self.last_id.to_string());
        self.send(Message::Request { id, method, params: Some(params) }).await
    }

    async fn send(&mut self, message: Message) -> Result<(), Close> {
        self.send_frame(Frame::text(message.encode(self.framing))).await
    }

    async fn send_frame(&mut self, frame: Frame) -> Result<(), Close> {
        let sent = self.socket.send(frame);
        timeout(SEND_TIMEOUT, sent).await.ok().and_then(Result::ok).ok_or_else(Close::gone)
    }
}

fn age_of_focus(params: Option<&Json>) -> Duration {
    let params = params.and_then(|params| params.parse::<serde_json::Value>().ok());
    Duration::from_millis(params.and_then(|params| params["agoMs"].as_u64()).unwrap_or(0))
}

/// Waits until the asker of some question has given up, and forgets that question.
async fn abandoned(awaited: &mut Replies) -> u64 {
    poll_fn(|context| {
        let mut abandoned =
            awaited.extract_if(.., |_, reply| reply.poll_closed(context).is_ready());
        abandoned.next().map_or(Poll::Pending, |(id, _)| Poll::Ready(id))
    })
    .await
}
