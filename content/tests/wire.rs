//! Generates each `wire.ts`, and fails when a committed file has drifted from the protocol.

use std::{env, fs};

use tabmux_protocol::{batch, call, limits, page, provider, tool};
use ts_rs::{Config, TS};

const HEADER: &str =
    "// Generated from crates/pure/protocol: `UPDATE_WIRE=1 cargo test -p tabmux-content`.";

fn declare<T: TS>() -> String {
    format!("export {}", T::decl(&Config::new()))
}

fn constant(name: &str, value: impl serde::Serialize) -> String {
    format!("export const {name} = {};", serde_json::json!(value))
}

#[test]
fn typescript_matches_the_protocol() {
    let parts = [
        HEADER.into(),
        constant("PORT_NAME", page::PORT_NAME),
        constant("PIECE_IN_BROWSER", batch::PIECE_IN_BROWSER),
        constant("TOOLS_PER_FRAME", limits::TOOLS_PER_FRAME),
        constant("DEFINITION_BYTES", limits::DEFINITION_BYTES),
        constant("PAYLOAD_BYTES", limits::PAYLOAD_BYTES),
        constant("CONSOLE_LINES", limits::CONSOLE_LINES),
        constant("UPDATES", limits::UPDATES),
        constant("UPDATE_BYTES", limits::UPDATE_BYTES),
        constant("UNKNOWN", call::UNKNOWN),
        constant("FORM_WAITS", call::FORM_WAITS),
        declare::<page::Signal>(),
        declare::<page::ToFrame>(),
        declare::<page::FromFrame>(),
        declare::<page::ServerEvent>(),
        declare::<provider::Order>(),
        declare::<provider::Run>(),
        declare::<provider::Report>(),
        declare::<provider::Navigation>(),
        declare::<provider::Library>(),
        declare::<provider::Outcome>(),
        declare::<provider::ConsoleLine>(),
        declare::<call::Operation>(),
        declare::<call::Failure>(),
        declare::<call::FailureKind>(),
        declare::<call::Update>(),
        declare::<tool::Definition>(),
        declare::<tool::Source>(),
        declare::<tabmux_protocol::CallId>(),
        declare::<tabmux_protocol::Json>(),
    ];
    hold_to("wire.ts", &parts);
}

#[test]
fn the_control_script_matches_the_protocol() {
    use tabmux_protocol::{
        DocumentId,
        control::*,
        lesson::{Gesture, LessonState},
    };
    macro_rules! declare_all {
        ($($name:ty),*) => { [HEADER.into(), $(declare::<$name>()),*] };
    }
    let parts = declare_all![
        Envelope,
        Command,
        Node,
        Tree,
        Query,
        Found,
        Candidate,
        Fit,
        Point,
        Aim,
        Obstacle,
        Focus,
        Entry,
        Held,
        Choice,
        ScrollTo,
        Scrolled,
        Upload,
        Input,
        Arrival,
        Key,
        Watch,
        Pulse,
        Happening,
        Viewport,
        Refusal,
        DocumentId,
        Field,
        Content,
        Standing,
        Request,
        Part,
        TokenSource,
        Body,
        Response,
        Gesture,
        LessonState
    ];
    hold_to("control/wire.ts", &parts);
}

fn hold_to(file: &str, parts: &[String]) {
    let generated = parts.join("\n\n") + "\n";
    // Cargo runs a test in its package's folder.
    if env::var_os("UPDATE_WIRE").is_some() {
        fs::write(file, &generated).unwrap();
    }
    let committed = fs::read_to_string(file).unwrap();
    assert!(committed.lines().eq(generated.lines()), "{file} is out of date.\n{HEADER}");
}
