//! Performs the agent's actions. To stop is to drop this future, and with it the request or call.

use std::{cell::Cell, collections::HashMap, rc::Rc};

use futures::future::abortable;
use gloo_timers::{callback::Timeout, future::TimeoutFuture};
use sycamore::reactive::batch;
use tabmux_agent::{
    Action, Agent, Surroundings,
    conversation::{Front, Message},
    settings::Endpoint,
    toolbox::Choice,
    wire::Request,
};
use tabmux_browser::tabs;
use tabmux_protocol::{
    Origin, TabHandle, TabId,
    call::{Call, Operation, Reply, Update},
    chat::Confirmation,
    question::Decision,
    step,
};
use tabmux_toolset::control::PAGE_ACT;
use web_sys::Event;

use super::{
    fetch::{self, Failure},
    port::{self, News, Running},
    session::{Chat, confirmation, with_toolbox},
};
use crate::{active_tab, dom, state::app, task, widgets::toast, worker};

/// Text is drawn this often at most, however small the pieces in which it comes.
const REDRAW_MS: u32 = 40;
const RUNNING: &str = "Running a tool…";
const TAB_GONE: &str =
    "The tab that this was meant for has closed. Send a message to go on in the one in front.";

/// By origin, the tab that took the last call. Each message starts afresh, wherever the user is then.
type LastTabs = HashMap<Origin, TabHandle>;

impl Chat {
    pub fn send(self, message: Message) {
        let front = Front { tab: active_tab::id(), session: self.browser_session.get_clone() };
        self.start(move |agent| {
            if self.draft.with(|draft| draft.trim() == message.text) {
                self.draft.take();
            }
            agent.send(message, Some(front));
        });
    }

    pub fn resume(self) {
        self.start(Agent::resume);
    }

    pub fn decide(self, decision: Decision) {
        if let Some(Confirmation { question, site, .. }) = confirmation().take() {
            self.activity.set(RUNNING.into());
            self.agent
                .update(|agent| agent.take_answer((decision != Decision::No).then_some(site)));
            // Stored first, or a panel that closes now would later call it not run.
            let saved = self.save();
            task::detach(async move {
                saved.await;
                worker::decide(question, decision);
            });
        }
    }

    pub fn stop(self) {
        if let Some(running) = self.running.get_clone_untracked() {
            running.abort();
            self.agent.update(Agent::stop);
            self.finish();
        }
    }

    /// A page that is left has its requests aborted, which would pass for a broken connection.
    pub fn stop_on_leaving(self) {
        dom::on_window("beforeunload", move |_: Event| {
            if let Some(running) = self.running.get_clone_untracked() {
                running.abort();
                self.agent.update(|it| *it = Agent::restore(it.conversation().clone()));
                self.finish();
            }
        });
    }

    /// The lock goes only once the conversation is stored.
    fn finish(self) {
        confirmation().set(None);
        self.running.set(None);
        if let Some(lock) = self.lock.take() {
            let saved = self.save();
            task::detach(async move {
                saved.await;
                drop(lock);
            });
        }
    }

    fn start(self, begin: impl FnOnce(&mut Agent) + 'static) {
        if self.is_running() {
            return;
        }
        let (run, handle) = abortable(async move {
            match self.claim().await {
                Ok(()) => self.run(begin).await,
                Err(why) => toast(why),
            }
            self.finish();
        });
        self.activity.set("Waiting for the model…".into());
        self.running.set(Some(handle));
        task::detach(async { run.await.unwrap_or_default() });
    }

    async fn run(self, begin: impl FnOnce(&mut Agent)) {
        batch(|| self.agent.update(begin));
        let front = match self.front().await {
            Ok(front) => front,
            Err(why) if self.agent.with(Agent::is_running) => {
                return self.agent.update(|agent| agent.fail(why));
            }
            Err(_) => return,
        };
        let mut last_tabs = LastTabs::new();
        port::ready().await;
        while let Some((action, endpoint)) = self.next_action(front) {
            // A call is stored as running before it runs, so that no later panel repeats it.
            self.save().await;
            self.perform(action, &endpoint, &mut last_tabs).await;
            port::ready().await;
        }
    }

