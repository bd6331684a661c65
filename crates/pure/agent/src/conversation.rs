//! A conversation, in no provider's format. These types are stored, so a new field needs a default.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tabmux_protocol::{Origin, TabId};

pub use crate::outcome::{Fate, Image, Outcome};
use crate::{head, toolbox::Choice};

const TITLE_LENGTH: usize = 80;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub entries: Vec<Entry>,
    #[serde(rename = "scope")]
    pub choice: Choice,
    /// Summed over all requests.
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub front: Option<Front>,
}

/// The tab that was in front when the latest message was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Front {
    pub tab: Option<TabId>,
    /// Stands for one run of the browser. In the next, another tab may have that id.
    pub session: String,
}

impl Conversation {
    pub fn title(&self) -> &str {
        match self.entries.first() {
            Some(Entry::User(message)) => {
                head(message.text.lines().next().unwrap_or_default(), TITLE_LENGTH)
            }
            _ => "",
        }
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &ToolCall> {
        self.entries.iter().filter_map(Entry::turn).flat_map(|turn| &turn.calls)
    }

    /// The first call that has not ended. Only the latest turn can have one.
    pub(crate) fn open_call(&mut self) -> Option<&mut ToolCall> {
        self.last_turn()?.calls.iter_mut().find(|call| call.outcome().is_none())
    }

    pub(crate) fn last_turn(&mut self) -> Option<&mut Turn> {
        self.entries.iter_mut().rev().find_map(|entry| match entry {
            Entry::Assistant(turn) => Some(turn),
            _ => None,
        })
    }

    /// Once for each message, and ahead of an answer that is being read.
    pub(crate) fn inform(&mut self, text: String) {
        let notice = Entry::Notice(Notice { kind: NoticeKind::Info, text });
        let mut since_message =
            self.entries.iter().rev().take_while(|it| !matches!(it, Entry::User(_)));
        if !since_message.any(|entry| *entry == notice) {
            let is_reading =
                self.entries.last().and_then(Entry::turn).is_some_and(|it| !it.complete);
            self.entries.insert(self.entries.len() - usize::from(is_reading), notice);
        }
    }

    pub(crate) fn note(&mut self, kind: NoticeKind, text: impl Into<String>) {
        self.entries.push(Entry::Notice(Notice { kind, text: text.into() }));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    User(Message),
    Assistant(Turn),
    /// For the user alone.
    Notice(Notice),
}

impl Entry {
    pub fn turn(&self) -> Option<&Turn> {
        match self {
            Self::Assistant(turn) => Some(turn),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    pub text: String,
    /// What Tabmux adds for the model: the page in front of the user, or its outline.
    pub context: String,
}

/// One answer of the model. A call holds its own result, so no history can part the two.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    /// Whether the stream reached its end.
    pub complete: bool,
    /// The endpoint and model, which alone get the opaque fields back.
    pub author: String,
    /// Signatures and the like, which the provider wants back untouched.
    pub opaque: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
    pub opaque: Map<String, Value>,
    /// Known once the name has been found among the tools that the chat may use.
    pub target: Option<Target>,
    pub state: CallState,
    /// The sites that the gate says it touched.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub touched: BTreeSet<Origin>,
    /// The sites for which the user said yes to it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub confirmed_for: BTreeSet<Origin>,
}

impl ToolCall {
    /// The sites whose words its result may hold.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Origin> {
        let has_answer = self.touched.is_empty() && self.outcome().is_some_and(|it| !it.is_error);
        let own = self.target.iter().map(|target| &target.origin);
        self.touched.iter().chain(own.filter(move |site| has_answer && !site.is_empty()))
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.state {
            CallState::Ended(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// Models write nothing at all for a tool without parameters.
    pub fn parse_arguments(&self) -> serde_json::Result<Map<String, Value>> {
        match self.arguments.trim() {
            "" => Ok(Map::new()),
            text => serde_json::from_str(text),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub origin: Origin,
    /// The page's name for the tool.
    pub tool: String,
    /// The tool says that it destroys something or has consequences beyond the page.
    pub consequential: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CallState {
    #[default]
    Queued,
    Asking,
    #[serde(alias = "approved")]
    Running,
    Ended(Outcome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NoticeKind {
    Info,
    /// The run was halted, and can go on.
    Paused,
    /// The request failed, and can be tried again.
    Failed,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}
