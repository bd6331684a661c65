//! Where every adapter leaves what has happened. Nothing runs until the worker takes it, so no
//! adapter is entered twice, and what comes together is handled in one turn.

use std::{
    cell::RefCell,
    collections::VecDeque,
    future::poll_fn,
    task::{Poll, Waker},
};

use gloo_timers::future::TimeoutFuture;
use tabmux_hub::{Asker, Event, LinkId};
use tabmux_protocol::{
    Json, RequestId, host::HostRequest, panel::PanelRequest, server::FromServers,
};

const LARGE_BATCH_BYTES: usize = 4 * 1024 * 1024;
const REST_MS: u32 = 30;

pub enum Mail {
    Hub(Event),
    HostRequest(LinkId, RequestId, HostRequest),
    PanelRequest(LinkId, RequestId, PanelRequest),
    /// To a request that was served outside the hub.
    Answer(Asker, Result<Json, String>),
    Servers(FromServers),
    ScriptsChanged,
    /// Runs once the mail before it has had all its effects.
    Afterwards(Box<dyn FnOnce()>),
    /// Nothing but a turn.
    Wake,
}

impl From<Event> for Mail {
    fn from(event: Event) -> Self {
        Self::Hub(event)
    }
}

#[derive(Default)]
struct Inbox {
    waiting: VecDeque<Mail>,
    reader: Option<Waker>,
    links: u32,
}

thread_local! {
    static INBOX: RefCell<Inbox> = RefCell::default();
}

pub fn post(mail: impl Into<Mail>) {
    let reader = INBOX.with_borrow_mut(|inbox| {
        inbox.waiting.push_back(mail.into());
        inbox.reader.take()
    });
    reader.into_iter().for_each(Waker::wake);
}

/// Reading a large batch takes long, and so does the hub's work on it. Its messages are posted only
/// after this, so that other calls get through between the two.
pub fn rest_after(batch: &str) -> Option<impl Future<Output = ()> + use<>> {
    (batch.len() > LARGE_BATCH_BYTES).then_some(async { TimeoutFuture::new(REST_MS).await })
}

/// An id under which a new connection posts.
pub fn new_link() -> LinkId {
    INBOX.with_borrow_mut(|inbox| {
        inbox.links += 1;
        LinkId(inbox.links)
    })
}

pub fn take() -> Option<Mail> {
    INBOX.with_borrow_mut(|inbox| inbox.waiting.pop_front())
}

pub async fn has_mail() {
    poll_fn(|context| {
        INBOX.with_borrow_mut(|inbox| {
            if !inbox.waiting.is_empty() {
                return Poll::Ready(());
            }
            inbox.reader = Some(context.waker().clone());
            Poll::Pending
        })
    })
    .await
}