    /// The tab that was in front when the message was sent, wherever the user is now.
    async fn front(self) -> Result<Option<TabId>, &'static str> {
        let Some(Front { tab, session }) = self.agent.with(|it| it.conversation().front.clone())
        else {
            return Ok(active_tab::id());
        };
        let is_open =
            async |tab| self.browser_session.get_clone() == session && tabs::get(tab).await.is_ok();
        match tab {
            Some(tab) if self.choice() == Choice::Tab && !is_open(tab).await => Err(TAB_GONE),
            tab => Ok(tab),
        }
    }

    fn next_action(self, front: Option<TabId>) -> Option<(Action, Endpoint)> {
        let Some(endpoint) = self.endpoint() else {
            self.agent.update(|agent| agent.fail("Choose a model in the model settings first."));
            return None;
        };
        let limits = self.settings.with(|settings| settings.limits);
        let action = with_toolbox(&self.choice(), front, |toolbox| {
            let now = Surroundings { endpoint: &endpoint, limits, toolbox };
            self.agent.update(|agent| agent.next(&now))
        });
        Some((action?, endpoint))
    }

    async fn perform(self, action: Action, endpoint: &Endpoint, last_tabs: &mut LastTabs) {
        match action {
            Action::Fetch(request) => self.ask_model(request, endpoint).await,
            Action::Wait { seconds, reason } => {
                self.activity.set(format!("{reason} Trying again in {seconds} s…"));
                TimeoutFuture::new(seconds * 1000).await;
            }
            Action::Call { name, origin, arguments, tab, scope } => {
                let previous_tab = last_tabs.get(&origin).cloned();
                let is_recipe =
                    port::catalog().tools.get(&name).is_some_and(|it| it.recipe.is_some());
                let has_steps = is_recipe || name == PAGE_ACT;
                let call = Call::of(Operation::tool(name, arguments));
                let reply = self.call(Call { tab, previous_tab, scope, ..call }, has_steps).await;
                // A recipe picks its own tab.
                last_tabs.extend(reply.tab.clone().filter(|_| !is_recipe).map(|tab| (origin, tab)));
                let limits = self.settings.with(|settings| settings.limits);
                self.agent.update(|agent| agent.end_call(&reply, limits));
            }
        }
    }

    async fn call(self, call: Call, has_steps: bool) -> Reply {
        self.activity.set(RUNNING.into());
        let (mut running, mut done) = (Running::start(call), None);
        loop {
            match running.next().await {
                News::Reply(mut reply) => {
                    confirmation().set(None);
                    if let (Err(failure), Some((done, total))) = (&mut reply.outcome, done) {
                        step::explain_loss(failure, done, total);
                    }
                    return reply;
                }
                News::Confirm(asked) => {
                    self.activity.set("Waiting for your answer".into());
                    confirmation().set(Some(asked));
                    self.agent.update(Agent::await_answer);
                    task::detach(self.save());
                }
                News::Update(Update::Progress { message: Some(message), progress, total }) => {
                    done = total
                        .filter(|_| has_steps)
                        .map(|total| (progress as usize, total as usize));
                    self.activity.set(format!("Running a tool: {message}"));
                }
                News::Update(_) => {}
            }
        }
    }

    async fn ask_model(self, request: Request, endpoint: &Endpoint) {
        self.activity.set("Waiting for the model…".into());
        let answer = match fetch::send(request, endpoint).await {
            Ok(answer) => answer,
            Err(Failure::Refused(refusal)) => {
                return self.agent.update(|agent| agent.refuse(&refusal, endpoint));
            }
            Err(Failure::Unreachable(why)) => return self.agent.update(|agent| agent.fail(&why)),
        };
        let redraw_due = Rc::new(Cell::new(false));
        let has_broken = loop {
            match answer.chunk().await {
                Ok(Some(bytes)) if self.agent.update_silent(|agent| agent.receive(&bytes)) => {}
                ended => break ended.is_err(),
            }
            if !redraw_due.replace(true) {
                let redraw_due = redraw_due.clone();
                let redraw = move || {
                    redraw_due.set(false);
                    app().scope.run_in(|| self.agent.update(|_| ()));
                };
                Timeout::new(REDRAW_MS, redraw).forget();
            }
        };
        self.agent.update(|agent| agent.end_stream(endpoint, has_broken));
    }
}
