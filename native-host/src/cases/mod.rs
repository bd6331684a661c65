//! Test files: calls to make, and what each should come to.

mod diff;
mod evals;
pub mod junit;
mod matcher;
mod pattern;
pub mod replay;
mod sample;
pub mod verdict;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use serde::{Serialize, de::IgnoredAny};
use serde_json::Value;
use tabmux_protocol::{
    Json, Origin, TabHandle,
    call::{FORM_WAITS, Reply, Update},
    catalog::Listed,
};
use tokio::sync::mpsc;

use self::verdict::Verdict;
use crate::{
    commands::CLIENT,
    gateway::{CallOptions, Gateway},
    input, near,
};

/// What a form comes to that waits for a user. The words are those that `evals.json` files expect.
const PENDING_FORM: &str = "pending form submission";

/// Calls that belong on one page, in order.
pub struct Case {
    pub file: PathBuf,
    pub name: String,
    pub steps: Vec<Step>,
}

pub enum Step {
    Replay(tabmux_protocol::replay::Step),
    Eval(evals::Call),
}

/// A replay file is one case, and an `evals.json` a list of them.
pub fn read(file: &Path) -> Result<Vec<Case>> {
    input::json(file, |text| {
        let cases = if input::parse::<Vec<IgnoredAny>>(text).is_ok() {
            evals::read(text)?
        } else {
            let name = file.file_stem().unwrap_or_default().display().to_string();
            vec![(name, replay::read(text)?.into_iter().map(Step::Replay).collect())]
        };
        Ok(cases.into_iter().map(|(name, steps)| Case { file: file.into(), name, steps }).collect())
    })
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

#[derive(Serialize)]
pub struct Outcome {
    pub file: String,
    pub name: String,
    pub status: Status,
    pub seconds: f64,
    /// Why no call was made, or what may have kept a tool away.
    pub problem: Option<String>,
    pub calls: Vec<Verdict>,
}

impl Outcome {
    /// Empty if it has passed.
    pub fn details(&self) -> Vec<String> {
        let failed = (1..).zip(&self.calls).filter(|(_, call)| !call.passed);
        let calls = failed.flat_map(|(number, call)| {
            let details = call.details().into_iter().map(|line| format!("  {line}"));
            [format!("Call {number}, {}:", call.tool)].into_iter().chain(details)
        });
        calls.chain(self.problem.iter().flat_map(|it| it.lines()).map(str::to_owned)).collect()
    }
}

/// Makes the calls of test files.
pub struct Caller<'a> {
    pub gateway: &'a Gateway,
    /// How long a tool may take to appear.
    pub patience: Duration,
    pub tab: Option<TabHandle>,
    pub ignore: &'a [String],
    /// Whether someone may be there to submit a form that a call has filled.
    pub has_user: bool,
}

impl Caller<'_> {
    /// The tool is that of the first of `sites` to have it. An eval's may also be of any other.
    pub async fn judge(&self, step: &Step, sites: &[Origin]) -> Verdict {
        let (own_name, is_anywhere) = match step {
            Step::Replay(step) => (&step.tool, false),
            Step::Eval(call) => (&call.tool, true),
        };
        let rank = |tool: &Listed| {
            let place = sites.iter().position(|site| *site == tool.origin);
            place.or((is_anywhere && !tool.origin.is_empty()).then_some(usize::MAX))
        };
        let find = || {
            let view = self.gateway.view();
            let named = view.tools.values().filter(|tool| tool.own_name == *own_name);
            named
                .filter_map(|tool| Some((rank(tool)?, tool.clone())))
                .min_by_key(|it| it.0)
                .map(|it| it.1)
        };
        let Some(tool) = self.gateway.await_registration(self.patience, find).await else {
            let view = self.gateway.view();
            let offered = view.tools.values().filter(|tool| rank(tool).is_some());
            let near = near::names(own_name, offered.map(|it| (&*it.own_name, &*it.own_name)));
            let site = sites.last().cloned().unwrap_or_default();
            let why = match site.server_key() {
                Some(key) => format!(
                    "The local server {key} does not offer this tool. It must be running, and have \"share\": true in servers.json."
                ),
                None => format!("No open, allowed page of {site} offers this tool."),
            };
            let problem = why + &near::question(&near);
            return Verdict { is_missing: true, ..Verdict::unmade(site, own_name, problem) };
        };
        let arguments = match step {
            Step::Replay(step) => Ok(step.arguments.clone().into()),
            Step::Eval(call) => call.arguments_for(&tool),
        };
        let arguments = match arguments {
            Ok(arguments) => arguments,
            Err(problem) => return Verdict::unmade(tool.origin.clone(), own_name, problem),
        };
        let reply = self.call(&tool, &arguments).await;
        let judged = match step {
            Step::Replay(step) => replay::judge(step, &reply, self.ignore),
            Step::Eval(call) => call.judge(&reply),
        };
        Verdict::of(&tool, arguments, judged, reply.trace)
    }

    async fn call(&self, tool: &Arc<Listed>, arguments: &Value) -> Reply {
        let (sender, mut updates) = mpsc::unbounded_channel();
        let (client, tab) = (CLIENT.to_owned(), self.tab.clone());
        let options =
            CallOptions { client, tab, updates: Some(sender), traced: true, ..Default::default() };
        let form_waits = async {
            while let Some(update) = updates.recv().await {
                if matches!(update, Update::Log { data, .. } if data == Json::of(&FORM_WAITS)) {
                    return true;
                }
            }
            false
        };
        tokio::select! {
            biased;
            reply = self.gateway.call_tool(&tool.name, Json::of(arguments), options) => reply,
            true = form_waits, if !self.has_user => {
                let result = serde_json::json!({ "content": [{ "type": "text", "text": PENDING_FORM }] });
                Reply::of(Default::default(), Ok(Json::of(&result)))
            }
        }
    }
}
