//! The Chat view.

use sycamore::prelude::*;

use crate::widgets::empty;

pub fn view() -> View {
    empty("Chat", "Nothing here yet.")
}
