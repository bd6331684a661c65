//! `tabmux setup`: from nothing to an answer from the browser.

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use tabmux_protocol::{VERSION, host::HostRequest};
use tabmux_setup::{Installed, Walkthrough};
use tokio::time::{Instant, timeout_at};

use super::{
    doctor::{in_time, launch},
    exit_code,
};
use crate::{
    browsers::{Browser, Browsers, SILENCE},
    output, paths,
};

/// Install or update Tabmux, add it to your MCP clients, and test the way to the browser
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tabmux setup
  tabmux setup --yes --browser brave
  tabmux setup --client codex --user-data-dir ~/profiles/work")]
pub struct Setup {
    #[command(flatten)]
    walkthrough: Walkthrough,
    /// How long to wait for you to load the extension
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    wait: u32,
}

fn is_current(browser: &Browser) -> bool {
    let versions = browser.greeting.iter().flat_map(|it| [&it.browser.version, &it.host.version]);
    browser.is_ready() && { versions }.all(|version| version == VERSION)
}

impl Setup {
    pub async fn run(self) -> Result<ExitCode> {
        let Installed { binary, loading, has_failed } =
            self.walkthrough.run(&paths::config_dir()?)?;
        let browsers = Browsers::watch()?;
        let mut changes = browsers.changes();
        browsers.settle().await;
        let find = || {
            let roster = browsers.roster();
            roster.all().find(|it| is_current(it)).map(|it| (it.label(), it.connection.clone()))
        };
        if find().is_none() {
            println!("{loading}");
            output::line("If Tabmux is on that page already from this folder, press its Reload.")?;
            output::line("Waiting for the browser…")?;
        }
        let deadline = Instant::now() + Duration::from_secs(self.wait.into());
        let (browser, connection) = loop {
            if let Some(found) = find() {
                break found;
            }
            if timeout_at(deadline, changes.changed()).await.is_err() {
                bail!(
                    "no browser with Tabmux {VERSION} has connected. All else is done: load the \
                     extension, and run `tabmux doctor`"
                );
            }
        };

        let round_trip = async {
            connection.request::<()>(HostRequest::Ping).await?;
            let answer = launch::list_tabs(&binary).await?;
            ensure!(!answer.contains(SILENCE), "{SILENCE}");
            Ok(())
        };
        in_time(round_trip).await.context("the round trip failed; run `tabmux doctor`")?;
        output::line("")?;
        output::line(&format!("It works: an MCP call went to {browser} and back."))?;
        output::line("Now ask your agent to do something on a site. It will ask you for access.")?;
        Ok(exit_code(!has_failed))
    }
}
