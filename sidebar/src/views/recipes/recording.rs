//! Record: the steps as they come, and then the form that makes a tool of them.

use sycamore::{
    prelude::*,
    web::{IndexedProps, bind, events, tags::*},
};
use tabmux_control::recipe::lesson::{self, Slot, step_words};
use tabmux_inspector::words::site_label;
use tabmux_protocol::{
    lesson::{Lesson, LessonRequest, LessonState, Taught},
    panel::PanelRequest,
    recipe::RecipeFile,
};

use super::{add, attempt};
use crate::{
    dom,
    route::Page,
    state::app,
    views::{ask::step_list, control::page_in_front},
    widgets::{Icon, armed, icon_button, text_button},
    worker,
};

const WATCHING: &str = "Do the task in its tab. Passwords, cards and codes are not recorded.";
const MARKING: &str =
    "Click what the tool should return. Hold Shift for one text of a table or list.";

fn send(request: LessonRequest) {
    attempt(worker::request(PanelRequest::Lesson(request)));
}

pub fn record_button() -> HtmlButton {
    let tab = || page_in_front().filter(|(_, site)| site.is_web()).map(|(tab, _)| tab);
    let record = move || {
        Page::Recipes.open("");
        tab()
            .filter(|_| app().lesson.with(Option::is_none))
            .map(LessonRequest::Start)
            .into_iter()
            .for_each(send);
    };
    text_button("Record", record).disabled(move || tab().is_none())
}

fn state() -> Option<LessonState> {
    app().lesson.with(|lesson| Some(lesson.as_ref()?.state))
}

pub fn view() -> View {
    let is_over = create_selector(|| state() == Some(LessonState::Over));
    View::from(move || {
        let draw = if is_over.get() { naming } else { under_way };
        untrack(|| app().lesson.get_clone().map(draw))
    })
}

fn under_way(Lesson { site, .. }: Lesson) -> View {
    let is_marking = create_selector(|| state() == Some(LessonState::Marking));
    let mark = move || {
        send(LessonRequest::Turn(if is_marking.get() {
            LessonState::Watching
        } else {
            LessonState::Marking
        }))
    };
    let toolbar = div().class("toolbar").children((
        h2().class("grow clip").children(format!("Recording {}", site_label(&site))),
        text_button("Mark what to return", mark)
            .attr("aria-pressed", move || is_marking.get().to_string()),
        text_button("Stop", || send(LessonRequest::Turn(LessonState::Over))).class("danger"),
    ));
    dom::focus(".view-recipes [aria-pressed]".into());
    let steps = || {
        let taught = app().lesson.get_clone().into_iter().flat_map(|lesson| lesson.steps);
        step_list(taught.map(|it| step_words(&it.step)).collect())
    };
    let hint = p()
        .class("muted")
        .attr("role", "status")
        .children(move || if is_marking.get() { MARKING } else { WATCHING });
    (toolbar, div().class("scroll pad stack").attr("tabindex", "0").children((hint, steps))).into()
}

#[derive(Clone, PartialEq)]
struct Row {
    /// Among the steps as they were recorded.
    index: usize,
    taught: Taught,
    /// Of its input, or of what it returns.
    name: Signal<String>,
}

fn naming(Lesson { site, steps, .. }: Lesson) -> View {
    let names = lesson::suggested_names(&steps).into_iter().map(create_signal);
    let rows: Vec<_> = steps
        .into_iter()
        .zip(names)
        .enumerate()
        .map(|(index, (taught, name))| Row { index, taught, name })
        .collect();
    let rows = create_signal(rows);
    let [name, description] = [(); 2].map(|()| create_signal(String::new()));
    let (is_saving, armed) = (create_signal(false), armed());
    let save = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let (steps, names): (Vec<_>, Vec<_>) =
            rows.get_clone().into_iter().map(|it| (it.taught, it.name.get_clone())).unzip();
        let name = name.with(|name| name.split_whitespace().collect::<Vec<_>>().join("_"));
        let (recipe, site) =
            (lesson::recipe(&name, &description.get_clone(), &steps, &names), site.clone());
        is_saving.set(true);
        attempt(async move {
            let saved = async { add(RecipeFile::of(site, vec![recipe?]).text(), None).await }.await;
            if is_saving.is_alive() {
                is_saving.set(false);
            }
            saved?;
            worker::request(PanelRequest::Lesson(LessonRequest::Discard)).await
        });
    };
    let discard = || {
        if dom::confirm("Discard this recording?") {
            send(LessonRequest::Discard);
        }
    };
    let field = |text: &'static str, example: &'static str, value| {
        let control = input().required(true).placeholder(example).bind(bind::value, value);
        label().class("field").children((text, control))
    };
    let list = Indexed(IndexedProps::builder().list(rows).view(move |it| row(it, rows)).build());
    let toolbar = div().class("toolbar").children((
        h2().class("grow clip").children("New tool"),
        text_button("Discard", discard),
        button()
            .class("primary")
            .disabled(move || is_saving.get() || !armed.get())
            .children("Review and save"),
    ));
    let body = div().class("scroll pad stack").children((
        field("Name", "create_issue", name),
        field("Description", "What it does, for an agent", description),
        ol().class("steps taught").children(list),
    ));
    dom::focus(".view-recipes form input".into());
    form().class("screen").on(events::submit, save).children((toolbar, body)).into()
}

fn row(Row { index, taught, name }: Row, rows: Signal<Vec<Row>>) -> View {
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
        rows.update(|rows| rows.retain(|it| it.index != index));
    });
    li().children((
        div().class("line").children((span().class("grow").children(words), remove)),
        slot,
    ))
    .into()
}
