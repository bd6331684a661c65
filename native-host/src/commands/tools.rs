//! `tabmux tools`

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use serde_json::Value;
use tabmux_toolset::{builtin, view::mcp_object};

use super::{check_tools, exit_code};
use crate::{
    browsers::Browsers,
    gateway::{Gateway, SelectionFlags},
    output,
};

/// List the tools that an MCP client would see
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tabmux tools
  tabmux tools --site shop.example.com --tool 'search*' --json
  tabmux tools --json > tools.json
  tabmux tools --check tools.json")]
pub struct Tools {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Compare with a list that --json printed, and exit with 1 if a change would break callers
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
    /// Print a JSON array of MCP tool objects; with --check, of the changes
    #[arg(long)]
    json: bool,
}

impl Tools {
    pub async fn run(self) -> Result<ExitCode> {
        let selection = self.selection.checked();
        if let Some(file) = &self.check {
            let saved = check_tools::Tools::read(file)?;
            let gateway = Gateway::new(Browsers::running().await?, selection);
            let view = gateway.view();
            let offered =
                view.tools.iter().filter_map(|(name, tool)| mcp_object("name", name, tool));
            let current = check_tools::Tools::of(offered);
            return Ok(exit_code(check_tools::compare(
                saved,
                &current,
                gateway.scope(),
                self.json,
            )?));
        }
        let gateway = Gateway::new(Browsers::watch()?, selection);
        let view = gateway.settled_view().await;
        let offered =
            view.listed_tools.iter().filter_map(|(name, tool)| mcp_object("name", name, tool));
        let tools: Vec<_> = builtin::definitions().into_iter().chain(offered).collect();
        if self.json {
            output::json(&tools)?;
        } else {
            output::table(["NAME", "SITE", "DESCRIPTION"], tools.iter().map(row))?;
        }

        let roster = gateway.browsers.roster();
        if let Some(advice) = roster.absence() {
            eprintln!("{advice}");
        }
        for origin in roster.ready().flat_map(|browser| &browser.catalog.overview.waiting) {
            eprintln!("{origin} waits for approval: tabmux sites allow {origin}");
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn row(tool: &Value) -> [String; 3] {
    let site = tool["_meta"]["tabmux/origin"].as_str().or(Some("built-in"));
    [tool["name"].as_str(), site, tool["description"].as_str()]
        .map(|cell| cell.unwrap_or("").to_owned())
}
