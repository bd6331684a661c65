//! Builds, tests and packages Tabmux.

mod bench;
mod build;
mod demo;
mod extension;
mod firefox;
mod interop;
mod package;
mod sdk;
mod setup;
mod soak;
mod test;
mod wasm;
mod workspace;

use anyhow::{Result, bail};

use workspace::Workspace;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build [--dev] [extension] [host] [sdk]   build into dist/; --dev is unoptimised and quick
  demo                                     run a task across four demo sites
  test                                     lint everything and run every test
  test FILTER...                           build unoptimised, and run those browser tests
  interop [FILTER...]                      do whole tasks in real web applications and MCP clients
  soak [CALLS] [SEED]                      make calls under random faults
  soak proxies [ROUNDS]                    the same, through three of the SDK's proxies
  bench [--runs N] [GROUP...]              measure Tabmux beside other bridges
  package [--dev | --no-build]             make the release archives in dist/release/";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((command, options)) = arguments.split_first() else { bail!(USAGE) };
    let run = match command.as_str() {
        "build" => build::run,
        "demo" => demo::run,
        "test" => test::run,
        "interop" => interop::run,
        "soak" => soak::run,
        "bench" => bench::run,
        "package" => package::run,
        _ => bail!(USAGE),
    };
    run(&Workspace::open()?, options)
}
