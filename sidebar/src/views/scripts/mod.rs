//! The Scripts view.

use sycamore::prelude::*;

use crate::widgets::empty;

pub fn view() -> View {
    empty("Scripts", "Nothing here yet.")
}
