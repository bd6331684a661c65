//! The frame around the views.

use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::site::Theme;

use crate::{
    route::Page,
    state::app,
    views,
    widgets::{Icon, empty, icon},
};

pub fn view() -> View {
    create_effect(apply_theme);
    let toast = move || app().toast.get_clone().unwrap_or_default();
    (
        nav().attr("aria-label", "Views").children(Vec::from(Page::LISTED.map(nav_link))),
        main().children(Vec::from(Page::LISTED.map(page))),
        div().class("toast").attr("role", "status").children(toast),
    )
        .into()
}

fn apply_theme() {
    let theme = match app().settings.with(|settings| settings.theme) {
        Theme::System => "system",
        Theme::Light => "light",
        Theme::Dark => "dark",
    };
    if let Some(root) = document().document_element() {
        drop(root.set_attribute("data-theme", theme));
    }
}

fn nav_link(page: Page) -> View {
    let shown = page.is_shown();
    a().href(page.href(""))
        .attr("aria-current", move || shown.get().then_some("page"))
        .children((icon(Icon::Play), span().children(page.title())))
        .into()
}

/// A view is built when first shown and then only hidden, so it keeps its state and its work.
fn page(page: Page) -> View {
    let shown = page.is_shown();
    let mut ever_shown = false;
    let wanted = create_selector(move || {
        ever_shown |= shown.get();
        ever_shown
    });
    let content = move || match page {
        Page::Chat => views::chat::view(),
        Page::Scripts => views::scripts::view(),
        _ => empty(page.title(), "Nothing here yet."),
    };
    section()
        .class(format!("view view-{}", page.slug()))
        .attr("aria-label", page.title())
        .bool_attr("hidden", move || !shown.get())
        .children(move || wanted.get().then(|| untrack(content)))
        .into()
}
