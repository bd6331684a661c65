//! `cargo xtask demo`: runs a task across the demo sites, as soon as it can.

use std::process::Command;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::{
    build::{Plan, Profile},
    setup,
    workspace::Workspace,
};

/// The options, such as `--headless`, are those of `examples/demo/run.js`.
pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    let workspace = &workspace.staged("demo");
    // Optimising the binary takes minutes, and the demo would not show it. The WASM is as it ships,
    // so a build after the demo has it already.
    let task = Plan { extension: Some(Profile::Release), sdk: None, host: Some(Profile::Dev) };
    task.build_during(workspace, || setup::chromium(workspace))?;

    // The SDK's turn comes after the task, and the demo waits for it there.
    workspace.empty_folder("sdk")?;
    let demo = cmd!(workspace.shell, "node examples/demo/run.js {options...}");
    let mut demo = Command::from(demo).spawn()?;
    let sdk = Plan { sdk: Some(Profile::Release), ..Plan::default() };
    let built = sdk.build_during(workspace, || Ok(()));
    if built.is_err() {
        demo.kill()?;
    }
    let status = demo.wait()?;
    built?;
    ensure!(status.success(), "the demo failed");
    Ok(())
}
