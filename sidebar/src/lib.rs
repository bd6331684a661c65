//! The side panel and popup: a client of the service worker, with one module a view.

mod active_tab;
mod dom;
mod drafts;
mod focus;
mod guard;
mod route;
mod shell;
mod state;
mod task;
mod undo;
mod views;
mod widgets;
mod worker;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub async fn start() {
    console_error_panic_hook::set_once();
    tabmux_browser::start_logging();
    drafts::load().await;
    sycamore::render(|| {
        state::create();
        guard::install();
        focus::keep();
        route::follow();
        active_tab::follow();
        worker::connect();
        dom::on_window("visibilitychange", |_: web_sys::Event| worker::report_visibility());
        shell::view()
    });
}
