//! Shows what a script is and may do, and installs it only at the user's click.

use std::{collections::BTreeSet, rc::Rc};

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_protocol::{
    Origin, QuestionId,
    call::Caller,
    panel::{PanelRequest, SiteEdit},
    question::Decision,
    script::{PanelScriptRequest, Previous, Review, Summary},
    site::Rule,
};
use tabmux_userscript::fingerprint;

use super::{
    ask,
    code::Code,
    editor::{self, Editor},
    findings, list, screens,
};
use crate::{
    dom,
    state::app,
    task,
    widgets::{Tone, armed, notice, text_button, toast},
    worker,
};

pub enum Source {
    User,
    Editor(Editor),
    /// `tabmux script add`, or `propose_script`.
    Command(QuestionId),
}

pub struct Pending {
    pub review: Review,
    pub source: Source,
}

pub fn queue(review: Review, source: Source) {
    screens().reviews.update(|reviews| reviews.push(Rc::new(Pending { review, source })));
}

pub fn view(pending: Rc<Pending>) -> View {
    let Review { draft, summary, .. } = &pending.review;
    let (code, code_view) = Code::mount(draft.source.clone(), true, None);
    let (to_allow, sites) = sites_to_allow(&pending);
    let details = div().class("pad stack").children((
        h2().children(format!("{} {}", summary.name, summary.version)),
        p().children(summary.description.clone()),
        list::blocked_notice,
        cautions(&pending),
        facts(summary, draft.url.as_slice()),
        findings::view(&summary.warnings, &[], move |line| code.show_line(line)),
        sites,
    ));
    let body = div().class("scroll").children((details, code_view));
    section()
        .class("screen review")
        .attr("aria-label", "Review")
        .children((body, actions(pending, to_allow)))
        .into()
}

fn cautions(pending: &Pending) -> Vec<View> {
    let Review { draft, summary, previous, widens, proposer, .. } = &pending.review;
    let is_from_outside = matches!(pending.source, Source::Command(_));
    let command = is_from_outside.then(|| {
        let text = match proposer {
            None => "A command on this computer wants to install this script. If you did not run \
                     it, an agent may have."
                .into(),
            Some(Caller::Client(name)) => format!("An agent proposes this script: {name}."),
            Some(_) => "An agent proposes this script: the chat.".into(),
        };
        notice(Tone::Warning, text)
    });
    let replaces = previous.as_ref().map(|Previous { summary: old, .. }| {
        // Scripts made from a template are named alike, so this one may be meant as a second.
        let by_name_alone = draft.replaces.is_none() && draft.url.is_none();
        let tone = if *widens || by_name_alone { Tone::Warning } else { Tone::Info };
        let values = match draft.values.len() {
            0 => "keeps its values".to_owned(),
            count => format!("overwrites up to {count} of its values"),
        };
        let more = if *widens { "more" } else { "no more" };
        let advice = if by_name_alone { " To keep both, it needs another @name." } else { "" };
        let old = format!("{} {}", old.name, old.version);
        notice(tone, format!("It replaces {}, {values} and asks for {more}.{advice}", old.trim()))
    });
    let is_its_edit = matches!(pending.source, Source::Editor(_))
        && draft.replaces.is_some()
        && draft.url.is_none();
    let undoes = |it: &Previous| it.edited && it.fingerprint != fingerprint(&draft.source);
    let edits = (!is_its_edit && previous.as_ref().is_some_and(undoes)).then(|| {
        notice(Tone::Warning, "You have edited the installed script. Your changes will be lost.")
    });
    let off = (draft.disabled || previous.as_ref().is_some_and(|previous| !previous.enabled))
        .then(|| notice(Tone::Info, "It stays switched off."));
    let any_site = summary
        .any_site
        .then(|| notice(Tone::Warning, "It can read and change any site that you open, as you."));
    [command, replaces, edits, off, any_site].into_iter().flatten().collect()
}

fn facts(summary: &Summary, url: &[String]) -> View {
    let fact = |name: &'static str, items: &[String]| -> Option<View> {
        let lines = items.iter().map(|item| code().children(item.clone()).into());
        let lines: Vec<View> = lines.collect();
        (!items.is_empty()).then(|| (dt().children(name), dd().children(lines)).into())
    };
    let world = match summary.own_world {
        true => "Its own, out of the page's reach",
        false => "The page's",
    };
    let facts = (
        fact("From", url),
        fact("Runs on", &summary.matches),
        fact("Except", &summary.excludes),
        (dt().children("World"), dd().children(world)),
        fact("Grants", &summary.grants),
        fact("Connects to", &summary.connects),
        fact("Also runs", &summary.requires),
    );
    dl().class("facts").children(facts).into()
}

