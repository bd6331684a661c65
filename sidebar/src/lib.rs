//! The side panel and popup: a client of the service worker, with one module a view.

mod active_tab;
mod dom;
mod link;
mod route;
mod shell;
mod state;
mod task;
mod views;
mod widgets;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start() {
    console_error_panic_hook::set_once();
    sycamore::render(|| {
        state::create();
        route::follow();
        active_tab::follow();
        link::connect();
        dom::on_window("visibilitychange", |_: web_sys::Event| link::report_visibility());
        shell::view()
    });
}
