//! The form that makes a tool of a recording.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use tabmux_control::recipe::lesson::{self, Slot, step_words};
use tabmux_protocol::{
    lesson::{Lesson, LessonRequest, Taught},
    panel::PanelRequest,
    recipe::RecipeFile,
};

use super::{add, attempt};
use crate::{
    dom, drafts, undo,
    widgets::{Icon, icon_button, keyed, text_button},
    worker,
};

const KEPT_AS: &str = "the new recipe";

/// The form. It is stored as a draft, so a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Naming {
    /// Which recording it is about.
    steps: Vec<Taught>,
    name: String,
    description: String,
    /// For each step, the name of its input or of what it returns.
    slots: Vec<String>,
    left_out: BTreeSet<usize>,
}

/// A part of the form, for a field to be bound to.
fn bound(
    naming: Signal<Naming>,
    part: impl Fn(&mut Naming) -> &mut String + 'static,
) -> Signal<String> {
    let value = create_signal(part(&mut naming.get_clone_untracked()).clone());
    create_effect(move || {
        let typed = value.get_clone();
        naming.update(|naming| *part(naming) = typed);
    });
    value
}

pub fn view(recorded: Lesson) -> View {
    let Lesson { site, steps, .. } = recorded.clone();
    if drafts::get::<Naming>(KEPT_AS).is_some_and(|earlier| earlier.steps != steps) {
        drafts::forget(KEPT_AS);
    }
    let blank = Naming { slots: lesson::suggested_names(&steps), steps, ..Naming::default() };
    let naming = drafts::signal(KEPT_AS, blank);
    let kept = move || {
        naming.with(|it| {
            (0..it.steps.len()).filter(|at| !it.left_out.contains(at)).collect::<Vec<_>>()
        })
    };
    let is_saving = create_signal(false);
    let save = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let Naming { steps, name, description, slots, .. } = naming.get_clone();
        let (steps, names): (Vec<_>, Vec<_>) =
            kept().into_iter().map(|at| (steps[at].clone(), slots[at].clone())).unzip();
        let name = name.split_whitespace().collect::<Vec<_>>().join("_");
        let (recipe, site) = (lesson::recipe(&name, &description, &steps, &names), site.clone());
        is_saving.set(true);
        attempt(async move {
            let saved = async { add(RecipeFile::of(site, vec![recipe?]).text(), None).await }.await;
            if is_saving.is_alive() {
                is_saving.set(false);
            }
            saved?;
            end().await
        });
    };
    let discard = move || {
        let (recorded, typed) = (recorded.clone(), naming.get_clone());
        undo::perform("Discarded the recording.", async move {
            end().await?;
            Ok(async move {
                drafts::keep(KEPT_AS, &typed);
                worker::request(PanelRequest::Lesson(LessonRequest::Reinstate(recorded))).await
            })
        });
    };
    let field = |text: &'static str, example: &'static str, value| {
        let control = input().required(true).placeholder(example).bind(bind::value, value);
        label().class("field").children((text, control))
    };
    let list = keyed(kept, move |index| row(naming, index));
    let toolbar = div().class("toolbar").children((
        h2().class("grow clip").children("New tool"),
        text_button("Discard", discard),
        button().class("primary").disabled(is_saving).children("Review and save"),
    ));
    let body = div().class("scroll pad stack").children((
        field("Name", "create_issue", bound(naming, |it| &mut it.name)),
        field("Description", "What it does, for an agent", bound(naming, |it| &mut it.description)),
        ol().class("steps taught").children(list),
    ));
    dom::focus(".view-recipes form input".into());
    form().class("screen").on(events::submit, save).children((toolbar, body)).into()
}

async fn end() -> Result<(), String> {
    worker::request(PanelRequest::Lesson(LessonRequest::Discard))
        .await
        .map(|()| drafts::forget(KEPT_AS))
}

fn row(naming: Signal<Naming>, index: usize) -> View {
    let taught = naming.with_untracked(|it| it.steps[index].clone());
    let name = bound(naming, move |it| &mut it.slots[index]);
    let words = step_words(&taught.step);
    let slot = lesson::slot(&taught).map(|slot| {
        let text = if slot == Slot::Returned {
            "Returned as".into()
        } else {
            format!("Input for {}", taught.label)
        };
        let hint = if slot == Slot::Optional { "None: always as recorded" } else { "" };
        let control =
            input().required(slot != Slot::Optional).placeholder(hint).bind(bind::value, name);
        View::from(label().class("field").children((small().children(text), control)))
    });
    let remove = icon_button(Icon::Trash, format!("Leave out: {words}"), move || {
        undo::offer_at_once("Left out a step.", move || {
            if naming.is_alive() {
                naming.update(|it| it.left_out.remove(&index));
            }
        });
        naming.update(|it| it.left_out.insert(index));
    });
    li().children((
        div().class("line").children((span().class("grow").children(words), remove)),
        slot,
    ))
    .into()
}
