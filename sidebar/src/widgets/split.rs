//! A list, and beside or below it the details of the row that the address names.

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use web_sys::KeyboardEvent;

use super::{Icon, icon_button, text_button};
use crate::{dom, route::Page, state::app};

pub fn split(
    page: Page,
    list: impl Into<View>,
    details: impl Fn(String) -> View + 'static,
) -> View {
    let selected = page.rest();
    let details = move || {
        let key = selected.get_clone();
        (!key.is_empty()).then(|| {
            // The list has just shrunk.
            dom::keep_in_sight(current_row(page));
            dom::focus(format!(".view-{} .detail > .scroll", page.slug()));
            untrack(|| details(key))
        })
    };
    div().class("split").children((list.into(), details)).into()
}

pub fn row_link(page: Page, key: String, content: impl Into<View>) -> HtmlA {
    let link = a().class("row").href(page.href(&key));
    let is_current = move || app().route.with(|route| route.page == page && route.rest == key);
    link.attr("aria-current", move || is_current().then_some("true")).children(content)
}

pub fn detail(page: Page, heading: impl Into<View>, body: impl Into<View>) -> View {
    let close = move || {
        dom::focus(current_row(page));
        page.open("");
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close();
        }
    };
    let bar = (h2().class("grow clip").children(heading), icon_button(Icon::Close, "Close", close));
    section()
        .class("detail")
        .attr("aria-label", "Details")
        .on(events::keydown, on_key)
        .children((
            div().class("toolbar").children(bar),
            div().class("scroll").attr("tabindex", "0").children(body),
        ))
        .into()
}

pub fn part(heading: impl Into<View>, content: impl Into<View>) -> View {
    div().class("part stack").children((h3().children(heading), content.into())).into()
}

/// A site's words, of which only the first lines show until the user asks.
pub fn prose(text: String) -> View {
    const SHORT_CHARS: usize = 240;
    const SHORT_LINES: usize = 4;
    let is_long = text.chars().count() > SHORT_CHARS || text.lines().count() > SHORT_LINES;
    let is_whole = create_signal(!is_long);
    let toggle = is_long.then(|| {
        let caption = move || String::from(if is_whole.get() { "Less" } else { "More" });
        let toggle = text_button(caption, move || is_whole.set(!is_whole.get())).class("link");
        View::from(toggle.attr("aria-expanded", move || is_whole.get().to_string()))
    });
    let class = move || if is_whole.get() { "prose" } else { "prose clamped" };
    div().class("described").children((p().class(class).children(text), toggle)).into()
}

/// A part that is drawn only once the user opens it.
pub fn folded(heading: &'static str, content: impl Fn() -> View + 'static) -> View {
    let toggled = create_signal(false);
    let opened = create_selector(move || toggled.get());
    details()
        .class("folded")
        .on(events::toggle, move |_| toggled.set(true))
        .children((
            summary().children(heading),
            div().class("stack").children(move || opened.get().then(&content)),
        ))
        .into()
}

fn current_row(page: Page) -> String {
    format!(".view-{} a.row[aria-current]", page.slug())
}
