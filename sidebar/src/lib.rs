//! The side panel and popup: a client of the service worker, with one module a view.

pub mod active_tab;
pub mod dom;
pub mod link;
pub mod route;
mod shell;
pub mod state;
pub mod task;
pub mod views;
pub mod widgets;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start() {
    console_error_panic_hook::set_once();
    sycamore::render(|| {
        state::create();
        route::follow();
        active_tab::follow();
        link::connect();
        shell::view()
    });
}
