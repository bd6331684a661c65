//! The window that shows questions which no panel can.

use std::cell::RefCell;

use tabmux_browser::{Listener, runtime, windows};
use tabmux_hub::Event;
use tabmux_protocol::{WindowId, panel::ASK_PAGE};
use wasm_bindgen_futures::spawn_local;

use crate::inbox;

const SMALL: (u32, u32) = (420, 560);
const LARGE: (u32, u32) = (620, 720);

#[derive(Default)]
struct State {
    /// Rises with each order, so that a window which arrives late is known to be unwanted.
    orders: u32,
    /// The listener wakes the worker for every window, so it lasts only as long as ours.
    shown: Option<(WindowId, Listener)>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn open(large: bool) {
    close();
    let (order, (width, height)) =
        (STATE.with_borrow(|it| it.orders), if large { LARGE } else { SMALL });
    spawn_local(async move {
        let opened = windows::open_popup(&runtime::url(ASK_PAGE), width, height).await;
        match opened.and_then(|window| Ok((window, windows::watch_closing(note_closing)?))) {
            Ok(shown) => STATE.with_borrow_mut(|state| match state.orders == order {
                true => state.shown = Some(shown),
                false => windows::close(shown.0),
            }),
            Err(error) => log::error!("failed to open a window for a question: {error}"),
        }
    });
}

pub fn close() {
    STATE.with_borrow_mut(|state| {
        state.orders += 1;
        state.shown.take().into_iter().for_each(|(window, _)| windows::close(window));
    });
}

fn note_closing(window: WindowId) {
    if STATE.with_borrow_mut(|state| state.shown.take_if(|shown| shown.0 == window)).is_some() {
        inbox::post(Event::QuestionWindowClosed);
    }
}
