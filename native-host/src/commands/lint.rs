//! `tabmux lint`

use std::process::ExitCode;

use anyhow::{Context, Result};
use tabmux_protocol::{
    Origin,
    host::HostRequest,
    tool::{Finding, Severity},
};

use super::exit_code;
use crate::{browsers::Browsers, origin, output};

/// Show what is wrong with the open pages' tools
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 on an error, such as a rejected registration or a page that fails before it has tools,
and if there is nothing to check. What Tabmux repairs is a warning.

Examples:
  tabmux lint
  tabmux lint localhost:5173 --json")]
pub struct Lint {
    /// Only this site [default: every allowed one]
    #[arg(value_parser = origin::parse)]
    origin: Option<Origin>,
    /// Print a JSON array of problems
    #[arg(long)]
    json: bool,
}

impl Lint {
    pub async fn run(self) -> Result<ExitCode> {
        let browsers = Browsers::running().await?;
        let answers = browsers
            .ask_all::<Vec<Finding>>(HostRequest::Lint { origin: self.origin.clone() })
            .await;
        // A site need not be open, or allowed, in every browser.
        let any_answered = answers.iter().any(|(_, answer)| answer.is_ok());
        let mut findings = Vec::new();
        for (browser, answer) in answers {
            if answer.is_ok() || !any_answered {
                findings.extend(answer.context(browser)?);
            }
        }
        findings.sort_by_cached_key(|Finding { origin, tool, problem }| {
            (origin.clone(), problem.severity, tool.clone(), problem.message.clone())
        });
        findings.dedup();

        let errors =
            findings.iter().filter(|found| found.problem.severity == Severity::Error).count();
        if self.json {
            output::json(&findings)?;
        } else {
            for site in findings.chunk_by(|a, b| a.origin == b.origin) {
                output::line(&site[0].origin)?;
                site.iter().try_for_each(|finding| output::line(&describe(finding)))?;
            }
            let warnings = findings.len() - errors;
            output::line(&format!(
                "{}, {}",
                output::count(errors, "error"),
                output::count(warnings, "warning")
            ))?;
        }
        Ok(exit_code(errors == 0))
    }
}

fn describe(Finding { tool, problem, .. }: &Finding) -> String {
    let severity = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    let text = format!(
        "  {severity} {tool}: {} [{}]\n    fix: {}",
        problem.message.replace('\n', "\n    "),
        problem.code,
        problem.fix
    );
    output::printable(&text)
}
