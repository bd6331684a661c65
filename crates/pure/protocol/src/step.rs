//! The steps of `page_act` and of recipes: as they are written, and which of them were done.

use serde::{Deserialize, Serialize};

use crate::{
    Json,
    call::{Failure, FailureKind, UNKNOWN},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub verb: Verb,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    // The rest are for `read` and `request`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Step {
    pub fn of(verb: Verb, target: Option<String>, value: Option<String>) -> Self {
        let (to, files, each, fields, next, pages, method, headers, body, key) = Default::default();
        Self {
            verb,
            target,
            value,
            to,
            files,
            each,
            fields,
            next,
            pages,
            method,
            headers,
            body,
            key,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Fill,
    Select,
    Check,
    Uncheck,
    Press,
    Drag,
    Scroll,
    Upload,
    Goto,
    Back,
    Reload,
    Close,
    Wait,
    WaitGone,
    Accept,
    Dismiss,
    Read,
    Request,
}

impl Verb {
    /// A recipe has `read` and `request` besides.
    pub const OF_PAGE_ACT: [Self; 20] = {
        use Verb::*;
        [
            Click,
            DoubleClick,
            RightClick,
            Hover,
            Fill,
            Select,
            Check,
            Uncheck,
            Press,
            Drag,
            Scroll,
            Upload,
            Goto,
            Back,
            Reload,
            Close,
            Wait,
            WaitGone,
            Accept,
            Dismiss,
        ]
    };
}

impl std::fmt::Display for Verb {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// Models write a quantity as a number, whatever the schema says.
fn text<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Option<String>, D::Error> {
    let given = Option::<Json>::deserialize(reader)?;
    let read = |json: Json| match json.parse::<f64>() {
        Ok(_) => Ok(json.text().to_owned()),
        Err(_) => json.parse().map_err(|_| serde::de::Error::custom("`value` must be a string")),
    };
    given.map(read).transpose()
}

/// Which steps a call that ended early has done, with `total` in all.
pub fn fate(done: usize, total: usize, may_have_acted: bool) -> String {
    let span = |from: usize, to: usize| match to - from {
        1 => format!("Step {to} was"),
        _ => format!("Steps {} to {to} were", from + 1),
    };
    let in_doubt = may_have_acted && done < total;
    let first_undone = done + usize::from(in_doubt);
    let parts = [
        (done > 0).then(|| format!("{} done.", span(0, done))),
        in_doubt.then(|| format!("Step {first_undone} had begun. {UNKNOWN}")),
        (first_undone < total).then(|| format!("{} not done.", span(first_undone, total))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// For a call whose link was lost after news of `done` steps. News of more may have been lost with it.
pub fn explain_loss(failure: &mut Failure, done: usize, total: usize) {
    if failure.kind == FailureKind::OutcomeUnknown && !failure.message.contains("had begun") {
        let known = fate(done, done, false);
        let rest = (done < total)
            .then(|| format!("Step {} and those after it may have been done.", done + 1));
        let parts = [Some(failure.message.clone()), Some(known).filter(|_| done > 0), rest];
        failure.message = parts.into_iter().flatten().collect::<Vec<_>>().join(" ");
    }
}
