//! The switch that records a site's user events, shown among that site's options.

use sycamore::prelude::*;

pub fn toggle(_origin: String) -> View {
    View::default()
}
