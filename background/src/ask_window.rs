//! The small window that shows a question while no side panel is open.

use std::cell::Cell;

use tabmux_browser::{runtime, windows};
use tabmux_protocol::panel::ASK_PAGE;
use wasm_bindgen_futures::spawn_local;

use crate::{panels, report_error};

const WIDTH: u32 = 420;
const HEIGHT: u32 = 560;

thread_local! {
    static ASKING: Cell<bool> = const { Cell::new(false) };
    static OPENING: Cell<bool> = const { Cell::new(false) };
    static WINDOW: Cell<Option<i32>> = const { Cell::new(None) };
}

pub fn set_asking(asking: bool) {
    ASKING.set(asking);
    if asking {
        open_if_needed();
    } else if let Some(window) = WINDOW.take() {
        windows::close(window);
    }
}

pub fn open_if_needed() {
    if !ASKING.get() || panels::any_in_view() || OPENING.replace(true) {
        return;
    }
    spawn_local(async {
        // The user may have closed it over an earlier question.
        let is_open = match WINDOW.get() {
            Some(window) => windows::exists(window).await,
            None => false,
        };
        if !is_open {
            match windows::open_popup(&runtime::url(ASK_PAGE), WIDTH, HEIGHT).await {
                Ok(window) => WINDOW.set(Some(window)),
                Err(error) => report_error("to open a window for a question", error),
            }
        }
        OPENING.set(false);
        if !ASKING.get() {
            set_asking(false);
        }
    });
}
