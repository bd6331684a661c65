//! `cargo xtask bench`: Tabmux beside other bridges, and beside one that has no logic.

use anyhow::Result;
use xshell::cmd;

use crate::{setup, workspace::Workspace};

/// `--dev` measures unoptimised builds. The other options are those of `bench/run.js`.
pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    let shell = &workspace.shell;
    let (dev, options): (Vec<String>, Vec<String>) =
        options.iter().cloned().partition(|option| option == "--dev");
    setup::chromium(workspace)?;
    crate::build(workspace, &dev)?;

    let (profile, folder) = if dev.is_empty() { ("release", "release") } else { ("dev", "debug") };
    cmd!(shell, "cargo build --package tabmux-floor --profile {profile}").run()?;
    let floor = workspace.root.join("target").join(folder).join("tabmux-floor");

    let npm = workspace.tool("npm")?;
    cmd!(shell, "{npm} ci --prefix bench --silent --ignore-scripts --no-audit --no-fund").run()?;
    Ok(cmd!(shell, "node bench/run.js {options...}").env("FLOOR_BINARY", floor).quiet().run()?)
}
