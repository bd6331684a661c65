//! `tabmux script`: userscripts in the running browsers.

use anyhow::Result;
use serde_json::Value;
use tabmux_protocol::{host::HostRequest, script::ScriptRequest};

use crate::{browsers::Browsers, output};

/// Manage the userscripts of the running browsers
#[derive(clap::Args)]
pub struct Script {}

impl Script {
    pub async fn run(self) -> Result<()> {
        let request = HostRequest::Script(ScriptRequest::List);
        for (_browser, answer) in Browsers::running().await?.ask_all::<Value>(request).await {
            output::json(&answer?)?;
        }
        Ok(())
    }
}
