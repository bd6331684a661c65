//! `cargo xtask bench`: Tabmux beside other bridges, and beside one that has no logic.

use anyhow::Result;
use xshell::cmd;

use crate::{
    build::{self, Plan, Profile},
    interop, setup,
    workspace::Workspace,
};

/// `--dev` measures unoptimised builds. The other options are those of `bench/run.js`.
pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    let workspace = &workspace.staged("bench");
    let shell = &workspace.shell;
    let (dev, options): (Vec<String>, Vec<String>) =
        options.iter().cloned().partition(|option| option == "--dev");
    let profile = if dev.is_empty() { Profile::Release } else { Profile::Dev };
    Plan::all(profile).build_during(workspace, || {
        setup::chromium(workspace)?;
        setup::nats(workspace)?;
        interop::gitea(workspace)
    })?;
    let floor = build::program(workspace, "tabmux-floor", profile)?;

    let npm = workspace.tool("npm")?;
    cmd!(shell, "{npm} ci --prefix bench --silent --ignore-scripts --no-audit --no-fund").run()?;
    Ok(cmd!(shell, "node bench/run.js {options...}").env("FLOOR_BINARY", floor).quiet().run()?)
}
