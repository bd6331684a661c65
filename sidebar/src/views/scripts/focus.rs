//! Keeps the keyboard's focus in the view when what had it is hidden, removed or drawn again.

use sycamore::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement};

use crate::{dom, task};

const SCREEN: &str = ".view-scripts > .screen:not([hidden])";

/// `track` reads all that redraws the view.
pub fn keep(track: impl Fn() + 'static) {
    // Its id, which may be empty, while the focus was last in the view.
    let holder = create_signal(None);
    dom::on_window("focusin", move |event: Event| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        holder.set(target.filter(|it| is_within(it, ".view-scripts")).map(|it| it.id()));
    });
    create_effect(move || {
        track();
        task::detach(async move { holder.get_clone().into_iter().for_each(restore) });
    });
}

fn restore(id: String) {
    let is_shown = |it: &Element| is_within(it, "main") && !is_within(it, "[hidden]");
    if document().active_element().as_ref().is_some_and(is_shown) {
        return;
    }
    let again = document().get_element_by_id(&id).filter(is_shown);
    if let Some(element) = again.or_else(|| document().query_selector(SCREEN).ok()?) {
        drop(element.unchecked_into::<HtmlElement>().focus());
    }
}

fn is_within(element: &Element, selector: &str) -> bool {
    element.closest(selector).is_ok_and(|found| found.is_some())
}
