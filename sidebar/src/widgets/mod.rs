//! Parts that several views share. Whatever they are given is shown as text, never as markup.

mod controls;
mod diff;
mod icon;
mod json_tree;
mod listing;
mod notices;
mod result;
mod split;
mod trace;

pub use controls::{armed, checkbox, command, dropdown, icon_button, segments, text_button};
pub use diff::diff;
pub use icon::{Icon, icon};
pub use json_tree::{json_tree, long_text};
pub use listing::{Listing, keyed};
pub use notices::{Tone, badge, empty, notice, toast};
pub use result::result;
pub use split::{detail, folded, part, prose, row_link, split};
pub use trace::{lines, trace};
