//! `tabmux replay`

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use tabmux_protocol::{Origin, TabHandle};

use super::exit_code;
use crate::{
    browsers::Browsers,
    cases::{Caller, Step, replay},
    gateway::Gateway,
    input, origin, output,
};

/// The page may be about to register a tool, after a call that led there.
const REGISTRATION_WAIT: Duration = Duration::from_secs(2);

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

impl ReplayFile {
    pub async fn run(self) -> Result<ExitCode> {
        let steps = input::json(&self.file, replay::read)?;
        let gateway = &Gateway::new(Browsers::running().await?, Default::default());
        let (patience, tab, ignore) = (REGISTRATION_WAIT, self.tab, &self.ignore);
        let caller = Caller { gateway, patience, tab, ignore, has_user: true };
        let mut verdicts = Vec::new();
        for (number, step) in (1..).zip(steps) {
            let site = self.site.clone().unwrap_or_else(|| Origin::from_key(&step.site));
            let verdict = caller.judge(&Step::Replay(step), &[site]).await;
            if !self.json {
                let mark = if verdict.passed { "ok  " } else { "FAIL" };
                let heading = format!("{mark} {number} {} on {}", verdict.tool, verdict.site);
                let lines: Vec<_> = [heading].into_iter().chain(verdict.details()).collect();
                output::line(&output::printable(&lines.join("\n       ")))?;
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
}
