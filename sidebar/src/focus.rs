//! Keeps the keyboard's place when what had the focus is removed, hidden or disabled.

use std::{cell::RefCell, iter::successors, rc::Rc};

use sycamore::web::document;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlElement, MutationObserver, MutationObserverInit};

use crate::dom;

const SHOWN: &str = ".view:not([hidden])";

pub fn keep() {
    // What had the focus and all that was around it, innermost first.
    let trail = Rc::<RefCell<Vec<Element>>>::default();
    let focused = trail.clone();
    dom::before_others("focusin", move |event: Event| {
        focused.replace(successors(dom::target(&event), |it| it.parent_element()).collect());
    });
    let on_change = move || {
        let lost = trail.borrow().first().is_some_and(|last| !is_usable(last));
        if lost && let Some(heir) = heir(&trail.take()) {
            give(&heir);
        }
    };
    let on_change = Closure::<dyn Fn()>::new(on_change).into_js_value();
    let changes = MutationObserverInit::new();
    changes.set_subtree(true);
    changes.set_child_list(true);
    changes.set_attribute_filter(&js_sys::Array::of2(&"hidden".into(), &"disabled".into()));
    if let Ok(observer) = MutationObserver::new(on_change.unchecked_ref()) {
        drop(observer.observe_with_options(&document(), &changes));
    }
}

fn is_usable(element: &Element) -> bool {
    element.is_connected() && element.closest("[hidden], :disabled").is_ok_and(|it| it.is_none())
}

/// The same control drawn again, or else the place where it was. Never its neighbour, which the
/// next Enter would press.
fn heir(trail: &[Element]) -> Option<Element> {
    let (last, around) = trail.split_first()?;
    let place = around.iter().find(|it| is_usable(it))?;
    let label = last.get_attribute("aria-label");
    let labelled = place.query_selector_all("[aria-label]").ok()?;
    let labelled =
        (0..labelled.length()).filter_map(|at| labelled.get(at)?.dyn_into::<Element>().ok());
    let is_twin =
        |it: &Element| it.tag_name() == last.tag_name() && it.get_attribute("aria-label") == label;
    let mut twins =
        document().get_element_by_id(&last.id()).into_iter().chain(labelled.filter(is_twin));
    // Rows may share a label, and the one that moves up is not the one that went.
    let is_redrawn = |it: &Element| {
        is_usable(it) && (!it.id().is_empty() || !last.matches("button").unwrap_or(true))
    };
    twins.find(is_redrawn).or_else(|| match place.closest(".view, .question").ok()? {
        Some(_) => Some(place.clone()),
        None => document().query_selector(SHOWN).ok()?,
    })
}

fn give(element: &Element) {
    let element: &HtmlElement = element.unchecked_ref();
    if element.tab_index() < 0 {
        element.set_tab_index(-1);
    }
    let quietly = web_sys::FocusOptions::new();
    quietly.set_prevent_scroll(true);
    drop(element.focus_with_options(&quietly));
}
