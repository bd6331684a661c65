//! One press does one thing. The second half of a double click, or a key that is held down, would
//! run a tool again, or land on whatever the first has brought up.

use web_sys::{Event, KeyboardEvent, MouseEvent};

use crate::dom;

/// The class of a button that is meant to be pressed in quick succession.
pub const REPEATS: &str = "repeats";

pub fn install() {
    dom::before_others("click", |event: MouseEvent| {
        let acts = dom::is_within(&event, "button, a, label, [type=checkbox]");
        if event.detail() > 1 && acts && !dom::is_within(&event, &format!(".{REPEATS}")) {
            swallow(&event);
        }
    });
    dom::before_others("keydown", |event: KeyboardEvent| {
        let is_writing = event.shift_key() || dom::is_within(&event, "[contenteditable], .json");
        let acts = match event.key().as_str() {
            "Enter" => !is_writing || event.ctrl_key() || event.meta_key(),
            "Escape" => true,
            _ => false,
        };
        if event.repeat() && acts {
            swallow(&event);
        }
    });
}

fn swallow(event: &Event) {
    event.prevent_default();
    event.stop_immediate_propagation();
}
