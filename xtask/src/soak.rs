//! `cargo xtask soak`: the long forms of the fault runs that the tests make briefly.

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
    let of_proxies = options.first().is_some_and(|first| first == "proxies");
    let (spec, settings) = if of_proxies {
        ("tests/soak/proxies", vec![("SOAK_ROUNDS", number(1, 20)?)])
    } else {
        (
            "tests/soak/soak.spec.js",
            vec![("SOAK_CALLS", number(0, 10_000)?), ("SOAK_SEED", number(1, 1)?)],
        )
    };
    let workspace = &workspace.staged("soak");
    let sdk = of_proxies.then_some(Profile::Release);
    Plan { sdk, ..Plan::all(Profile::Release) }.build_during(workspace, || {
        setup::chromium(workspace)?;
        if of_proxies { setup::nats(workspace) } else { Ok(()) }
    })?;
    let playwright = workspace.tool("playwright")?;
    let settings = settings.into_iter().map(|(name, value)| (name, value.to_string()));
    Ok(cmd!(workspace.shell, "{playwright} test {spec} --project=chromium").envs(settings).run()?)
}
