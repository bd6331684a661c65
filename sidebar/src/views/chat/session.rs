//! The open conversation and the settings, as signals that last as long as the page.

use std::rc::Rc;

use futures::future::AbortHandle;
use js_sys::Date;
use sycamore::prelude::*;
use tabmux_agent::{
    Agent,
    conversation::Conversation,
    settings::{Endpoint, Settings},
    toolbox::{Choice, Toolbox},
};
use tabmux_browser::Result;
use tabmux_protocol::{Json, QuestionId, TabId, Timestamp};

use super::{
    port,
    storage::{Keys, Storage, Summary},
};
use crate::{state::app, views::control, widgets::toast};

#[derive(Clone, Copy)]
pub struct Chat {
    pub agent: Signal<Agent>,
    pub settings: Signal<Settings>,
    pub keys: Signal<Keys>,
    /// What the run is doing, in words.
    pub activity: Signal<String>,
    /// Notifies when another conversation is opened.
    pub opened: Signal<()>,
    pub id: Signal<String>,
    /// The stored version that this page last read or wrote.
    seen: Signal<Timestamp>,
    storage: Signal<Rc<Storage>>,
    /// The tab that was in front when the latest message was sent.
    pub(super) front: Signal<Option<TabId>>,
    pub(super) running: Signal<Option<AbortHandle>>,
    /// What the running call waits for.
    pub(super) question: Signal<Option<QuestionId>>,
    /// Its steps in words, if it is one of page control.
    pub(super) steps: Signal<Vec<String>>,
}

impl Chat {
    /// With the latest conversation open.
    pub async fn load() -> Result<Self> {
        let storage = Rc::new(Storage::open().await?);
        let (settings, keys) = storage.settings().await?;
        let chat = Self {
            agent: Signal::default(),
            settings: create_signal(settings),
            keys: create_signal(keys),
            activity: Signal::default(),
            opened: Signal::default(),
            id: create_signal(new_id()),
            seen: Signal::default(),
            storage: create_signal(storage.clone()),
            front: Signal::default(),
            running: Signal::default(),
            question: Signal::default(),
            steps: Signal::default(),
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
        let settings = self.settings.get_clone();
        let key = self.keys.with(|keys| keys.get(&settings.provider).cloned()).unwrap_or_default();
        let endpoint = Endpoint::new(settings.provider, &settings.profile(settings.provider), &key);
        endpoint.ok().filter(|endpoint| !endpoint.model.is_empty())
    }

    /// A part of the conversation, which notifies only when that part changes.
    pub fn select<T: PartialEq>(
        self,
        part: impl Fn(&Conversation) -> T + 'static,
    ) -> ReadSignal<T> {
        create_selector(move || self.agent.with(|agent| part(agent.conversation())))
    }

    pub fn is_running(self) -> ReadSignal<bool> {
        create_selector(move || self.agent.with(Agent::is_running))
    }

    pub fn choice(self) -> Choice {
        self.agent.with_untracked(|agent| agent.conversation().choice.clone())
    }

    pub fn start_new(self) {
        self.start_with(self.choice());
    }

    pub fn start_with(self, choice: Choice) {
        let conversation = Conversation { choice, ..Conversation::default() };
        self.show(new_id(), 0.0, conversation);
    }

    pub async fn open(self, summary: &Summary) {
        match self.storage().conversation(&summary.id).await {
            Ok(conversation) => self.show(summary.id.clone(), summary.updated, conversation),
            Err(error) => toast(format!("This conversation cannot be opened: {error}.")),
        }
    }

    fn show(self, id: String, updated: Timestamp, conversation: Conversation) {
        self.stop();
        batch(|| {
            self.id.set(id);
            self.seen.set(updated);
            self.front.set(None);
            self.agent.set(Agent::restore(conversation));
            self.opened.set(());
        });
    }

    /// If the panel of another window has added to this conversation, goes on in a copy of it.
    pub(super) async fn avoid_overwriting(self) {
        let stored = self.storage().summary(&self.id.get_clone_untracked()).await;
        if stored.ok().flatten().is_some_and(|stored| stored.updated > self.seen.get_untracked()) {
            self.id.set(new_id());
        }
    }

    /// Saves the conversation as it is at this call, whichever is open when the future runs.
    pub(super) fn save(self) -> impl Future<Output = ()> {
        let (id, updated) = (self.id.get_clone_untracked(), Date::now());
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
