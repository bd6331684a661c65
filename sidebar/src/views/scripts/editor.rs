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
use tabmux_userscript::{clean, fingerprint};
use web_sys::{KeyboardEvent, Url};

use super::{
    ask, attempt,
    code::Code,
    findings, review, review_of, screens,
    unsaved::{self, Unsaved},
};
use crate::{
    dom,
    state::app,
    task,
    widgets::{Icon, Tone, icon_button, notice, text_button, toast},
};

const TEMPLATE: &str = include_str!("template.user.js");
const TEMPLATE_SITE: &str = "https://example.com";
const OVERWRITE: &str = "This script was changed elsewhere after you opened it. Overwrite that?";

pub struct Editing {
    unsaved: Unsaved,
    line: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Editor {
    code: Code,
    /// Of its unsaved text in the store.
    key: Signal<String>,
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

/// `line` is where the cursor starts.
pub fn open_draft(draft: Draft, line: Option<usize>) {
    let key = window().crypto().expect("every window has it").random_uuid();
    let unsaved = Unsaved { key, name: String::new(), text: draft.source.clone(), draft };
    replace(Some(Editing { unsaved, line }));
}

pub fn resume(unsaved: Unsaved) {
    replace(Some(Editing { unsaved, line: None }));
}

fn replace(editing: Option<Editing>) {
    screens()
        .editor
        .get_untracked()
        .and_then(Editor::unsaved)
        .into_iter()
        .for_each(unsaved::discard);
    screens().editing.set(editing.map(Rc::new));
}

pub fn open_installed(id: ScriptId, line: Option<usize>) {
    attempt(async move {
        let source = ask(PanelScriptRequest::Source(id.clone())).await?;
        open_draft(Draft { source, replaces: Some(id), ..Draft::default() }, line);
        Ok(())
    });
}

pub fn view(editing: &Editing) -> View {
    let Unsaved { key, draft, text, .. } = editing.unsaved.clone();
    let (code, code_view) = Code::mount(text, false, editing.line);
    let (key, draft) = (create_signal(key), create_signal(draft));
    let editor = Editor { code, key, draft, failure: Signal::default() };
    screens().editor.set_silent(Some(editor));
    let installed = create_selector(move || editor.installed());
    let toolbar = div().class("toolbar").children((
        icon_button(Icon::Back, "Back to the scripts", || replace(None)),
        h2().class("grow clip").children(move || editor.name()),
        text_button("Save", move || editor.save()).class("primary"),
    ));
    let failure = move || editor.failure.get_clone().map(|why| notice(Tone::Error, why));
    let findings = move || {
        installed.get_clone().map(|ScriptView { listed, .. }| {
            findings::view(&listed.summary.warnings, &listed.errors, move |line| {
                code.show_line(line)
            })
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
    let screen = div().class("screen").on(events::change, move |_| editor.keep_unsaved());
    screen.on(events::keydown, on_key).children((toolbar, code_view, footer)).into()
}

impl Editor {
    /// The editor may have closed during the install.
    pub fn saved(self, id: ScriptId, source: String) {
        if self.draft.is_alive() {
            self.draft.set(Draft { source, replaces: Some(id), ..Draft::default() });
            self.keep_unsaved();
        }
    }

    fn unsaved(self) -> Option<Unsaved> {
        let text = self.is_changed().then(|| self.code.text())??;
        Some(Unsaved {
            key: self.key.get_clone(),
            name: self.name(),
            draft: self.draft.get_clone(),
            text,
        })
    }

    fn keep_unsaved(self) {
        self.unsaved()
            .map_or_else(|| unsaved::forget(&self.key.get_clone()), |it| unsaved::keep(&it));
    }

    fn name(self) -> String {
        self.installed().map_or("New script".into(), |script| script.listed.summary.name)
    }

    fn installed(self) -> Option<ScriptView> {
        let id = self.draft.with(|draft| draft.replaces.clone())?;
        let is_it = |script: &&ScriptView| script.listed.id == id;
        app().scripts.with(|view| view.scripts.iter().find(is_it).cloned())
    }

    fn save(self) {
        let Some(source) = self.code.text() else { return };
        let opened = self.draft.get_clone();
        let draft = Draft { source, edited: opened.edited || self.is_changed(), ..opened };
        task::spawn(async move { self.failure.set(self.submit(draft).await.err()) });
    }

    async fn submit(self, draft: Draft) -> Result<(), String> {
        let review = review_of(draft).await?;
        let opened = self.draft.with(|draft| fingerprint(&draft.source));
        // The text of a download was never the installed one.
        let is_installed = self.installed().is_some() && review.draft.url.is_none();
        let previous = review.previous.as_ref().filter(|_| is_installed);
        if previous.is_some_and(|it| it.fingerprint != opened) && !dom::confirm(OVERWRITE) {
            return Err("Not saved: the script was changed elsewhere after you opened it.".into());
        }
        if review.widens || self.installed().is_none() {
            review::queue(review, review::Source::Editor(self));
        } else {
            let source = review.draft.source.clone();
            self.saved(ask(PanelScriptRequest::Install(Box::new(review))).await?, source);
            toast("Saved");
        }
        Ok(())
    }

    fn is_changed(self) -> bool {
        let saved = || self.draft.with(|draft| clean(&draft.source));
        self.draft.is_alive() && self.code.text().is_some_and(|text| text != saved())
    }
}
