//! Page control's decisions, from outside and with no browser.

mod changes;
mod lessons;
mod plans;
mod reading;
mod recipes;
mod runs;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tabmux_control::{
    outline::Line,
    plan::{self, Deed},
};
use tabmux_protocol::{Json, control::Node};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn node(depth: u32, role: &str, name: &str) -> Node {
    Node { depth, role: role.into(), name: name.into(), ..Node::default() }
}

fn control(depth: u32, role: &str, name: &str, reference: u32) -> Node {
    Node { reference: Some(reference), ..node(depth, role, name) }
}

fn written(lines: &[Line]) -> Vec<String> {
    lines.iter().map(Line::to_string).collect()
}

fn deeds(steps: Value) -> Result<Vec<Deed>, String> {
    plan::check(Json::of(&steps).parse().unwrap(), Vec::new())
}
