//! `tabmux logs`

use anyhow::Result;

use crate::{logs, output, paths};

/// Show what the native hosts have logged
#[derive(clap::Args)]
#[command(after_help = "\
Start the browser with TABMUX_LOG=debug to log each call too. Arguments and results are never logged.

Examples:
  tabmux logs
  tabmux logs --lines 20")]
pub struct Logs {
    /// Only the last N lines
    #[arg(long, short = 'n', value_name = "N")]
    lines: Option<usize>,
}

impl Logs {
    pub fn run(self) -> Result<()> {
        let log = logs::read()?;
        if log.is_empty() {
            eprintln!("No host has written to {} yet.", paths::host_log()?.display());
        }
        let skipped = self.lines.map_or(0, |last| log.lines().count().saturating_sub(last));
        Ok(log.lines().skip(skipped).try_for_each(output::line)?)
    }
}
