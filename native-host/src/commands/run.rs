//! `tabmux run`

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;

use crate::{
    output,
    runner::{Setup, Stage, process},
};

/// Run a command against a browser of its own, as in CI
#[derive(clap::Args)]
#[command(after_help = "\
Starts Chrome or Chromium, or the one that CHROMIUM names, with the extension and a throw-away
home. Your own browser and rules are not touched. Exits with the command's code.

Examples:
  tabmux run --url localhost:5173 -- tabmux lint
  tabmux run --url localhost:5173 -- tabmux tools --check tools.json
  tabmux run --url https://git.example.com --control --headed --profile signed-in -- tabmux mcp")]
pub struct Run {
    #[command(flatten)]
    setup: Setup,
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

impl Run {
    pub async fn run(self) -> Result<ExitCode> {
        let prepare = async |Stage { pages, environment, .. }: &Stage| {
            pages.open().await?;
            pages.close_blank().await;
            if !pages.await_tools().await {
                output::warn("tabmux: a page has no tools so far.");
                pages.troubles().await.iter().for_each(|trouble| output::warn(trouble));
            }
            Ok(environment.clone())
        };
        let perform = async |environment, signals: &mut _| {
            Ok(process::run(&self.command, environment, signals).await?)
        };
        self.setup.with_browser(prepare, perform).await
    }
}
