//! Performs the agent's actions. To stop is to drop this future, and with it the request or call.

use std::{cell::Cell, collections::HashMap, rc::Rc};

use futures::future::abortable;
use gloo_timers::{callback::Timeout, future::TimeoutFuture};
use tabmux_agent::{
    Action, Agent, Surroundings, conversation::Message, settings::Endpoint, wire::Request,
};
use tabmux_protocol::{
    Origin, TabHandle, TabId,
    call::{Call, Operation, Reply, Update},
    question::Decision,
    step,
};
use tabmux_toolset::control::PAGE_ACT;

use super::{
    fetch::{self, Failure},
    port::{self, News, Running},
    session::{Chat, with_toolbox},
};
use crate::{active_tab, state::app, task, worker};

/// Text is drawn this often at most, however small the pieces in which it comes.
const REDRAW_MS: u32 = 40;
const RUNNING: &str = "Running a tool…";

/// By origin, the tab that took the last call. Each message starts afresh, wherever the user is then.
type LastTabs = HashMap<Origin, TabHandle>;

impl Chat {
    pub fn send(self, message: Message) {
        self.front.set(active_tab::id());
        self.start(|agent| agent.send(message));
    }

    pub fn resume(self) {
        self.start(Agent::resume);
    }

    pub fn decide(self, decision: Decision) {
        if let Some(question) = self.question.take() {
            self.activity.set(RUNNING.into());
            self.agent.update(|agent| agent.set_asking(false));
            task::detach(self.save());
            worker::decide(question, decision);
        }
    }

    pub fn stop(self) {
        if let Some(running) = self.running.take() {
            running.abort();
            self.agent.update(Agent::stop);
            task::detach(self.save());
        }
    }

    fn start(self, begin: impl FnOnce(&mut Agent)) {
        self.stop();
        self.activity.set("Waiting for the model…".into());
        self.agent.update(begin);
        let (run, handle) = abortable(self.run(self.front.get().or_else(active_tab::id)));
        self.running.set(Some(handle));
        task::detach(async { run.await.unwrap_or_default() });
    }

    async fn run(self, front: Option<TabId>) {
        self.avoid_overwriting().await;
        let mut last_tabs = LastTabs::new();
        port::ready().await;
        while let Some((action, endpoint)) = self.next_action(front) {
            task::detach(self.save());
            self.perform(action, &endpoint, &mut last_tabs).await;
            self.avoid_overwriting().await;
            port::ready().await;
        }
        self.running.set(None);
        task::detach(self.save());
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
                let (result, notice) = (reply.without_notice(), reply.notice.as_deref());
                let limits = self.settings.with(|settings| settings.limits);
                self.agent.update(|agent| agent.end_call(&result, notice, limits));
            }
        }
    }

    async fn call(self, call: Call, has_steps: bool) -> Reply {
        self.activity.set(RUNNING.into());
        let (mut running, mut done) = (Running::start(call), None);
        loop {
            match running.next().await {
                News::Reply(mut reply) => {
                    if let (Err(failure), Some((done, total))) = (&mut reply.outcome, done) {
                        step::explain_loss(failure, done, total);
                    }
                    return reply;
                }
                News::Confirm(question, steps) => {
                    self.steps.set(steps);
                    self.activity.set("Waiting for your answer".into());
                    self.question.set(Some(question));
                    self.agent.update(|agent| agent.set_asking(true));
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
        while let Ok(Some(bytes)) = answer.chunk().await
            && self.agent.update_silent(|agent| agent.receive(&bytes))
        {
            if !redraw_due.replace(true) {
                let redraw_due = redraw_due.clone();
                let redraw = move || {
                    redraw_due.set(false);
                    app().scope.run_in(|| self.agent.update(|_| ()));
                };
                Timeout::new(REDRAW_MS, redraw).forget();
            }
        }
        self.agent.update(|agent| agent.end_stream(endpoint));
    }
}
