//! Between the hub and a provider: anything that offers tools, be it a frame, a userscript's world
//! or a local server.

use serde::{Deserialize, Serialize};

use crate::{
    CallId, Json, Timestamp,
    call::{Failure, Operation, Update},
    tool::Definition,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Order {
    Run(Run),
    /// The call is over for its caller. No answer is expected.
    Cancel(CallId),
    /// Proves the way to a page, which answers with a `Done` that returns `null`.
    Ping(CallId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub call: CallId,
    /// With the provider's own name or URI.
    pub operation: Operation,
    /// After this the call must not start.
    pub deadline: Timestamp,
    /// The caller's label, if the call is to be shown in the page's console.
    pub mirror_as: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Report {
    /// Removes, then adds or replaces, by name.
    Tools {
        put: Vec<Definition>,
        remove: Vec<String>,
    },
    /// A registration that was refused, for the Problems view. With no reason, it no longer matters.
    Rejected {
        name: String,
        reason: Option<String>,
    },
    /// Replaces the provider's resources and prompts.
    Library(Library),
    /// True while the page says that more tools are coming (`waitForToolsUntil`).
    Registering(bool),
    /// The page's `freeze` and `resume` events.
    Frozen(bool),
    Update {
        call: CallId,
        update: Update,
    },
    Console {
        call: CallId,
        line: ConsoleLine,
    },
    Navigating(Navigation),
    Done {
        call: CallId,
        outcome: Outcome,
    },
}

/// A frame has begun a navigation during a call. Sent before that call's `Done`, which may never come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Navigation {
    /// The call that began it, if one did.
    pub call: Option<CallId>,
    /// That call is only the likeliest cause.
    pub guessed: bool,
    /// That call ended as it began it, so none of its requests was cut off.
    pub ended: bool,
    pub same_document: bool,
}

/// MCP objects, as the provider listed them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Library {
    pub resources: Vec<Json>,
    pub templates: Vec<Json>,
    pub prompts: Vec<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Any JSON at all; `null` for nothing. The hub makes an MCP result of it.
    Returned(Json),
    Threw {
        message: String,
        stack: Option<String>,
    },
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConsoleLine {
    /// The console method: `log`, `warn`, …
    pub level: String,
    pub text: String,
}
