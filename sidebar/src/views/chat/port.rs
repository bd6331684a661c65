//! The chat's own port to the service worker: its catalog, and its one call at a time.

use std::{cell::RefCell, rc::Rc};

use futures::{StreamExt, channel::mpsc};
use gloo_timers::{callback::Timeout, future::TimeoutFuture};
use sycamore::prelude::*;
use tabmux_browser::{OpenPort, Port};
use tabmux_protocol::{
    RequestId, batch,
    call::{Call, Failure, FailureKind, Reply, Update},
    chat::{Confirmation, FromChat, PORT_NAME, ToChat},
    log::WORKER_STOPPED,
};
use tabmux_toolset::Catalog;

use crate::{state::app, worker::RETRY_MS};

const CATALOG_POLL_MS: u32 = 20;

pub enum News {
    Confirm(Confirmation),
    Update(Update),
    Reply(Reply),
}

#[derive(Default)]
struct State {
    port: Option<OpenPort>,
    last_id: RequestId,
    /// For the call with `last_id`, until it ends.
    listener: Option<mpsc::UnboundedSender<News>>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static CATALOG: Signal<Rc<Catalog>> = app().scope.run_in(Signal::default);
}

/// All that the model may know of the browser.
pub fn catalog() -> Rc<Catalog> {
    CATALOG.with(|catalog| catalog.get_clone())
}

/// Waits until the worker has spoken on the present port.
pub async fn ready() {
    while !untrack(catalog).is_whole() {
        TimeoutFuture::new(CATALOG_POLL_MS).await;
    }
}

pub fn connect() {
    match Port::connect(PORT_NAME).and_then(|port| port.listen(receive, |_| lose())) {
        Ok(port) => STATE.with_borrow_mut(|state| state.port = Some(port)),
        Err(_) => lose(),
    }
}

/// Dropping it cancels the call.
pub struct Running {
    id: RequestId,
    news: mpsc::UnboundedReceiver<News>,
}

impl Running {
    pub fn start(call: Call) -> Self {
        let (listener, news) = mpsc::unbounded();
        let id = STATE.with_borrow_mut(|state| {
            state.listener = Some(listener);
            let id = state.last_id.advance();
            state.post(FromChat::Call(Box::new(Call { id, ..call })));
            id
        });
        Self { id, news }
    }

    pub async fn next(&mut self) -> News {
        let lost =
            || Reply::failed(self.id, Failure::new(FailureKind::OutcomeUnknown, WORKER_STOPPED));
        self.news.next().await.unwrap_or_else(|| News::Reply(lost()))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        STATE.with_borrow_mut(|state| {
            if state.last_id != self.id || state.listener.take().is_some() {
                state.post(FromChat::Cancel(self.id));
            }
        });
    }
}

impl State {
    fn post(&mut self, message: FromChat) {
        match &self.port {
            Some(port) => port.post([message]),
            None => self.listener = None,
        }
    }
}

fn receive(text: String) {
    for message in batch::decode(&text) {
        let (id, news) = match message {
            ToChat::Catalog(change) => {
                edit_catalog(|catalog| Rc::make_mut(catalog).apply(*change));
                continue;
            }
            ToChat::Confirm { id, confirmation } => (id, News::Confirm(confirmation)),
            ToChat::Update { id, update } => (id, News::Update(update)),
            ToChat::Reply(reply) => (reply.id, News::Reply(reply)),
        };
        STATE.with_borrow_mut(|State { last_id, listener, .. }| {
            let ends = matches!(news, News::Reply(_));
            // Any other call was cancelled, and nobody waits for it.
            if let Some(sender) = listener.as_ref().filter(|_| id == *last_id) {
                sender.unbounded_send(news).unwrap_or_default();
                listener.take_if(|_| ends);
            }
        });
    }
}

fn edit_catalog(edit: impl FnOnce(&mut Rc<Catalog>)) {
    let catalog = CATALOG.with(|catalog| *catalog);
    app().scope.run_in(|| catalog.update(edit));
}

fn lose() {
    STATE.with_borrow_mut(|state| (state.port, state.listener) = (None, None));
    edit_catalog(|catalog| *catalog = Rc::default());
    Timeout::new(RETRY_MS, connect).forget();
}
