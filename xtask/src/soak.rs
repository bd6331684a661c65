//! `cargo xtask soak [CALLS] [SEED]`: the long form of the fault run that the tests make briefly.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::{
    build::{Plan, Profile},
    setup,
    workspace::Workspace,
};

pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    let number = |index: usize, default: u32| match options.get(index) {
        Some(text) => text.parse().with_context(|| format!("`{text}` is not a whole number")),
        None => Ok(default),
    };
    let (calls, seed) = (number(0, 10_000)?, number(1, 1)?);
    let workspace = &workspace.staged("soak");
    let plan = Plan { sdk: None, ..Plan::all(Profile::Release) };
    plan.build_during(workspace, || setup::chromium(workspace))?;
    let playwright = workspace.tool("playwright")?;
    cmd!(workspace.shell, "{playwright} test tests/soak --project=chromium")
        .env("SOAK_CALLS", calls.to_string())
        .env("SOAK_SEED", seed.to_string())
        .run()?;
    Ok(())
}
