//! The open conversation and the settings, as signals that last as long as the page.
//!
//! A run holds its conversation's lock, so it has one owner. Any other panel only watches.

use std::rc::Rc;

use futures::future::AbortHandle;
use gloo_timers::future::TimeoutFuture;
use js_sys::Date;
use sycamore::prelude::*;
use tabmux_agent::{
    Agent,
    conversation::Conversation,
    settings::{Endpoint, Settings},
    toolbox::{Choice, Toolbox},
};
use tabmux_browser::{
    Result,
    locks::{self, Lock},
    session,
};
use tabmux_protocol::{Json, TabId, Timestamp, chat::Confirmation};

use super::{
    port,
    storage::{Secrets, Storage, Summary},
};
use crate::{drafts, route::Page, state::app, views::control, widgets::toast};

pub const ELSEWHERE: &str = "This conversation is running in another window.";
const WATCH_MS: u32 = 400;
/// Long enough for a run that was just stopped to be stored.
const LOCK_PATIENCE_MS: u32 = 2_000;
const BROWSER_SESSION: &str = "chat-session";

#[derive(Clone, Copy)]
pub struct Chat {
    pub agent: Signal<Agent>,
    pub settings: Signal<Settings>,
    pub secrets: Signal<Secrets>,
    /// The message that the user is writing.
    pub draft: Signal<String>,
    /// What the run is doing, in words.
    pub activity: Signal<String>,
    /// Notifies when another conversation is opened.
    pub opened: Signal<()>,
    pub id: Signal<String>,
    /// Another panel is running it.
    pub is_elsewhere: Signal<bool>,
    /// The stored version that this page last read or wrote.
    seen: Signal<Timestamp>,
    storage: Signal<Rc<Storage>>,
    /// The same until the browser quits.
    pub(super) browser_session: Signal<String>,
    pub(super) running: Signal<Option<AbortHandle>>,
    pub(super) lock: Signal<Option<Lock>>,
}

/// What the running call waits for.
pub fn confirmation() -> Signal<Option<Confirmation>> {
    thread_local! {
        static CONFIRMATION: Signal<Option<Confirmation>> = app().scope.run_in(Signal::default);
    }
    CONFIRMATION.with(|it| *it)
}

impl Chat {
    /// With the latest conversation open.
    pub async fn load() -> Result<Self> {
        let storage = Rc::new(Storage::open().await?);
        let (settings, secrets) = storage.settings().await?;
        let browser_session = session::get(BROWSER_SESSION).await.unwrap_or_else(new_id);
        session::set(BROWSER_SESSION, &browser_session);
        let chat = Self {
            agent: Signal::default(),
            settings: create_signal(settings),
            secrets: create_signal(secrets),
            draft: drafts::text("the chat's message"),
            activity: Signal::default(),
            opened: Signal::default(),
            id: create_signal(new_id()),
            is_elsewhere: Signal::default(),
            seen: Signal::default(),
            storage: create_signal(storage.clone()),
            browser_session: create_signal(browser_session),
            running: Signal::default(),
            lock: Signal::default(),
        };
        if let Some(latest) = storage.summaries().await?.first() {
            chat.open(latest).await;
        }
        Ok(chat)
    }

    pub fn storage(self) -> Rc<Storage> {
        self.storage.get_clone_untracked()
    }

    /// `None` until the user has chosen a model.
    pub fn endpoint(self) -> Option<Endpoint> {
        let (settings, secrets) = (self.settings.get_clone(), self.secrets.get_clone());
        let (provider, (key, headers)) = (settings.provider, secrets.of(settings.provider));
        let endpoint = Endpoint::new(provider, &settings.profile(provider), &key, &headers);
        endpoint.ok().filter(|endpoint| !endpoint.model.is_empty())
    }

    /// A part of the conversation, which notifies only when that part changes.
    pub fn select<T: PartialEq>(
        self,
        part: impl Fn(&Conversation) -> T + 'static,
    ) -> ReadSignal<T> {
        create_selector(move || self.agent.with(|agent| part(agent.conversation())))
    }

    /// In this panel.
    pub fn is_running(self) -> bool {
        self.running.with(Option::is_some)
    }

    pub fn choice(self) -> Choice {
        self.agent.with_untracked(|agent| agent.conversation().choice.clone())
    }

