//! Lists of any length, of which only the rows that the user has scrolled to are drawn.

use std::hash::Hash;

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_inspector::search::Query;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, KeyboardEvent};

use super::text_button;
use crate::{dom, guard};

const PAGE_ROWS: usize = 40;
/// How near its end, in pixels, a list grows by itself.
const GROW_MARGIN: f64 = 300.0;

#[derive(Clone, Copy)]
pub struct Listing {
    typed: Signal<String>,
    limit: Signal<usize>,
}

impl Default for Listing {
    fn default() -> Self {
        Self { typed: Signal::default(), limit: create_signal(PAGE_ROWS) }
    }
}

impl Listing {
    pub fn query(self) -> Query {
        self.typed.with(|typed| Query::new(typed))
    }

    /// How many rows the user has scrolled to.
    pub fn limit(self) -> usize {
        self.limit.get()
    }

    pub fn search_box(self, name: &'static str) -> View {
        let on_input = move |event: Event| {
            batch(|| {
                self.typed.set(dom::value_of(&event));
                self.limit.set(PAGE_ROWS);
            });
        };
        let on_key = |event: KeyboardEvent| {
            if event.key() == "ArrowDown" {
                event.prevent_default();
                dom::focus(".view:not([hidden]) a.row".into());
            }
        };
        let field = input().r#type("search").class("grow").placeholder(name);
        let field = field.attr("aria-label", name).attr("spellcheck", "false");
        field.on(events::input, on_input).on(events::keydown, on_key).into()
    }

    /// `first` gives at most so many items; `nothing` stands in while there are none.
    pub fn rows<T: Clone + Eq + Hash + 'static>(
        self,
        first: impl Fn(usize) -> Vec<T> + 'static,
        row: impl Fn(T) -> View + 'static,
        nothing: impl Fn() -> View + 'static,
    ) -> HtmlDiv {
        let page = create_selector(move || {
            let limit = self.limit.get();
            let mut items = first(limit + 1);
            let has_more = items.len() > limit;
            items.truncate(limit);
            (items, has_more)
        });
        let has_more = create_selector(move || page.with(|page| page.1));
        let is_empty = create_selector(move || page.with(|page| page.0.is_empty()));
        let grow = move || self.limit.set_fn(|limit| limit + PAGE_ROWS);
        let on_scroll = move |event: Event| {
            if has_more.get() && is_near_end(&event) {
                grow();
            }
        };
        let more = text_button("Show more", grow).class(format!("link more {}", guard::REPEATS));
        div().class("scroll rows").on(events::scroll, on_scroll).on(events::keydown, step).children(
            (
                keyed(move || page.with(|page| page.0.clone()), row),
                more.bool_attr("hidden", move || !has_more.get()),
                move || is_empty.get().then(&nothing),
            ),
        )
    }
}

/// Draws only the items that are new, so the others keep their focus and their state.
pub fn keyed<T: Clone + Eq + Hash + 'static>(
    items: impl Fn() -> Vec<T> + 'static,
    row: impl Fn(T) -> View + 'static,
) -> View {
    let items = create_selector(items);
    view! { Keyed(list=items, view=row, key=T::clone) }
}

fn is_near_end(event: &Event) -> bool {
    event.target().map(JsCast::unchecked_into::<Element>).is_some_and(|list| {
        f64::from(list.scroll_height() - list.client_height() - list.scroll_top()) < GROW_MARGIN
    })
}

/// The arrow keys move from row to row.
fn step(event: KeyboardEvent) {
    let offset = match event.key().as_str() {
        "ArrowDown" => 1,
        "ArrowUp" => -1,
        _ => return,
    };
    let neighbour = || {
        let list: Element = event.current_target()?.unchecked_into();
        let (rows, focused) =
            (list.query_selector_all("a.row").ok()?, document().active_element()?);
        let index =
            (0..rows.length()).find(|index| focused.is_same_node(rows.get(*index).as_ref()))?;
        rows.get(index.checked_add_signed(offset)?)
    };
    if let Some(row) = neighbour() {
        event.prevent_default();
        drop(row.unchecked_into::<HtmlElement>().focus());
    }
}
