//! A task that the user does in one tab while Tabmux watches, to be kept as a recipe.

use serde::{Deserialize, Serialize};

use crate::{Origin, TabId, control::Query, step::Step};

pub const PORT_NAME: &str = "lesson";

/// From the page script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Gesture {
    Click(Query),
    /// After the two clicks that it is made of.
    DoubleClick(Query),
    /// A secret field gives no `value`.
    Type {
        field: Query,
        label: String,
        value: Option<String>,
    },
    Choose {
        list: Query,
        label: String,
        option: Option<String>,
    },
    Toggle {
        target: Query,
        label: String,
        is_on: bool,
    },
    Press {
        key: String,
        target: Option<Query>,
    },
    Attach(Query),
    Answer {
        is_accepted: bool,
        has_text: bool,
    },
    Mark {
        target: Query,
        each: Option<String>,
    },
    /// The user has left off marking.
    Unmark,
}

/// To the page script.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum LessonState {
    Watching,
    /// The next click says what to return, and does not reach the page.
    Marking,
    Over,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub tab: TabId,
    pub site: Origin,
    pub state: LessonState,
    pub steps: Vec<Taught>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taught {
    /// With no value if that is a secret or a file, which only an input can give.
    pub step: Step,
    /// What its field is called.
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LessonRequest {
    Start(TabId),
    Turn(LessonState),
    Discard,
    /// Undoes that.
    Reinstate(Lesson),
}
