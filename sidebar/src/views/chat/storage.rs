//! What the chat keeps in the extension's IndexedDB.

use std::collections::BTreeMap;

use futures::future::{try_join, try_join3};
use serde::{Deserialize, Serialize};
use tabmux_agent::{
    conversation::Conversation,
    settings::{Provider, Settings},
};
use tabmux_browser::{Error, Records, Result, Snapshot, Store};
use tabmux_protocol::{Json, Timestamp, stored};

const ONLY_RECORD: &str = "current";

/// They may hold a gateway's key, so they are kept with the keys.
const HEADERS_RECORD: &str = "headers";

#[derive(Clone)]
pub struct Secrets {
    pub keys: BTreeMap<Provider, String>,
    pub headers: BTreeMap<Provider, String>,
}

impl Secrets {
    /// Its key and its headers.
    pub fn of(&self, provider: Provider) -> (String, String) {
        [&self.keys, &self.headers]
            .map(|all| all.get(&provider).cloned().unwrap_or_default())
            .into()
    }
}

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

    pub async fn settings(&self) -> Result<(Settings, Secrets)> {
        let (settings, keys, headers) = try_join3(
            self.settings.get(ONLY_RECORD),
            self.keys.get(ONLY_RECORD),
            self.keys.get(HEADERS_RECORD),
        )
        .await?;
        let secrets =
            Secrets { keys: keys.unwrap_or_default(), headers: headers.unwrap_or_default() };
        Ok((settings.unwrap_or_default(), secrets))
    }

    pub async fn save_settings(
        &self,
        settings: &Settings,
        Secrets { keys, headers }: &Secrets,
    ) -> Result<()> {
        let secrets =
            [(ONLY_RECORD.into(), Some(keys)), (HEADERS_RECORD.into(), Some(headers))].into();
        try_join(self.settings.put(ONLY_RECORD, settings), self.keys.change(&secrets))
            .await
            .map(drop)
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

    /// With the time of a version that is no newer than it.
    pub async fn dated_conversation(&self, id: &str) -> Result<(Timestamp, Conversation)> {
        let updated = self.summary(id).await?.map_or(0.0, |summary| summary.updated);
        Ok((updated, self.conversation(id).await?))
    }

    async fn conversation(&self, id: &str) -> Result<Conversation> {
        self.conversations.get(id).await?.ok_or(Error("it is damaged or deleted".into()))
    }

    /// Both writes start at once, so saves and deletions take effect in the order of their calls.
    pub async fn save(&self, summary: &Summary, conversation: &Json) -> Result<()> {
        let id = &summary.id;
        try_join(self.conversations.put(id, conversation), self.summaries.put(id, summary)).await?;
        Ok(())
    }

    /// Gives what it was.
    pub async fn delete(&self, id: &str) -> Result<[Snapshot; 2]> {
        let [conversation, summary] =
            [stored::CHAT_CONVERSATIONS.name, stored::CHAT_SUMMARIES.name]
                .map(|it| Snapshot::of(it, Some(id)));
        let snapshots = try_join(conversation, summary).await?;
        try_join(self.conversations.delete(id), self.summaries.delete(id)).await?;
        Ok(snapshots.into())
    }
}
