//! What the chat keeps in the extension's IndexedDB.

use std::collections::BTreeMap;

use futures::future::try_join;
use serde::{Deserialize, Serialize};
use tabmux_agent::{
    conversation::Conversation,
    settings::{Provider, Settings},
};
use tabmux_browser::{Error, Records, Result, Store};
use tabmux_protocol::{Json, Timestamp, stored};

const ONLY_RECORD: &str = "current";

pub type Keys = BTreeMap<Provider, String>;

/// Enough to list a conversation without loading it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub updated: Timestamp,
}

pub struct Storage {
    settings: Store,
    /// Apart from all else, so that nothing that reads or exports the rest can come upon them.
    keys: Store,
    summaries: Store,
    conversations: Store,
}

impl Storage {
    pub async fn open() -> Result<Self> {
        Ok(Self {
            settings: Store::open(&stored::CHAT_SETTINGS).await?,
            keys: Store::open(&stored::CHAT_KEYS).await?,
            summaries: Store::open(&stored::CHAT_SUMMARIES).await?,
            conversations: Store::open(&stored::CHAT_CONVERSATIONS).await?,
        })
    }

    pub async fn settings(&self) -> Result<(Settings, Keys)> {
        let (settings, keys) =
            try_join(self.settings.get(ONLY_RECORD), self.keys.get(ONLY_RECORD)).await?;
        Ok((settings.unwrap_or_default(), keys.unwrap_or_default()))
    }

    pub async fn save_settings(&self, settings: &Settings, keys: &Keys) -> Result<()> {
        try_join(self.settings.put(ONLY_RECORD, settings), self.keys.put(ONLY_RECORD, keys))
            .await?;
        Ok(())
    }

    /// Newest first.
    pub async fn summaries(&self) -> Result<Vec<Summary>> {
        let Records { whole: mut summaries, damaged } =
            self.summaries.all(|_, summary: Summary| Ok(summary)).await?;
        for id in damaged {
            if let Ok(conversation) = self.conversation(&id).await {
                summaries.push(Summary { id, title: conversation.title().into(), updated: 0.0 });
            }
        }
        summaries.sort_by(|first, second| second.updated.total_cmp(&first.updated));
        Ok(summaries)
    }

    pub async fn summary(&self, id: &str) -> Result<Option<Summary>> {
        self.summaries.get(id).await
    }

    pub async fn conversation(&self, id: &str) -> Result<Conversation> {
        self.conversations.get(id).await?.ok_or(Error("it is damaged or deleted".into()))
    }

    /// Both writes start at once, so saves and deletions take effect in the order of their calls.
    pub async fn save(&self, summary: &Summary, conversation: &Json) -> Result<()> {
        let id = &summary.id;
        try_join(self.conversations.put(id, conversation), self.summaries.put(id, summary)).await?;
        Ok(())
    }

    pub async fn delete(&self, id: &str) -> Result<()> {
        try_join(self.conversations.delete(id), self.summaries.delete(id)).await?;
        Ok(())
    }
}
