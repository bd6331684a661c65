//! Recipes: their list, and in its place the recording or the editor.

mod editor;
mod list;
mod naming;
mod recording;
mod review;

use serde::de::DeserializeOwned;
use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::words::count;
use tabmux_protocol::{
    Origin,
    panel::PanelRequest,
    recipe::{RecipeRequest, RecipeSummary},
};

pub use self::{recording::record_button, review::facts};
use crate::{
    state::app,
    task,
    widgets::{Tone, notice, toast},
    worker,
};

#[derive(Clone, Copy)]
struct Screens {
    editing: Signal<Option<editor::Editing>>,
    /// Why the last thing that the user tried failed.
    failure: Signal<Option<String>>,
}

fn screens() -> Screens {
    thread_local! {
        static SCREENS: Screens =
            app().scope.run_in(|| Screens { editing: create_signal(editor::left()), failure: Signal::default() });
    }
    SCREENS.with(|screens| *screens)
}

pub fn view() -> View {
    let Screens { editing, failure } = screens();
    let has_lesson = create_selector(|| app().lesson.with(Option::is_some));
    // Each is only hidden, and so keeps what was typed in it.
    let screen = |shown: Box<dyn Fn() -> bool>, content: View| {
        div().class("screen").bool_attr("hidden", move || !shown()).children(content)
    };
    let is_editing = move || editing.with(Option::is_some);
    let editor = move || editing.get_clone().map(|it| untrack(|| editor::view(it)));
    let lesson = move || has_lesson.get().then(|| untrack(recording::view));
    let failure = move || failure.get_clone().map(|why| notice(Tone::Error, why));
    (
        div().class("notices").attr("aria-live", "polite").children(failure),
        screen(Box::new(move || !has_lesson.get() && !is_editing()), list::view()),
        screen(Box::new(move || !has_lesson.get() && is_editing()), editor.into()),
        screen(Box::new(move || has_lesson.get()), lesson.into()),
    )
        .into()
}

pub fn broken() -> usize {
    let sites = app().sites.get_clone();
    let recipes = sites.values().flat_map(|site| &site.recipes);
    recipes.filter(|recipe| recipe.broken.is_some()).count()
}

async fn ask<T: DeserializeOwned>(request: RecipeRequest) -> Result<T, String> {
    worker::request(PanelRequest::Recipe(request)).await
}

/// The worker checks the file, and puts it before the user.
async fn add(text: String, replaces: Option<(Origin, String)>) -> Result<(), String> {
    let added: Vec<RecipeSummary> = ask(RecipeRequest::Add { text, site: None, replaces }).await?;
    toast(format!("Saved {}", count(added.len(), "tool")));
    Ok(())
}

/// Runs something that the user asked for, and shows why it failed if it does.
fn attempt(work: impl Future<Output = Result<(), String>> + 'static) {
    task::detach(async move {
        screens().failure.set(None);
        screens().failure.set(work.await.err());
    });
}
