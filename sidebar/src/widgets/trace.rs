//! A call's stack and console lines.

use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::provider::ConsoleLine;

use super::{Tone, badge, long_text, part};

pub fn trace(stack: Option<&str>, console: &[ConsoleLine]) -> View {
    let stack = stack.map(|stack| part("Stack", long_text(stack)));
    (stack, lines("Console", console.iter().map(console_line).collect())).into()
}

/// Nothing, if there are none.
pub fn lines(heading: &'static str, lines: Vec<View>) -> Option<View> {
    (!lines.is_empty()).then(|| part(heading, div().class("lines mono").children(lines)))
}

fn console_line(line: &ConsoleLine) -> View {
    let tone = match line.level.as_str() {
        "error" => Tone::Error,
        "warn" => Tone::Warning,
        _ => Tone::Plain,
    };
    div().children((badge(tone, line.level.clone()), long_text(&line.text))).into()
}
