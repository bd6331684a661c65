//! The Tools view: all that the tabs and local servers offer, and a way to run it.

mod details;
mod draft;
mod fields;
mod list;
mod runner;
mod saved;
mod this_tab;

use std::rc::Rc;

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{catalog, words::count};

pub use details::{hints, problem};
pub use draft::Draft;
pub use this_tab::{follow_access, page_error};

use crate::{
    route::Page,
    state::app,
    widgets::{Listing, split},
};

pub fn view() -> View {
    let offers = create_memo(|| {
        let (tools, sites) = (app().tools.get_clone(), app().sites.get_clone());
        Rc::new(catalog::offers(tools.values(), sites.values()))
    });
    let listing = Listing::default();
    let total = move || count(app().tools.with(|tools| tools.len()), "tool");
    let access = create_selector(|| app().tab_access.get_clone());
    (
        div().class("toolbar").children((
            listing.search_box("Search tools"),
            small().children(total),
            super::recipes::record_button(),
        )),
        this_tab::advice(access),
        super::control::this_tab(),
        split(Page::Tools, list::view(offers, listing, access), move |key| {
            details::view(offers, key)
        }),
    )
        .into()
}