/// Offers the sites that have no rule yet. They start ticked only if the user chose both the script
/// and, by its patterns, the sites; or has given the script's author control of them.
fn sites_to_allow(pending: &Pending) -> (Signal<BTreeSet<Origin>>, Option<View>) {
    let known = app().sites.get_clone();
    let is_new = |origin: &&Origin| known.get(*origin).is_none_or(|site| site.rule.is_none());
    let offered: BTreeSet<_> = pending.review.origins.iter().filter(is_new).cloned().collect();
    let Review { summary, controlled, .. } = &pending.review;
    let is_ticked = |origin: &Origin| match pending.source {
        Source::Command(_) => controlled.contains(origin),
        _ => !summary.any_site,
    };
    let chosen =
        create_signal(BTreeSet::from_iter(offered.iter().filter(|it| is_ticked(it)).cloned()));
    let choice = |origin: Origin| -> View {
        let (name, ticked) = (origin.to_string(), is_ticked(&origin));
        let on_change = move |event: web_sys::Event| {
            chosen.update(|chosen| match dom::is_checked(&event) {
                true => chosen.insert(origin.clone()),
                false => chosen.remove(&origin),
            });
        };
        let control = input().r#type("checkbox").checked(ticked).on(events::change, on_change);
        label().class("check").children((control, name)).into()
    };
    let choices: Vec<_> = offered.into_iter().map(choice).collect();
    let heading = legend().children("Let agents use the tools of");
    (chosen, (!choices.is_empty()).then(|| fieldset().children((heading, choices)).into()))
}

fn actions(pending: Rc<Pending>, to_allow: Signal<BTreeSet<Origin>>) -> View {
    let (busy, failure, armed) = (create_signal(false), create_signal(None), armed());
    let action = |text: &'static str, decision| {
        let pending = pending.clone();
        let on_click = move || {
            let (pending, origins) = (pending.clone(), to_allow.get_clone());
            busy.set(true);
            task::detach(async move {
                match pending.decide(decision, origins).await {
                    Err(why) if decision != Decision::No && failure.is_alive() => {
                        failure.set(Some(why));
                        busy.set(false);
                    }
                    // It goes with its question.
                    _ if matches!(pending.source, Source::Command(_)) => {}
                    _ => dismiss(),
                }
            });
        };
        text_button(text, on_click).disabled(move || busy.get() || !armed.get())
    };
    let trust = pending.review.watching.then(|| -> View {
        let hint = "Until the script asks for more, whoever can write its file can change it.";
        let text = "Install and trust later saves";
        (action(text, Decision::Always), small().children(hint)).into()
    });
    let edit = matches!(pending.source, Source::User).then(|| -> View {
        let draft = pending.review.draft.clone();
        let on_click = move || {
            let draft = draft.clone();
            task::detach(async move {
                dismiss();
                editor::open_draft(draft, None);
            });
        };
        text_button("Edit", on_click).disabled(busy).into()
    });
    let buttons = (
        action("Install", Decision::Yes).class("primary"),
        action("Cancel", Decision::No),
        edit,
        trust,
    );
    let failure = move || failure.get_clone().map(|why| notice(Tone::Error, why));
    div().class("footer stack").children((failure, div().class("cluster").children(buttons))).into()
}

fn dismiss() {
    screens().reviews.update(|reviews| drop(reviews.remove(0)));
}

impl Pending {
    async fn decide(&self, decision: Decision, origins: BTreeSet<Origin>) -> Result<(), String> {
        let Review { draft, summary, .. } = &self.review;
        if let Source::Command(question) = self.source {
            // First, since the decision closes this window.
            if decision != Decision::No {
                allow(origins).await?;
            }
            return worker::request(PanelRequest::Decide { question, decision }).await;
        }
        if decision != Decision::No {
            let id = ask(PanelScriptRequest::Install(Box::new(self.review.clone()))).await?;
            if let Source::Editor(editor) = self.source {
                editor.saved(id, draft.source.clone());
            }
            allow(origins).await?;
            toast(format!("Installed {}", summary.name));
        }
        Ok(())
    }
}

async fn allow(origins: BTreeSet<Origin>) -> Result<(), String> {
    for origin in origins {
        let edit = SiteEdit::Rule(Rule::Allow);
        worker::request::<()>(PanelRequest::EditSite { origin, edit }).await?;
    }
    Ok(())
}
