//! The service worker.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub async fn start() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen]
pub fn on_event(_name: &str, _argument: JsValue) {}
