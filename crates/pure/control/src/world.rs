//! What a run asks of the hub, and what it is given.

use tabmux_protocol::{
    DocumentId, Json, Timestamp,
    control::{Command, Input, Refusal},
};

use crate::journal::Note;

#[derive(Debug)]
pub enum Need {
    Survey,
    /// Done only while this document is in the tab, and permitted.
    Do(DocumentId, Primitive),
    Pause(f64),
    Notes,
}

pub enum Given {
    Nothing,
    Sight(Sight),
    Outcome(Result<Json, Fault>),
    Notes(Notes),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Page(Command),
    /// Starts to follow the tab, with the debugger if that can be had. Answers whether it could.
    Engage,
    /// Through the debugger. Answers whether the document that expected it has seen it come.
    Input(Vec<Input>),
    /// Accepts the open dialog with this text, or dismisses it.
    Answer(Option<String>),
    Goto(String),
    Reload,
    Close,
    /// For a frozen or discarded tab.
    Wake,
    /// Answers a JPEG image in base64.
    Capture(Capture),
}

/// In CSS pixels from the corner of the page.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    /// Pixels of the image to one of CSS.
    pub scale: f64,
    pub viewport: tabmux_protocol::control::Viewport,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// It was not done: the document has left, or cannot be reached.
    Gone,
    /// The document left before it could answer.
    Cut,
    /// A dialog holds the page.
    Dialog,
    Silent,
    Refused(Refusal),
    /// The gate's refusal, in words for the agent.
    NotAllowed(String),
}

pub enum Sight {
    Page(Page),
    Closed,
    /// The tab is where the caller may not look. This says where, as far as it may know.
    Elsewhere(String),
}

#[derive(Clone, Default)]
pub struct Page {
    pub url: String,
    /// Its URL and title, as an agent is told them.
    pub heading: String,
    /// The top one first, and each after its parent.
    pub frames: Vec<Frame>,
    /// A sentence about the others.
    pub left_out: Option<String>,
    pub is_navigating: bool,
    pub is_asleep: bool,
    /// The browser shows its own message in place of the page.
    pub has_failed: bool,
    /// In words.
    pub dialog: Option<String>,
    /// That dialog only asks whether to leave the page.
    pub asks_to_stay: bool,
    /// When the newest request that is still under way began.
    pub busy_since: Option<Timestamp>,
}

#[derive(Clone, PartialEq)]
pub struct Frame {
    pub document: DocumentId,
    pub parent: Option<DocumentId>,
}

impl Page {
    pub(crate) fn top(&self) -> &DocumentId {
        &self.frames[0].document
    }

    pub(crate) fn parent_of(&self, document: &DocumentId) -> Option<&DocumentId> {
        self.frames.iter().find(|frame| frame.document == *document)?.parent.as_ref()
    }
}

pub struct Notes {
    pub watched_since: Timestamp,
    pub notes: Vec<(Timestamp, Note)>,
}
