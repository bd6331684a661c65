//! Record: the steps as they come.

use sycamore::{prelude::*, web::tags::*};
use tabmux_control::recipe::lesson::step_words;
use tabmux_inspector::words::site_label;
use tabmux_protocol::{
    lesson::{Lesson, LessonRequest, LessonState},
    panel::PanelRequest,
};

use super::{attempt, naming};
use crate::{
    dom,
    route::Page,
    state::app,
    views::{ask::step_list, control::page_in_front},
    widgets::text_button,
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
        let draw = if is_over.get() { naming::view } else { under_way };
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
