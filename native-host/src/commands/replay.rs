//! `tabmux replay`

mod diff;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::{Deserialize, Serialize};
use tabmux_protocol::{
    Json, Origin, TabHandle,
    call::{Failure, FailureKind},
    replay::{Replay, Step, plain_result},
};

use self::diff::Difference;
use super::{CLIENT, exit_code};
use crate::{
    browsers::Browsers,
    gateway::{CallOptions, Gateway},
    origin, output,
};

/// How many of one call's differences people are shown.
const SHOWN_DIFFERENCES: usize = 20;
const WRONG_USAGE: u8 = 2;

/// Run saved calls against the open page and show what differs
#[derive(clap::Args)]
#[command(after_help = "\
Save a file from the side panel's Calls view, or write one. The calls really run, in order.
Exits with 0, with 1 if anything differs, and with 2 if the file is unusable.

Examples:
  tabmux replay checkout.json
  tabmux replay checkout.json --ignore createdAt --site staging.example.com")]
pub struct ReplayFile {
    file: PathBuf,
    /// Ignore a field that varies, by name or by a path such as items.*.id. May be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Run every call on this site instead of the one in the file
    #[arg(long, value_name = "ORIGIN", value_parser = origin::parse)]
    site: Option<Origin>,
    /// Run the calls in this tab, as `tabmux call list_tabs` names it
    #[arg(long)]
    tab: Option<TabHandle>,
    /// Print a JSON array with one entry a call
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Verdict {
    site: Origin,
    tool: String,
    passed: bool,
    /// Set if the call did not run, or failed where it should succeed, or the other way round.
    problem: Option<String>,
    differences: Vec<Difference>,
}

impl ReplayFile {
    pub async fn run(mut self) -> Result<ExitCode> {
        let replay = match read(&self.file) {
            Ok(replay) => replay,
            Err(error) => {
                eprintln!("tabmux: {}: {error:#}", self.file.display());
                return Ok(ExitCode::from(WRONG_USAGE));
            }
        };
        self.ignore.extend(replay.ignore);
        let gateway = Gateway::new(Browsers::running().await?, Default::default());
        let mut verdicts = Vec::new();
        for (number, step) in (1..).zip(replay.calls) {
            let verdict = self.judge(&gateway, step).await;
            if !self.json {
                output::line(&output::printable(&verdict.describe(number)))?;
            }
            verdicts.push(verdict);
        }
        let failed = verdicts.iter().filter(|verdict| !verdict.passed).count();
        if self.json {
            output::json(&verdicts)?;
        } else {
            output::line(&format!("{} passed, {failed} failed", verdicts.len() - failed))?;
        }
        Ok(exit_code(failed == 0))
    }

    async fn judge(&self, gateway: &Gateway, step: Step) -> Verdict {
        let site = self.site.clone().unwrap_or_else(|| Origin::from_key(&step.site));
        let (problem, differences) = match self.compare(gateway, &site, &step).await {
            Ok(differences) => (None, differences),
            Err(problem) => (Some(problem), Vec::new()),
        };
        let passed = problem.is_none() && differences.is_empty();
        Verdict { site, tool: step.tool, passed, problem, differences }
    }

    async fn compare(
        &self,
        gateway: &Gateway,
        site: &Origin,
        step: &Step,
    ) -> Result<Vec<Difference>, String> {
        let name = gateway.await_site_tool(site, &step.tool).await;
        let name =
            name.ok_or_else(|| format!("No open, allowed page of {site} offers this tool."))?;
        let options = CallOptions {
            client: CLIENT.to_owned(),
            tab: self.tab.clone(),
            ..CallOptions::default()
        };
        let (failed, actual) =
            match gateway.call_tool(&name, Json::of(&step.arguments), options).await.outcome {
                Ok(result) => {
                    let result: serde_json::Value =
                        result.parse().map_err(|error| error.to_string())?;
                    (result["isError"] == true, plain_result(result))
                }
                Err(Failure {
                    kind: FailureKind::Threw | FailureKind::InvalidArguments,
                    message,
                }) => (true, message.into()),
                Err(failure) => return Err(failure.message),
            };
        if failed != step.fails {
            let what = if failed { "failed" } else { "should fail, but returned" };
            return Err(format!("It {what}: {}", diff::shown(Some(&actual))));
        }
        let ignored = self.ignore.iter().chain(&step.ignore);
        Ok(step
            .expect
            .as_ref()
            .map_or_else(Vec::new, |expected| diff::between(expected, &actual, ignored)))
    }
}

impl Verdict {
    fn describe(&self, number: usize) -> String {
        let mark = if self.passed { "ok  " } else { "FAIL" };
        let mut lines = vec![format!("{mark} {number} {} on {}", self.tool, self.site)];
        lines.extend(self.problem.clone());
        lines.extend(self.differences.iter().take(SHOWN_DIFFERENCES).map(Difference::to_string));
        if let Some(more @ 1..) = self.differences.len().checked_sub(SHOWN_DIFFERENCES) {
            lines.push(format!("and {more} more, which --json shows"));
        }
        lines.join("\n       ")
    }
}

fn read(path: &Path) -> Result<Replay> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a version and calls")]
    struct Versioned {
        version: u32,
    }
    let text = fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let Versioned { version } = parse_to_serde_value(text, &ParseOptions::default())?;
    ensure!(
        version == Replay::VERSION,
        "the file has version {version}, and this tabmux reads version {}. Update tabmux.",
        Replay::VERSION
    );
    let mut replay: Replay = parse_to_serde_value(text, &ParseOptions::default())?;
    ensure!(!replay.calls.is_empty(), "the file has no calls");
    for (number, step) in (1..).zip(&mut replay.calls) {
        let site = origin::parse(&step.site).map_err(anyhow::Error::msg);
        step.site = site
            .with_context(|| format!("call {number} has the site \"{}\"", step.site))?
            .to_string();
    }
    Ok(replay)
}
