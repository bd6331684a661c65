//! Builds, tests and packages Tabmux.

mod bench;
mod demo;
mod extension;
mod firefox;
mod package;
mod sdk;
mod setup;
mod soak;
mod test;
mod workspace;

use anyhow::{Result, bail};

use workspace::{Profile, Workspace};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build [--dev] [extension] [host] [sdk]   build into dist/; --dev is unoptimised and quick
  demo                                     run a task across three demo sites
  test                                     lint everything and run every test
  soak [CALLS] [SEED]                      make calls under random faults
  bench                                    measure Tabmux beside other bridges
  package [--dev | --no-build]             make the release archives in dist/release/";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((command, options)) = arguments.split_first() else { bail!(USAGE) };
    let run = match command.as_str() {
        "build" => build,
        "demo" => demo::run,
        "test" => test::run,
        "soak" => soak::run,
        "bench" => bench::run,
        "package" => package::run,
        _ => bail!(USAGE),
    };
    run(&Workspace::open()?, options)
}

/// Builds the named parts, or all of them.
fn build(workspace: &Workspace, options: &[String]) -> Result<()> {
    let (flags, mut parts): (Vec<&str>, Vec<&str>) =
        options.iter().map(String::as_str).partition(|option| *option == "--dev");
    let profile = if flags.is_empty() { Profile::Release } else { Profile::Dev };
    if parts.is_empty() {
        parts = vec!["extension", "sdk", "host"];
    }
    for part in parts {
        match part {
            "extension" => extension::build(workspace, profile)?,
            "sdk" => sdk::build(workspace, profile)?,
            "host" => workspace.build_host(profile)?,
            _ => bail!(USAGE),
        }
    }
    Ok(())
}
