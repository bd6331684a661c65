//! The port to the service worker, which reconnects by itself.

use std::{
    cell::RefCell,
    collections::HashMap,
    mem,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use futures::{FutureExt, channel::oneshot};
use gloo_timers::callback::Timeout;
use serde::de::{DeserializeOwned, IgnoredAny};
use tabmux_browser::{OpenPort, Port};
use tabmux_protocol::{
    Json, QuestionId, RequestId, TabHandle, batch,
    call::{Call, Failure, FailureKind, Operation, Reply, Update},
    log::WORKER_STOPPED,
    panel::{FromPanel, PORT_NAME, PanelRequest, ToPanel},
    question::Decision,
};

use crate::{state::app, task, widgets::toast};

pub const RETRY_MS: u32 = 200;
const UNREACHABLE: &str = "The extension's service worker does not answer. Try again, or reload \
                           Tabmux on the browser's extensions page.";

enum Waiter {
    Call(oneshot::Sender<Reply>, Rc<dyn Fn(Update)>),
    Request(oneshot::Sender<Result<Json, String>>),
}

#[derive(Default)]
struct Connection {
    link: Option<OpenPort>,
    /// What waits for the worker to speak first.
    unsent: Vec<FromPanel>,
    waiters: HashMap<RequestId, Waiter>,
    last_id: RequestId,
}

thread_local! {
    static CONNECTION: RefCell<Connection> = RefCell::default();
}

/// A call in flight, and the future of its reply. Dropping it cancels the call.
pub struct Running {
    pub id: RequestId,
    reply: oneshot::Receiver<Reply>,
}

impl Future for Running {
    type Output = Reply;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Reply> {
        self.reply.poll_unpin(context).map(|reply| reply.expect("each waiter is answered"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        cancel(self.id);
    }
}

/// Starts a call that the user makes by hand.
pub fn run(
    operation: Operation,
    tab: Option<TabHandle>,
    on_update: impl Fn(Update) + 'static,
) -> Running {
    let (sender, reply) = oneshot::channel();
    let id = wait(Waiter::Call(sender, Rc::new(on_update)));
    post(FromPanel::Call(Call { id, tab, ..Call::of(operation) }));
    Running { id, reply }
}

/// The call still gets its reply, which says that it was cancelled.
pub fn cancel(id: RequestId) {
    if CONNECTION.with_borrow(|connection| connection.waiters.contains_key(&id)) {
        post(FromPanel::Cancel(id));
    }
}

/// The worker's answer, or a message for the user.
pub async fn request<T: DeserializeOwned>(request: PanelRequest) -> Result<T, String> {
    let (sender, answer) = oneshot::channel();
    post(FromPanel::Request { id: wait(Waiter::Request(sender)), request });
    let answer = answer.await.expect("each waiter is answered")?;
    answer.parse().map_err(|error| format!("The worker's answer is unreadable: {error}."))
}

/// A request whose answer matters only if it is a refusal, which is shown.
pub fn send(wanted: PanelRequest) {
    task::detach(async move {
        if let Err(message) = request::<IgnoredAny>(wanted).await {
            toast(message);
            app().restate();
        }
    });
}

/// Gives the user's answer to a question.
pub fn decide(question: QuestionId, decision: Decision) {
    send(PanelRequest::Decide { question, decision });
}

pub fn connect() {
    match Port::connect(PORT_NAME).and_then(|port| port.listen(receive, |_| lose())) {
        Ok(link) => {
            CONNECTION.with_borrow_mut(|connection| connection.link = Some(link));
            report_visibility();
        }
        Err(_) => lose(),
    }
}

pub fn report_visibility() {
    post(FromPanel::Hidden(sycamore::web::document().hidden()));
}

fn wait(waiter: Waiter) -> RequestId {
    CONNECTION.with_borrow_mut(|connection| {
        let id = connection.last_id.advance();
        connection.waiters.insert(id, waiter);
        id
    })
}

fn post(message: FromPanel) {
    CONNECTION.with_borrow_mut(|connection| connection.unsent.push(message));
    flush();
}

fn flush() {
    CONNECTION.with_borrow_mut(|Connection { link, unsent, .. }| {
        if let Some(link) = link.as_ref().filter(|_| app().linked.get_untracked()) {
            // If the port has closed, its own event follows and ends the waiters.
            link.post(mem::take(unsent));
        }
    });
}

fn receive(text: String) {
    app().scope.run_in(|| batch::decode(&text).into_iter().for_each(handle));
    flush();
}

fn handle(message: ToPanel) {
    let app = app();
    let take = |id| CONNECTION.with_borrow_mut(|connection| connection.waiters.remove(&id));
    match message {
        ToPanel::View(change) => sycamore::reactive::batch(|| app.apply(*change)),
        ToPanel::Host(status) => app.host.set(status),
        ToPanel::Servers(status) => app.servers.set(status),
        ToPanel::Scripts(scripts) => app.scripts.set(scripts),
        ToPanel::Lesson(lesson) => app.lesson.set(lesson),
        ToPanel::Log(entries) => {
            app.log.update(|log| entries.into_iter().for_each(|entry| log.record(entry)))
        }
        ToPanel::Damage(damage) => app.damage.set(damage),
        ToPanel::LogCleared => drop(app.log.take()),
        ToPanel::Update { id, update } => {
            let listener = CONNECTION.with_borrow(|connection| match connection.waiters.get(&id) {
                Some(Waiter::Call(_, listener)) => Some(listener.clone()),
                _ => None,
            });
            if let Some(listener) = listener {
                listener(update);
            }
        }
        ToPanel::Reply(reply) => {
            if let Some(Waiter::Call(sender, _)) = take(reply.id) {
                drop(sender.send(reply));
            }
        }
        ToPanel::Answer { id, answer } => {
            if let Some(Waiter::Request(sender)) = take(id) {
                drop(sender.send(answer));
            }
        }
    }
}

/// Ends all that is in flight, since none of it may be sent twice, and connects again.
fn lose() {
    let waiters = CONNECTION.with_borrow_mut(|connection| {
        connection.unsent.clear();
        mem::take(&mut connection.waiters)
    });
    let failure = match app().linked.replace(false) {
        true => Failure::new(FailureKind::OutcomeUnknown, WORKER_STOPPED),
        false => Failure::new(FailureKind::Unavailable, UNREACHABLE),
    };
    app().log.update(|log| log.abandon(js_sys::Date::now(), &failure));
    for (id, waiter) in waiters {
        match waiter {
            Waiter::Call(sender, _) => drop(sender.send(Reply::failed(id, failure.clone()))),
            Waiter::Request(sender) => drop(sender.send(Err(failure.message.clone()))),
        }
    }
    Timeout::new(RETRY_MS, connect).forget();
}