    /// Sites were ticked for the last conversation's task.
    pub fn start_new(self) {
        self.start_with(if self.choice() == Choice::Tab { Choice::Tab } else { Choice::All });
    }

    pub fn start_with(self, choice: Choice) {
        self.stop();
        self.show(new_id(), (0.0, Conversation { choice, ..Conversation::default() }), false);
    }

    pub async fn open(self, summary: &Summary) {
        self.stop();
        match self.read(&summary.id).await {
            Ok((stored, is_elsewhere)) => self.show(summary.id.clone(), stored, is_elsewhere),
            Err(error) => toast(format!("This conversation cannot be opened: {error}.")),
        }
    }

    /// Also says whether a run held it at any point of the reading.
    async fn read(self, id: &str) -> Result<((Timestamp, Conversation), bool)> {
        let was_held = locks::is_held(id).await;
        let stored = self.storage().dated_conversation(id).await?;
        Ok((stored, was_held || locks::is_held(id).await))
    }

    fn show(
        self,
        id: String,
        (updated, conversation): (Timestamp, Conversation),
        is_elsewhere: bool,
    ) {
        batch(|| {
            let is_another = self.id.replace(id.clone()) != id;
            self.seen.set(updated);
            self.is_elsewhere.set(is_elsewhere);
            self.agent.set(if is_elsewhere { Agent::watch } else { Agent::restore }(conversation));
            if is_another {
                self.opened.set(());
            }
        });
    }

    async fn is_outdated(self, id: &str) -> bool {
        let stored = self.storage().summary(id).await.ok().flatten();
        stored.is_some_and(|stored| stored.updated > self.seen.get_untracked())
    }

    /// Follows what other panels do to the open conversation.
    pub async fn watch(self) {
        loop {
            TimeoutFuture::new(WATCH_MS).await;
            let id = self.id.get_clone();
            let is_idle = || !self.is_running() && self.id.with(|open| *open == id);
            if is_idle()
                && app().route.with(|route| route.page == Page::Chat)
                && (self.is_outdated(&id).await
                    || self.is_elsewhere.get() && !locks::is_held(&id).await)
                && let Ok((stored, is_elsewhere)) = self.read(&id).await
                && is_idle()
            {
                self.show(id, stored, is_elsewhere);
            }
        }
    }

    /// Fails while another panel runs it.
    pub async fn lock_of(id: &str) -> std::result::Result<Lock, String> {
        locks::acquire(id, LOCK_PATIENCE_MS).await.ok_or(ELSEWHERE.into())
    }

    /// Takes the open conversation for a run, as the last run has left it.
    pub(super) async fn claim(self) -> std::result::Result<(), String> {
        let (id, choice) = (self.id.get_clone(), self.choice());
        let lock = Self::lock_of(&id).await?;
        if self.is_elsewhere.get() || self.is_outdated(&id).await {
            let (updated, conversation) = self.storage().dated_conversation(&id).await?;
            self.show(id, (updated, Conversation { choice, ..conversation }), false);
        }
        self.lock.set(Some(lock));
        Ok(())
    }

    /// Saves the conversation as it is at this call, whichever is open when the future runs.
    pub(super) fn save(self) -> impl Future<Output = ()> {
        let (id, updated) =
            (self.id.get_clone_untracked(), Date::now().max(self.seen.get_untracked() + 1.0));
        let (title, conversation) = self.agent.with_untracked(|agent| {
            (agent.conversation().title().to_owned(), Json::of(agent.conversation()))
        });
        self.seen.set(updated);
        async move {
            let summary = Summary { id, title, updated };
            if let Err(error) = self.storage().save(&summary, &conversation).await {
                toast(format!("The conversation was not saved: {error}."));
            }
        }
    }
}

/// Looks at the tools that the chat may use at this moment.
pub fn with_toolbox<T>(
    choice: &Choice,
    front: Option<TabId>,
    look: impl FnOnce(Toolbox) -> T,
) -> T {
    let with_tools =
        app().tabs.with(|tabs| Some(tabs.iter().find(|tab| Some(tab.id) == front)?.handle.clone()));
    let front = with_tools.or_else(|| Some(control::grant_of(front?)?.handle));
    look(Toolbox::new(&port::catalog(), front.as_ref(), choice))
}

fn new_id() -> String {
    window().crypto().expect("every window has it").random_uuid()
}
