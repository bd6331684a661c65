//! `cargo xtask test`: every lint and every test, ending with one count.

use std::{thread, time::Instant};

use anyhow::{Result, ensure};
use xshell::{Cmd, cmd};

use crate::{
    build::{self, Plan, Profile},
    setup::{self, WASM_TARGET},
    workspace::Workspace,
};

/// These need a browser's APIs, so they are linted for WASM and tested in the browser.
const BROWSER_CRATES: [&str; 3] = ["tabmux-background", "tabmux-browser", "tabmux-sidebar"];

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
}

impl Tally {
    /// Runs a step to its end, so that one run shows every failure. A step that fails counts as
    /// one failure unless it has counted its own.
    fn step(&mut self, name: &str, step: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let (started, failed_before) = (Instant::now(), self.failed);
        let result = step(self);
        if let Err(error) = &result {
            eprintln!("{error:#}");
            self.failed = self.failed.max(failed_before + 1);
        }
        let verdict = if result.is_ok() { "ok" } else { "FAILED" };
        println!("== {name}: {verdict} in {} s", started.elapsed().as_secs());
        result.is_ok()
    }

    fn command(&mut self, name: &str, command: Cmd) {
        self.step(name, |_| Ok(command.run()?));
    }
}

/// With filters, which are Playwright's, it is the quick loop: no lints, and nothing optimised.
pub fn run(workspace: &Workspace, filters: &[String]) -> Result<()> {
    let workspace = &workspace.staged("test");
    if !filters.is_empty() {
        Plan::all(Profile::Dev).build_during(workspace, || programs(workspace))?;
        let playwright = workspace.tool("playwright")?;
        return Ok(cmd!(workspace.shell, "{playwright} test {filters...}").run()?);
    }
    let mut tally = Tally::default();
    // The build comes first: `tsc` needs the declarations that it generates.
    let is_built = tally.step("build", |_| build_everything(workspace));
    tally.step("Rust tests", |tally| rust_tests(workspace, tally));
    // The browser tests spend a quarter of their time waiting, and the lints fit in the gaps.
    let own = workspace.clone();
    let linting = thread::spawn(move || lint(&own));
    if is_built {
        tally.command("sizes", cmd!(workspace.shell, "node tests/sizes.js"));
        tally.step("browser tests", |tally| browser_tests(workspace, tally));
    }
    tally.failed += linting.join().expect("no lint panics")?;
    println!("{} passed, {} failed", tally.passed, tally.failed);
    std::process::exit(i32::from(tally.failed > 0));
}

/// The WASM is what ships. The binary is unoptimised: it then checks for overflow, and its packages
/// serve the Rust tests too.
fn build_everything(workspace: &Workspace) -> Result<()> {
    Plan { host: None, ..Plan::all(Profile::Release) }.build_during(workspace, || {
        programs(workspace)?;
        let except = flagged("--exclude");
        cmd!(workspace.shell, "cargo build --quiet --locked --workspace {except...} --all-targets")
            .run()?;
        build::ship_host(workspace, &build::program_path(workspace, "tabmux", Profile::Dev))
    })
}

fn programs(workspace: &Workspace) -> Result<()> {
    setup::browsers(workspace)?;
    setup::python(workspace)?;
    setup::nats(workspace)
}

fn flagged(flag: &str) -> Vec<String> {
    BROWSER_CRATES.iter().map(|name| format!("{flag}={name}")).collect()
}

/// Gives the number of lints that failed.
fn lint(workspace: &Workspace) -> Result<u64> {
    let (shell, mut tally) = (&workspace.shell, Tally::default());
    let (only, except) = (flagged("--package"), flagged("--exclude"));
    let (oxlint, tsc) = (workspace.tool("oxlint")?, workspace.tool("tsc")?);
    tally.command("rustfmt", cmd!(shell, "cargo fmt --all --check"));
    let oxfmt = workspace.tool("oxfmt")?;
    tally.command("oxfmt", cmd!(shell, "{oxfmt} --check"));
    tally.command(
        "clippy",
        cmd!(
            shell,
            "nice -n 19 cargo clippy --quiet --locked --workspace {except...} --all-targets -- -D warnings"
        ),
    );
    tally.command(
        "clippy for WASM",
        cmd!(shell, "nice -n 19 cargo clippy --quiet --locked {only...} --target {WASM_TARGET} --all-targets -- -D warnings"),
    );
    tally.command("oxlint", cmd!(shell, "{oxlint} --deny-warnings"));
    for project in [".", "npm", "sdk", "sdk/worker"] {
        tally.command("tsc", cmd!(shell, "{tsc} --strict --noEmit --project {project}"));
    }
    Ok(tally.failed)
}

fn rust_tests(workspace: &Workspace, tally: &mut Tally) -> Result<()> {
    let except = flagged("--exclude");
    let output =
        cmd!(workspace.shell, "cargo test --quiet --locked --workspace {except...} --no-fail-fast")
            .ignore_status()
            .output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    print!("{report}{}", String::from_utf8_lossy(&output.stderr));
    for summary in report.lines().filter(|line| line.starts_with("test result:")) {
        // "test result: ok. 6 passed; 0 failed; …"
        let mut counts = summary.split(' ').filter_map(|word| word.parse::<u64>().ok());
        tally.passed += counts.next().unwrap_or(0);
        tally.failed += counts.next().unwrap_or(0);
    }
    ensure!(output.status.success(), "cargo test failed");
    Ok(())
}

fn browser_tests(workspace: &Workspace, tally: &mut Tally) -> Result<()> {
    let (shell, report) = (&workspace.shell, workspace.root.join("target/browser-tests.json"));
    shell.remove_path(&report)?;
    let playwright = workspace.tool("playwright")?;
    let ran = cmd!(shell, "{playwright} test --reporter=list,json")
        .env("PLAYWRIGHT_JSON_OUTPUT_FILE", &report)
        .run();
    let report: serde_json::Value = serde_json::from_str(&shell.read_file(&report)?)?;
    let count = |name: &str| report["stats"][name].as_u64().unwrap_or(0);
    tally.passed += count("expected");
    // No test may skip itself.
    tally.failed += count("unexpected") + count("flaky") + count("skipped");
    Ok(ran?)
}
