//! The Scripts view: the list, over it the editor, and over both the review.

pub mod code;
mod editor;
mod findings;
mod list;
mod review;
mod transfer;
mod unsaved;

use std::rc::Rc;

use serde::de::DeserializeOwned;
use sycamore::{prelude::*, web::tags::*};
use tabmux_protocol::{
    QuestionId,
    panel::PanelRequest,
    script::{Draft, LINK_ROUTE, PanelScriptRequest, Review, ScriptsView},
};

use self::{
    editor::{Editing, Editor},
    review::Pending,
};
use crate::{route::Page, state::app, task, widgets::Tone, worker};

#[derive(Clone, Copy)]
struct Screens {
    editing: Signal<Option<Rc<Editing>>>,
    /// The one that shows `editing`, or last did.
    editor: Signal<Option<Editor>>,
    /// The first is shown.
    reviews: Signal<Vec<Rc<Pending>>>,
    /// Why the last thing that the user tried from the list failed.
    failure: Signal<Option<String>>,
}

fn screens() -> Screens {
    thread_local! {
        static SCREENS: Screens = app().scope.run_in(|| Screens {
            editing: Signal::default(),
            editor: Signal::default(),
            reviews: Signal::default(),
            failure: Signal::default(),
        });
    }
    SCREENS.with(|screens| *screens)
}

/// The question that `tabmux script add` or `propose_script` has put.
pub fn review_for_command(question: QuestionId, review: Review) -> View {
    let pending = Rc::new(Pending { review, source: review::Source::Command(question) });
    div().class("view view-scripts").children(review::view(pending)).into()
}

/// The scripts that have errors.
pub fn count() -> (usize, Tone) {
    let failing = |view: &ScriptsView| {
        view.scripts.iter().filter(|script| !script.listed.errors.is_empty()).count()
    };
    (app().scripts.with(failing), Tone::Error)
}

pub fn view() -> View {
    let Screens { editing, reviews, .. } = screens();
    let rest = Page::Scripts.rest();
    create_effect(move || {
        let rest = rest.get_clone();
        untrack(|| follow_route(&rest));
    });
    let pending = create_selector_with(
        move || reviews.with(|reviews| reviews.first().cloned()),
        |old, new| old.as_ref().map(Rc::as_ptr) == new.as_ref().map(Rc::as_ptr),
    );
    let reviewing = move || pending.with(Option::is_some);
    let editor = move || editing.get_clone().map(|editing| untrack(|| editor::view(&editing)));
    let review = move || pending.get_clone().map(|pending| untrack(|| review::view(pending)));
    (
        screen(move || !reviewing() && editing.with(Option::is_none), list::view()),
        screen(move || !reviewing() && editing.with(Option::is_some), editor),
        screen(reviewing, review),
    )
        .into()
}

fn screen(shown: impl Fn() -> bool + 'static, content: impl Into<View>) -> View {
    let screen = div().class("screen").attr("tabindex", "-1");
    screen.bool_attr("hidden", move || !shown()).children(content).into()
}

/// The worker sends a tab here for a `.user.js` link.
fn follow_route(rest: &str) {
    let Some(url) = rest.strip_prefix(LINK_ROUTE) else { return };
    let request = PanelScriptRequest::Download(url.into());
    attempt(async { ask(request).await.map(|review| review::queue(review, review::Source::User)) });
}

async fn ask<T: DeserializeOwned>(request: PanelScriptRequest) -> Result<T, String> {
    worker::request(PanelRequest::Script(request)).await
}

async fn review_of(draft: Draft) -> Result<Review, String> {
    ask(PanelScriptRequest::Review(draft)).await
}

/// Runs something that the user asked for, and shows above the list why it failed if it does.
fn attempt(work: impl Future<Output = Result<(), String>> + 'static) {
    task::detach(async move {
        screens().failure.set(None);
        if let Err(why) = work.await {
            screens().failure.set(Some(why));
        }
    });
}
