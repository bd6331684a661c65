//! Parts that several views share. Whatever they are given is shown as text, never as markup.

mod controls;
mod icon;
mod json_tree;
mod notices;
mod result;

pub use controls::{checkbox, command, icon_button, text_button};
pub use icon::{Icon, icon};
pub use json_tree::{json_tree, long_text};
pub use notices::{Tone, badge, empty, notice, toast};
pub use result::result;
