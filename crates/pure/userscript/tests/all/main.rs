mod header;
mod matching;
mod program;
mod reach;
mod wire;

use proptest::test_runner::{Config, RngSeed};
use regex_lite::Regex;
use tabmux_userscript::Script;

fn parse(source: &str) -> Result<Script, String> {
    Script::parse(source, |regex| Regex::new(regex).is_ok())
}

/// A script with these header lines, the first of them on line 3.
fn source(lines: &[&str]) -> String {
    let lines: String = lines.iter().map(|line| format!("// {line}\n")).collect();
    format!("// ==UserScript==\n// @name Notes\n{lines}// ==/UserScript==\nrun();\n")
}

fn script(lines: &[&str]) -> Script {
    parse(&source(lines)).unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}
