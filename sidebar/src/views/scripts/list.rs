//! The installed scripts, and the ways to add one.

use gloo_timers::future::TimeoutFuture;
use sycamore::{
    prelude::*,
    web::{IndexedProps, events, tags::*},
};
use tabmux_browser::{Snapshot, user_scripts};
use tabmux_protocol::{
    ScriptId,
    script::{Listed, PanelScriptRequest, Review, ScriptView},
    stored,
};

use super::{ask, attempt, editor, findings, review, screens, transfer, unsaved};
use crate::{
    dom, drafts,
    route::Page,
    state::app,
    task, undo,
    widgets::{Icon, Tone, badge, checkbox, empty, icon_button, notice, text_button, toast},
};

/// No event says that the user has moved the browser's switch.
const SWITCH_POLL_MS: u32 = 1_000;

pub fn view() -> View {
    task::spawn(watch_switch(Page::Scripts.is_shown()));
    let scripts = create_selector(|| app().scripts.with(|view| view.scripts.clone()));
    let failure = || screens().failure.get_clone().map(|why| notice(Tone::Error, why));
    let notices = div().class("notices stack").attr("aria-live", "polite");
    let rows = Indexed(IndexedProps::builder().list(scripts).view(row).build());
    let nothing = move || {
        let next =
            "A userscript gives any site tools. Write one, or open a file or a .user.js link.";
        scripts.with(Vec::is_empty).then(|| empty("No scripts yet", next))
    };
    let with_secrets = create_signal(false);
    let export_option = move || {
        let hint = "They may hold tokens and passwords. Share such a file with nobody.";
        let (checked, set) = (move || with_secrets.get(), move |on| with_secrets.set(on));
        let option = checkbox("Export stored values too", hint, checked, set);
        (!scripts.with(Vec::is_empty)).then(|| View::from(div().class("pad").children(option)))
    };
    let content = (
        notices.children((blocked_notice, failure, unsaved::notices())),
        ul().class("scripts").children(rows),
    );
    (toolbar(*with_secrets), div().class("scroll").children((content, export_option, nothing)))
        .into()
}

pub fn blocked_notice() -> Option<View> {
    let fix = app().scripts.with(|view| view.blocked.clone())?;
    let text = p().children(format!("Userscripts may not run yet. {fix}"));
    let button = div().children(text_button("Show the switch", user_scripts::ask_to_allow));
    Some(notice(Tone::Warning, (text, button)))
}

async fn watch_switch(shown: ReadSignal<bool>) {
    loop {
        if shown.get_untracked() && !document().hidden() {
            drop(ask::<()>(PanelScriptRequest::Refresh).await);
        }
        TimeoutFuture::new(SWITCH_POLL_MS).await;
    }
}

fn toolbar(with_secrets: ReadSignal<bool>) -> View {
    let url = drafts::text("the script's URL");
    let on_submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        attempt(async move {
            let review = ask(PanelScriptRequest::Download(url.get_clone())).await?;
            review::queue(review, review::Source::User);
            url.set(String::new());
            Ok(())
        });
    };
    let field = input()
        .class("grow")
        .placeholder("Install from a URL")
        .attr("aria-label", "Install from a URL")
        .bind(sycamore::web::bind::value, url);
    let controls = (
        text_button("New", editor::open_template),
        form().class("line grow").on(events::submit, on_submit).children(field),
        icon_button(Icon::Upload, "Install or import a file", || attempt(transfer::import())),
        icon_button(Icon::Download, "Export all scripts", move || {
            attempt(transfer::export(with_secrets.get()))
        }),
    );
    div().class("toolbar").children(controls).into()
}

fn row(ScriptView { listed, updatable }: ScriptView) -> View {
    let Listed { id, enabled, summary, errors } = listed;
    let name = &summary.name;
    let action = |glyph, verb: &str, act: fn(ScriptId, String)| -> View {
        let (id, name) = (id.clone(), name.clone());
        icon_button(glyph, format!("{verb} {name}"), move || act(id.clone(), name.clone())).into()
    };
    let switch =
        input().r#type("checkbox").checked(enabled).attr("aria-label", format!("Run {name}"));
    let switch = switch.id(dom::id_for("run", &id)).on(events::change, {
        let id = id.clone();
        move |event: web_sys::Event| {
            attempt(ask(PanelScriptRequest::Switch {
                id: id.clone(),
                on: dom::is_checked(&event),
            }));
        }
    });
    let version = &summary.version;
    let heading = div().class("line").children((
        switch,
        h3().class("clip").children(name.clone()),
        (!version.is_empty()).then(|| badge(Tone::Plain, version.clone())),
        span().class("grow"),
        (!errors.is_empty()).then(|| action(Icon::Clear, "Clear the errors of", clear_errors)),
        updatable.then(|| action(Icon::Reload, "Update", update)),
        action(Icon::Edit, "Edit", |id, _| editor::open_installed(id, None)),
        action(Icon::Trash, "Delete", delete),
    ));
    let show_line = move |line| editor::open_installed(id.clone(), Some(line));
    let content = (
        heading,
        p().children(summary.description.clone()),
        code().class("muted clip").children(summary.matches.join("  ")),
        findings::view(&summary.warnings, &errors, show_line),
    );
    li().class(if enabled { "script" } else { "script off" }).children(content).into()
}

fn clear_errors(id: ScriptId, _name: String) {
    attempt(ask(PanelScriptRequest::ClearErrors(id)));
}

fn update(id: ScriptId, name: String) {
    attempt(async move {
        match ask::<Option<Review>>(PanelScriptRequest::CheckUpdate(id)).await? {
            Some(review) => review::queue(review, review::Source::User),
            None => toast(format!("{name} is up to date")),
        }
        Ok(())
    });
}

fn delete(id: ScriptId, name: String) {
    undo::perform(format!("Deleted {name} and its stored values."), async move {
        let record = Snapshot::of(stored::USERSCRIPTS.name, Some(&id)).await?;
        let values = Snapshot::of(&format!("{}{id}", stored::SCRIPT_VALUES.name), None).await?;
        ask::<()>(PanelScriptRequest::Remove(id.clone())).await?;
        Ok(async move {
            undo::restore([values, record]).await?;
            ask(PanelScriptRequest::Reinstate(id)).await
        })
    });
}
