//! What the chat keeps in the extension's IndexedDB.

use std::collections::BTreeMap;

use futures::future::try_join;
use serde::{Deserialize, Serialize};
use tabmux_agent::{
    conversation::Conversation,
    settings::{Provider, Settings},
};
use tabmux_browser::{Result, Store};
use tabmux_protocol::{Json, Timestamp};

const VERSION: u32 = 1;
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
            settings: Store::open("chat-settings", VERSION).await?,
            keys: Store::open("chat-keys", VERSION).await?,
            summaries: Store::open("chat-summaries", VERSION).await?,
            conversations: Store::open("chat-conversations", VERSION).await?,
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
        let mut summaries: Vec<Summary> = self.summaries.all().await?;
        summaries.sort_by(|first, second| second.updated.total_cmp(&first.updated));
        Ok(summaries)
    }

    pub async fn summary(&self, id: &str) -> Result<Option<Summary>> {
        self.summaries.get(id).await
    }

    pub async fn conversation(&self, id: &str) -> Result<Conversation> {
        Ok(self.conversations.get(id).await?.unwrap_or_default())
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
