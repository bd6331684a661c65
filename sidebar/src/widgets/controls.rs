use gloo_timers::future::TimeoutFuture;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};

use super::{Icon, icon};
use crate::{dom, task};

/// The button can be given more: `.class("primary")`, `.disabled(…)`.
pub fn text_button(text: impl Into<View>, on_click: impl Fn() + 'static) -> HtmlButton {
    button().r#type("button").on(events::click, move |_| on_click()).children(text)
}

pub fn icon_button(
    glyph: Icon,
    name: impl Into<String>,
    on_click: impl Fn() + 'static,
) -> HtmlButton {
    let name = name.into();
    text_button(icon(glyph), on_click).class("plain").title(name.clone()).attr("aria-label", name)
}

/// A checkbox with its name, and beneath it a hint unless that is empty.
pub fn checkbox(
    name: &'static str,
    hint: &'static str,
    checked: impl Fn() -> bool + 'static,
    on_change: impl Fn(bool) + 'static,
) -> View {
    let control = input()
        .r#type("checkbox")
        .prop("checked", checked)
        .on(events::change, move |event: web_sys::Event| on_change(dom::is_checked(&event)));
    let text = span().children((name, small().children(hint)));
    label().class("check").children((control, text)).into()
}

pub fn dropdown<T: Clone + PartialEq + 'static>(
    options: Vec<(String, T)>,
    current: impl Fn() -> T + Clone + 'static,
    on_pick: impl Fn(T) + 'static,
) -> HtmlSelect {
    let entry = |(index, (text, value)): (usize, (String, T))| {
        let current = current.clone();
        let entry = option().attr("value", index.to_string()).children(text);
        View::from(entry.prop("selected", move || current() == value))
    };
    let entries: Vec<View> = options.iter().cloned().enumerate().map(entry).collect();
    select().children(entries).on(events::change, move |event: web_sys::Event| {
        if let Ok(index) = dom::value_of(&event).parse::<usize>() {
            on_pick(options[index].1.clone());
        }
    })
}

/// A row of buttons, of which at most one is pressed.
pub fn segments<T: Copy + PartialEq + 'static>(
    name: String,
    options: &[(&'static str, T)],
    current: impl Fn() -> Option<T> + 'static,
    on_pick: impl Fn(T) + Clone + 'static,
) -> View {
    let current = create_selector(current);
    let segment = |&(text, value): &(&'static str, T)| {
        let on_pick = on_pick.clone();
        let pressed = move || (current.get() == Some(value)).to_string();
        let segment = text_button(text, move || on_pick(value)).class(text.to_lowercase());
        View::from(segment.attr("aria-pressed", pressed))
    };
    let buttons: Vec<View> = options.iter().map(segment).collect();
    div().class("segments").attr("role", "group").attr("aria-label", name).children(buttons).into()
}

/// A line for the user to run or paste, with a button that copies it.
pub fn command(line: impl Into<String>) -> View {
    let line = line.into();
    let shown = code().children(line.clone());
    let copy = icon_button(Icon::Copy, format!("Copy {line}"), move || dom::copy(&line));
    div().class("command").children((shown, copy)).into()
}

/// Turns true after a moment: a click or key meant for something else must not approve what has
/// just appeared.
pub fn armed() -> ReadSignal<bool> {
    const ARMING_MS: u32 = 500;
    let armed = create_signal(false);
    task::spawn(async move {
        TimeoutFuture::new(ARMING_MS).await;
        armed.set(true);
    });
    *armed
}
