//! The Settings view.

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_browser::{typed_site, ui};
use tabmux_inspector::{import, words::count};
use tabmux_protocol::{
    VERSION,
    panel::PanelRequest,
    site::{Settings, Theme},
};
use web_sys::Event;

use crate::{
    dom,
    state::app,
    task, undo,
    widgets::{Icon, Tone, checkbox, icon, notice, part, segments, text_button, toast},
    worker,
};

const THEMES: [(&str, Theme); 3] =
    [("System", Theme::System), ("Light", Theme::Light), ("Dark", Theme::Dark)];

pub fn view() -> View {
    let theme = segments(
        "Theme".into(),
        &THEMES,
        || Some(app().settings.with(|settings| settings.theme)),
        |theme| change(|settings| settings.theme = theme),
    );
    let mirror = checkbox(
        "Mirror calls to the page's console",
        "Each call and its result also show in that tab's DevTools.",
        || app().settings.with(|settings| settings.mirror_to_console),
        |on| change(|settings| settings.mirror_to_console = on),
    );
    let parts = (
        part(
            "Appearance",
            div().class("line").children((span().class("grow").children("Theme"), theme)),
        ),
        part("Calls", (timeout(), mirror, network())),
        part("This browser", browser_label()),
        part("Backup", backup()),
        p().class("pad").children(small().children(format!("Tabmux {VERSION}"))),
    );
    div().class("scroll").children(parts).into()
}

fn change(edit: impl FnOnce(&mut Settings)) {
    let request = PanelRequest::SetSettings(app().begin_edit(edit));
    task::detach(async move {
        let answer = worker::request::<()>(request).await;
        app().end_edit();
        answer.unwrap_or_else(toast);
    });
}

fn timeout() -> View {
    let seconds = create_selector(|| app().settings.with(|settings| settings.call_timeout_seconds));
    let on_change = move |event: Event| {
        // The worker refuses 0, and its message names the range.
        let typed = dom::value_of(&event).parse().unwrap_or(0);
        change(|settings| settings.call_timeout_seconds = typed);
    };
    let field = input().r#type("number").class("short").attr("min", "1");
    let field = field.prop("value", move || seconds.get()).on(events::change, on_change);
    label()
        .class("line")
        .children((span().class("grow").children("Time limit for a call, in seconds"), field))
        .into()
}

fn network() -> View {
    let (allowed, is_new) = (create_signal(false), create_signal(false));
    task::spawn(async move { allowed.set(ui::can_watch_network().await) });
    let on_change = move |wanted| {
        task::spawn(async move {
            ui::allow_watching_network(wanted).await.unwrap_or_else(toast);
            allowed.set(ui::can_watch_network().await);
            is_new.set(allowed.get());
        });
    };
    let hint = "The log shows what a tab requested while its tool ran. Needs the optional webRequest permission.";
    // Chrome decides whether to report requests as it starts. Reloading the extension is not enough.
    let restart = move || {
        let advice = "Chrome may report requests only after you restart it.";
        is_new.get().then(|| View::from(small().attr("role", "status").children(advice)))
    };
    (checkbox("Log network requests", hint, move || allowed.get(), on_change), restart).into()
}

fn browser_label() -> View {
    let name = create_selector(|| app().settings.with(|settings| settings.browser_label.clone()));
    let on_change =
        |event: Event| change(|settings| settings.browser_label = dom::value_of(&event));
    let field = input()
        .placeholder("Such as Work or Home")
        .prop("value", move || name.get_clone())
        .on(events::change, on_change);
    let hint = small().children("Agents tell your browsers and profiles apart by it.");
    label().class("field").children(("Name", field, hint)).into()
}

fn backup() -> View {
    let report = create_signal(None::<Result<String, String>>);
    let export = text_button((icon(Icon::Download), "Export"), move || {
        task::spawn(async move {
            match worker::request::<serde_json::Value>(PanelRequest::Export).await {
                Ok(backup) => dom::download("tabmux-settings.json", &format!("{backup:#}\n")),
                Err(message) => report.set(Some(Err(message))),
            }
        });
    });
    let import = text_button((icon(Icon::Upload), "Import…"), move || {
        task::spawn(async move {
            if let Some(file) = dom::pick_file(".json,application/json").await {
                report.set(Some(import(file).await));
            }
        });
    });
    let report = move || match report.get_clone()? {
        Ok(message) => Some(notice(Tone::Good, message)),
        Err(message) => Some(notice(Tone::Error, message)),
    };
    let about = "These settings and each site's rules and pin, as one file. An import replaces the settings and the sites that it names, but gives no site control.";
    (
        small().children(about),
        div().class("cluster").children((export, import)),
        div().attr("role", "status").children(report),
    )
        .into()
}

async fn import(file: dom::PickedFile) -> Result<String, String> {
    let read = import::settings(&file.text, &app().settings.get_clone(), typed_site);
    let backup = read.map_err(|why| {
        format!("{} is not a Tabmux settings file: {why}. Nothing was changed.", file.name)
    })?;
    let sites = count(backup.sites.len(), "site");
    let origins = backup.sites.iter().map(|site| site.origin.clone()).collect();
    let (rules, settings) = (super::sites::way_back(origins).await?, app().settings.get_clone());
    worker::request::<()>(PanelRequest::Import(backup)).await?;
    undo::offer(format!("{} has replaced what was here.", file.name), async move {
        worker::request::<()>(PanelRequest::SetSettings(settings)).await?;
        rules.await
    });
    Ok(format!("Imported the settings and {sites}."))
}
