//! Edits one script. A save that asks for anything new goes through the review.

use std::rc::Rc;

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_protocol::{
    ScriptId,
    script::{Draft, PanelScriptRequest, ScriptView},
};
use web_sys::{KeyboardEvent, Url};

use super::{ask, attempt, code::Code, findings, review, review_of, screens};
use crate::{
    state::app,
    task,
    widgets::{Icon, Tone, icon_button, notice, text_button, toast},
};

const TEMPLATE: &str = include_str!("template.user.js");
const TEMPLATE_SITE: &str = "https://example.com";

pub struct Editing {
    draft: Draft,
    line: Option<usize>,
    failure: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Editor {
    code: Code,
    /// As it was last saved or opened.
    draft: Signal<Draft>,
    failure: Signal<Option<String>>,
}

/// A new script, for the site beside the panel.
pub fn open_template() {
    let url = app().active_tab.get_clone().and_then(|tab| Url::new(&tab.url?).ok());
    let site = url.map(|url| url.origin()).filter(|origin| origin.starts_with("http"));
    let site = site.as_deref().unwrap_or(TEMPLATE_SITE);
    let host = site.rsplit('/').next().unwrap_or_default();
    let source = TEMPLATE.replace("{site}", site).replace("{host}", host);
    open_draft(Draft { source, ..Draft::default() }, None);
}

pub fn open_draft(draft: Draft, failure: Option<String>) {
    replace(Some(Editing { draft, line: None, failure }));
}

/// Asks first, if that would lose what the user has typed.
fn replace(editing: Option<Editing>) {
    let is_changed = screens().editor.get_untracked().is_some_and(Editor::is_changed);
    if !is_changed || window().confirm_with_message("Discard your changes?") == Ok(true) {
        screens().editing.set(editing.map(Rc::new));
    }
}

pub fn open_installed(id: ScriptId, line: Option<usize>) {
    attempt(async move {
        let source = ask(PanelScriptRequest::Source(id.clone())).await?;
        let draft = Draft { source, replaces: Some(id), ..Draft::default() };
        replace(Some(Editing { draft, line, failure: None }));
        Ok(())
    });
}

pub fn view(editing: &Editing) -> View {
    let (code, code_view) = Code::mount(editing.draft.source.clone(), false, editing.line);
    let draft = create_signal(editing.draft.clone());
    let editor = Editor { code, draft, failure: create_signal(editing.failure.clone()) };
    screens().editor.set_silent(Some(editor));
    let installed = create_selector(move || editor.installed());
    let name = move || {
        installed.get_clone().map_or("New script".into(), |script| script.listed.summary.name)
    };
    let toolbar = div().class("toolbar").children((
        icon_button(Icon::Back, "Back to the scripts", || replace(None)),
        h2().class("grow clip").children(name),
        text_button("Save", move || editor.save()).class("primary"),
    ));
    let failure = move || editor.failure.get_clone().map(|why| notice(Tone::Error, why));
    let findings = move || {
        installed.get_clone().map(|ScriptView { listed, errors, .. }| {
            findings::view(&listed.summary.warnings, &errors, move |line| code.show_line(line))
        })
    };
    let on_key = move |event: KeyboardEvent| {
        if (event.ctrl_key() || event.meta_key()) && event.key() == "s" {
            event.prevent_default();
            editor.save();
        }
    };
    let footer =
        div().class("footer stack").attr("aria-live", "polite").children((failure, findings));
    div().class("screen").on(events::keydown, on_key).children((toolbar, code_view, footer)).into()
}

impl Editor {
    /// The editor may have closed during the install.
    pub fn saved(self, id: ScriptId, source: String) {
        if self.draft.is_alive() {
            self.draft.set(Draft { source, replaces: Some(id), ..Draft::default() });
        }
    }

    fn installed(self) -> Option<ScriptView> {
        let id = self.draft.with(|draft| draft.replaces.clone())?;
        let is_it = |script: &&ScriptView| script.listed.id == id;
        app().scripts.with(|view| view.scripts.iter().find(is_it).cloned())
    }

    fn save(self) {
        let Some(source) = self.code.text() else { return };
        let disabled = self.installed().is_some_and(|script| !script.listed.enabled);
        let draft = Draft { source, disabled, ..self.draft.get_clone() };
        task::spawn(async move { self.failure.set(self.submit(draft).await.err()) });
    }

    async fn submit(self, draft: Draft) -> Result<(), String> {
        let review = review_of(draft).await?;
        if review.widens || self.installed().is_none() {
            review::queue(review, review::Source::Editor(self));
        } else {
            let source = review.draft.source.clone();
            self.saved(ask(PanelScriptRequest::Install(review.draft)).await?, source);
            toast("Saved");
        }
        Ok(())
    }

    fn is_changed(self) -> bool {
        let saved = || self.draft.with(|draft| tabmux_userscript::clean(&draft.source));
        self.draft.is_alive() && self.code.text().is_some_and(|text| text != saved())
    }
}
