//! The frame around the views.

use sycamore::{prelude::*, web::tags::*};
use tabmux_browser::ui;
use tabmux_protocol::site::Theme;
use web_sys::KeyboardEvent;

use crate::{
    dom,
    route::Page,
    state::app,
    undo,
    views::{
        ask, calls, chat, control, damage, problems, recipes, scripts, servers, settings, sites,
        tools,
    },
    widgets::{Icon, Tone, icon, segments},
};

/// A number on a view's link, of things that want the user's attention.
type Count = fn() -> (usize, Tone);

struct Entry {
    page: Page,
    icon: Icon,
    view: fn() -> View,
    count: Option<Count>,
}

const ENTRIES: [Entry; 8] = [
    Entry { page: Page::Tools, icon: Icon::Tool, view: tools::view, count: None },
    Entry { page: Page::Calls, icon: Icon::Exchange, view: calls::view, count: None },
    Entry {
        page: Page::Problems,
        icon: Icon::Warning,
        view: problems::view,
        count: Some(problems::count),
    },
    Entry { page: Page::Sites, icon: Icon::Globe, view: sites::view, count: Some(sites::count) },
    Entry {
        page: Page::Servers,
        icon: Icon::Server,
        view: servers::view,
        count: Some(servers::count),
    },
    Entry {
        page: Page::Scripts,
        icon: Icon::Code,
        view: scripts::view,
        count: Some(|| (scripts::count().0 + recipes::broken(), Tone::Error)),
    },
    Entry { page: Page::Chat, icon: Icon::Chat, view: chat::view, count: Some(chat::count) },
    Entry { page: Page::Settings, icon: Icon::Sliders, view: settings::view, count: None },
];

pub fn view() -> View {
    create_effect(apply_theme);
    set_on_root("data-popup", &ui::is_popup().to_string());
    let toast = move || app().toast.get_clone().unwrap_or_default();
    let toast = div().class("toast").attr("role", "status").children(toast);
    let heading = h1().class("visually-hidden").children("Tabmux");
    if app().route.with(|route| route.page == Page::Ask) {
        return (main().children((heading, ask::window())), toast).into();
    }
    dom::on_window("keydown", focus_search);
    tools::follow_access();
    let views =
        ENTRIES.iter().map(|it| (it.page, it.view)).chain([(Page::Recipes, recipes::view as _)]);
    let views: Vec<_> = views.map(|(own, view)| page(own, view)).collect();
    (
        nav()
            .attr("aria-label", "Views")
            .children(ENTRIES.iter().map(nav_link).collect::<Vec<_>>()),
        main().children((
            heading,
            control::banner(),
            ask::banner(),
            damage::banner(),
            kinds_of_script(),
            views,
        )),
        undo::bar(),
        toast,
    )
        .into()
}

fn set_on_root(attribute: &str, value: &str) {
    if let Some(root) = document().document_element() {
        drop(root.set_attribute(attribute, value));
    }
}

fn apply_theme() {
    let theme = match app().settings.with(|settings| settings.theme) {
        Theme::System => "system",
        Theme::Light => "light",
        Theme::Dark => "dark",
    };
    set_on_root("data-theme", theme);
}

fn focus_search(event: KeyboardEvent) {
    if event.key() == "/" && !dom::is_typing(&event) {
        event.prevent_default();
        dom::focus(".view:not([hidden]) [type=search]".into());
    }
}

/// Leads back to where the user left a view, and from within it to its start.
fn nav_link(entry: &Entry) -> View {
    let (page, shown, rest) = (entry.page, entry.page.is_shown(), entry.page.rest());
    let recipes = Page::Recipes.is_shown();
    let count = entry.count.map(|count| {
        let count = create_selector(count);
        View::from(move || {
            let (number, tone) = count.get();
            let text = if number > 99 { "99+".into() } else { number.to_string() };
            (number > 0).then(|| View::from(span().class(tone.class("count")).children(text)))
        })
    });
    a().href(move || if shown.get() { page.href("") } else { page.href(&rest.get_clone()) })
        .attr("aria-current", move || {
            (shown.get() || (page == Page::Scripts && recipes.get())).then_some("page")
        })
        .children((icon(entry.icon), span().children(page.title()), count))
        .into()
}

fn kinds_of_script() -> View {
    let kinds = [("Userscripts", Page::Scripts), ("Recipes", Page::Recipes)];
    let shown = || Some(app().route.with(|route| route.page));
    let is_wanted = create_selector(move || kinds.iter().any(|(_, page)| Some(*page) == shown()));
    let switch = move || segments("Kind".into(), &kinds, shown, |page| page.open(""));
    View::from(move || {
        is_wanted.get().then(|| View::from(div().class("toolbar").children(untrack(switch))))
    })
}

/// A view is built when first shown and then only hidden, so it keeps its state and its work.
fn page(page: Page, view: fn() -> View) -> View {
    let shown = page.is_shown();
    let mut ever_shown = false;
    let wanted = create_selector(move || {
        ever_shown |= shown.get();
        ever_shown
    });
    section()
        .class(format!("view view-{}", page.slug()))
        .attr("aria-label", page.title())
        .bool_attr("hidden", move || !shown.get())
        .children(move || wanted.get().then(|| untrack(view)))
        .into()
}
