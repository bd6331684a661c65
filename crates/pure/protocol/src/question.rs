//! What the user is asked to consent to.

use serde::{Deserialize, Serialize};

use crate::{
    Json, Origin, QuestionId, Timestamp, call::Caller, recipe::RecipeReview, script::Review,
    site::Rule,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: QuestionId,
    /// When silence becomes a no.
    pub expires: Timestamp,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Call {
        caller: Caller,
        origin: Origin,
        /// The page's name for the tool or prompt, or the resource's URI.
        tool: String,
        arguments: Json,
        annotations: Option<Json>,
        /// The site's own words. Only a tool has them, and only a tool can be allowed for good.
        description: Option<String>,
        /// The title of the tab that it would run in.
        tab: Option<String>,
    },
    /// A command wants to loosen the rule of the site, or of one of its tools, to this.
    Rule { origin: Origin, tool: Option<String>, rule: Rule },
    /// A command wants lasting control of the site.
    Control { origin: Origin },
    /// An agent asks for the site's tools, or for control too.
    Access {
        caller: Caller,
        origin: Origin,
        reason: String,
        control: bool,
        /// The title of the tab that a yes is for. With none, a tab is opened.
        tab: Option<String>,
    },
    /// A call of page control, on a site whose rule is `ask`.
    Steps { caller: Caller, origin: Origin, steps: Vec<String> },
    /// They are stored only on a yes.
    Recipes(RecipeReview),
    /// A command wants to install this userscript.
    Script(Box<Review>),
}

impl Subject {
    /// A review is too long to stand above a view of the panel.
    pub fn needs_window(&self) -> bool {
        matches!(self, Self::Script(_))
    }

    /// `None` for a command, and for a script, whose review does not say.
    pub fn caller(&self) -> Option<&Caller> {
        match self {
            Self::Call { caller, .. }
            | Self::Access { caller, .. }
            | Self::Steps { caller, .. } => Some(caller),
            Self::Recipes(review) => review.caller.as_ref(),
            Self::Rule { .. } | Self::Control { .. } | Self::Script(_) => None,
        }
    }

    pub fn is_long(&self) -> bool {
        self.needs_window() || matches!(self, Self::Recipes(_))
    }

    pub fn byte_size(&self) -> usize {
        match self {
            Self::Call { arguments, .. } => arguments.text().len(),
            Self::Rule { .. } | Self::Control { .. } | Self::Access { .. } => 0,
            Self::Steps { steps, .. } => steps.iter().map(String::len).sum(),
            Self::Recipes(review) => {
                review.tools.iter().flat_map(|(it, _)| it.lines()).map(|line| 2 * line.len()).sum()
            }
            Self::Script(review) => review.draft.source.len(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    No,
    Yes,
    /// Yes, and the same to the tool's later calls or the chat's on that site, to a script's later saves, to
    /// control of the site in every tab, or to the tools of a recipe's site that has no rule yet.
    Always,
}
