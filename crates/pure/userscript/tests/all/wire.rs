//! Generates the runtime's `wire.ts`, and fails when the committed file has drifted.

use std::{env, fs};

use tabmux_protocol::{limits, script};
use ts_rs::{Config, TS};

/// Cargo runs a test in its package's folder.
const FILE: &str = "../../../content/userscript/wire.ts";
const HEADER: &str =
    "// Generated from crates/pure/protocol: `UPDATE_WIRE=1 cargo test -p tabmux-userscript`.";

#[test]
fn typescript_matches_the_protocol() {
    let config = Config::new();
    let declarations = [
        format!("const USERSCRIPT_BYTES = {};", limits::USERSCRIPT_BYTES),
        format!("const PAYLOAD_BYTES = {};", limits::PAYLOAD_BYTES),
        tabmux_protocol::RequestId::decl(&config),
        script::FromScript::decl(&config),
        script::ToScript::decl(&config),
        script::Entry::decl(&config),
        script::HttpRequest::decl(&config),
        script::HttpResponse::decl(&config),
    ];
    let generated = format!("{HEADER}\n\nexport {}\n", declarations.join("\n\nexport "));
    if env::var_os("UPDATE_WIRE").is_some() {
        fs::write(FILE, &generated).unwrap();
    }
    let committed = fs::read_to_string(FILE).unwrap();
    assert!(committed.lines().eq(generated.lines()), "wire.ts is out of date.\n{HEADER}");
}
