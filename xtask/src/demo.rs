//! `cargo xtask demo`: builds everything, then runs a task across the three demo sites.

use anyhow::Result;
use xshell::cmd;

use crate::{setup, workspace::Workspace};

/// The options, such as `--headless`, are those of `examples/demo/run.js`.
pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    setup::chromium(workspace)?;
    workspace.link_quickly();
    crate::build(workspace, &[])?;
    Ok(cmd!(workspace.shell, "node examples/demo/run.js {options...}").quiet().run()?)
}
