//! Userscripts: as the panel and the CLI manage them, and as a running one speaks to the worker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Json, Origin, RequestId, ScriptId,
    call::Caller,
    tool::{Finding, Problem, Severity},
};

/// The port that a tab opens when it shows a `.user.js` file. Nothing is sent on it.
pub const LINK_PORT_NAME: &str = "userscript-link";
/// Within the Scripts view, followed by the URL of a script to review.
pub const LINK_ROUTE: &str = "install/";

/// What a script keeps with `GM_setValue`.
pub type Values = BTreeMap<String, Json>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ScriptRequest {
    /// Answers [`Added`]; after the user's click, if the script reaches beyond this machine.
    Add {
        source: String,
        /// The command will send each later save too.
        watching: bool,
        /// From an earlier [`Added`].
        pass: Option<String>,
    },
    /// Answers a [`Listing`].
    List,
    /// By name or id. Answers the [`Listed`] script, or `null` if there is none.
    Remove(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Added {
    pub summary: Summary,
    pub replaced: bool,
    /// Spares later saves the click, while they ask for no more than this one.
    pub pass: Option<String>,
    /// What keeps it from running, and what the user can do about that.
    pub hindrance: Option<String>,
    pub start: Start,
}

/// What a script did as it started in the open tabs, on the sites that the asker may see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub has_run: bool,
    pub errors: Vec<ScriptError>,
    /// By stable name.
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub scripts: Vec<Listed>,
    /// How to let userscripts run, while the browser does not.
    pub blocked: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub id: ScriptId,
    pub enabled: bool,
    #[serde(flatten)]
    pub summary: Summary,
    /// Those of its present text, oldest first.
    pub errors: Vec<ScriptError>,
}

impl Listed {
    /// Its errors as problems of the sites where they happened.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.errors.iter().filter_map(|error| {
            let problem = Problem {
                severity: Severity::Error,
                code: "userscript-error".into(),
                message: format!("{}{}", error.place(), error.message),
                fix: "Correct the userscript, or clear its errors under Scripts.".into(),
            };
            Some(Finding {
                origin: error.origin.clone()?,
                tool: self.summary.name.clone(),
                problem,
            })
        })
    }
}

/// What a script's header says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub namespace: String,
    pub version: String,
    pub description: String,
    /// The usable `@match` and `@include` patterns.
    pub matches: Vec<String>,
    pub excludes: Vec<String>,
    /// Its patterns do not confine it to named hosts.
    pub any_site: bool,
    /// It runs in a world of its own, not in the page's.
    pub own_world: bool,
    /// The supported ones, in the `GM_` spelling.
    pub grants: Vec<String>,
    pub connects: Vec<String>,
    pub requires: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub line: usize,
    pub message: String,
}

/// Each answers `null` unless said otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PanelScriptRequest {
    /// Looks again whether the browser lets userscripts run.
    Refresh,
    /// Answers a [`Review`].
    Review(Draft),
    /// Answers the [`Review`] of the script at this URL.
    Download(String),
    /// Answers the [`Review`] of a newer version, or `null`.
    CheckUpdate(ScriptId),
    /// Answers the script's id. Fails if what it would replace is not what the review says.
    Install(Box<Review>),
    /// Answers its text.
    Source(ScriptId),
    Switch {
        id: ScriptId,
        on: bool,
    },
    Remove(ScriptId),
    /// Takes up a removed script whose records the panel has put back.
    Reinstate(ScriptId),
    ClearErrors(ScriptId),
    /// Answers a [`Bundle`]. Stored values and the credentials in URLs go in only `with_secrets`.
    Export {
        with_secrets: bool,
    },
}

/// A script that is not installed yet. Part of the export format, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub source: String,
    /// Where it was downloaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default)]
    pub disabled: bool,
    #[serde(default)]
    pub values: Values,
    /// It has changes that the user made in the editor.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    /// The script that it replaces even if its name has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<ScriptId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub draft: Draft,
    pub summary: Summary,
    /// The installed script that it would replace.
    pub previous: Option<Previous>,
    /// It would run or connect somewhere new, or gain a grant or a library.
    pub widens: bool,
    /// Origins that it matches, which the user may want to allow.
    pub origins: Vec<Origin>,
    /// It comes from `tabmux script add --watch`.
    pub watching: bool,
    /// The agent that sent it with `propose_script`.
    pub proposer: Option<Caller>,
    /// Those of `origins` that the user has put under that agent's control.
    pub controlled: Vec<Origin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Previous {
    pub summary: Summary,
    /// Of its text.
    pub fingerprint: String,
    pub enabled: bool,
    /// It has changes of the user's own.
    pub edited: bool,
}

/// Where a userscript would run and connect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScriptReach {
    ThisMachine,
    /// No further than a save of it that the user trusted.
    Trusted,
    Beyond,
}

/// The file that the Scripts view exports and imports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub version: u32,
    pub userscripts: Vec<Draft>,
}

impl Bundle {
    pub const VERSION: u32 = 1;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptsView {
    /// By name.
    pub scripts: Vec<ScriptView>,
    /// As in [`Listing`].
    pub blocked: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptView {
    pub listed: Listed,
    pub updatable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptError {
    pub message: String,
    pub line: Option<usize>,
    /// The `@require` that has the line, if the script itself does not.
    pub library: Option<String>,
    /// Where it happened.
    pub origin: Option<Origin>,
}

impl ScriptError {
    /// What stands before the message.
    pub fn place(&self) -> String {
        match (self.line, &self.library) {
            (Some(line), Some(library)) => format!("Line {line} of {library}: "),
            (Some(line), None) => format!("Line {line}: "),
            (None, _) => String::new(),
        }
    }
}

/// From a running script. It sends nothing before [`ToScript::Ready`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum FromScript {
    /// `line` counts in the injected program.
    Error {
        message: String,
        line: Option<usize>,
    },
    /// Its top level has ended, and its errors have been sent. Only in answer to the worker's event.
    Started {
        /// By their own names.
        tools: Vec<String>,
    },
    /// Answered with [`ToScript::Stored`].
    Store {
        id: RequestId,
        entry: Entry,
    },
    /// Answered with [`ToScript::Fetched`], unless it is aborted.
    Fetch {
        id: RequestId,
        request: HttpRequest,
    },
    Abort(RequestId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum ToScript {
    /// A stored value, before `Ready`; after it, another document's change.
    Value(Entry),
    Ready,
    /// This text of the script is no longer the installed one.
    Retire,
    Stored {
        id: RequestId,
        error: Option<String>,
    },
    Fetched {
        id: RequestId,
        outcome: Result<HttpResponse, String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Entry {
    pub key: String,
    /// The value as JSON text; `None` once it is deleted.
    pub json: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// In base64.
    pub body: Option<String>,
    /// Without cookies.
    pub anonymous: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HttpResponse {
    pub status: u16,
    pub status_text: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// In base64.
    pub body: String,
}
