//! A script's warnings and errors, each with a way to its line.

use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::script::{ScriptError, Warning};

use crate::widgets::{Tone, notice, text_button};

pub fn view(
    warnings: &[Warning],
    errors: &[ScriptError],
    show_line: impl Fn(usize) + Clone + 'static,
) -> View {
    let line_button = |line: usize| -> View {
        let show_line = show_line.clone();
        text_button(format!("Line {line}"), move || show_line(line)).class("link").into()
    };
    let warnings = warnings.iter().map(|warning| {
        notice(Tone::Warning, (line_button(warning.line), " ", warning.message.clone()))
    });
    let errors = errors.iter().map(|error| {
        let place = error.line.map(|line| match &error.library {
            Some(library) => format!("Line {line} of {library}:").into(),
            None => line_button(line),
        });
        let origin = error.origin.as_ref().map(|origin| small().children(format!(" on {origin}")));
        notice(Tone::Error, (place, " ", error.message.clone(), origin.map(View::from)))
    });
    div().class("findings").children(errors.chain(warnings).collect::<Vec<_>>()).into()
}
