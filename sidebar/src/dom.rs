//! Files, the clipboard and events, as the views need them.

use futures::channel::oneshot;
use gloo_timers::callback::Timeout;
use js_sys::{Array, Date, Reflect, Uint8Array};
use sycamore::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, Element, Event, HtmlAnchorElement, HtmlElement, HtmlInputElement, ScrollIntoViewOptions,
    ScrollLogicalPosition, Url,
};

use crate::{state::app, task, widgets::toast};

/// Long enough for the browser to have read a download.
const DOWNLOAD_MS: u32 = 60_000;

pub struct PickedFile {
    pub name: String,
    pub text: String,
}

/// Listens for as long as the page lives.
pub fn on_window<E: JsCast>(name: &str, handler: impl Fn(E) + 'static) {
    let handler = move |event: Event| app().scope.run_in(|| handler(event.unchecked_into()));
    let handler = Closure::<dyn Fn(Event)>::new(handler).into_js_value();
    drop(window().add_event_listener_with_callback(name, handler.unchecked_ref()));
}

/// The same, ahead of the listeners of the event's target.
pub fn before_others<E: JsCast>(name: &str, handler: impl Fn(E) + 'static) {
    let handler =
        Closure::<dyn Fn(Event)>::new(move |event: Event| handler(event.unchecked_into()));
    let handler = handler.into_js_value();
    drop(window().add_event_listener_with_callback_and_bool(name, handler.unchecked_ref(), true));
}

pub fn target(event: &Event) -> Option<Element> {
    event.target()?.dyn_into().ok()
}

pub fn is_within(event: &Event, selector: &str) -> bool {
    target(event).is_some_and(|target| target.closest(selector).is_ok_and(|it| it.is_some()))
}

/// Whether the key belongs to a field.
pub fn is_typing(event: &Event) -> bool {
    is_within(event, "input:not([type=checkbox]), textarea, select, [contenteditable]")
}

/// The `value` of the input, select or text area that an event came from.
pub fn value_of(event: &Event) -> String {
    let value = event.target().and_then(|target| Reflect::get(&target, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

pub fn is_checked(event: &Event) -> bool {
    event.target().is_some_and(|target| target.unchecked_into::<HtmlInputElement>().checked())
}

/// Focuses the first match of a selector, once what is being drawn is in the document.
pub fn focus(selector: String) {
    task::detach(async move {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            drop(element.unchecked_into::<HtmlElement>().focus());
        }
    });
}

/// Scrolls the first match of a selector to the top, if it is out of sight or nearly so.
pub fn reveal(selector: &'static str) {
    const MARGIN: f64 = 60.0;
    task::detach(async move {
        let height = window().inner_height().ok().and_then(|height| height.as_f64());
        if let (Ok(Some(element)), Some(height)) = (document().query_selector(selector), height)
            && element.get_bounding_client_rect().bottom() + MARGIN > height
        {
            element.scroll_into_view();
        }
    });
}

/// Scrolls no further than the first match of a selector needs to be seen.
pub fn keep_in_sight(selector: String) {
    task::detach(async move {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        if let Ok(Some(element)) = document().query_selector(&selector) {
            element.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
}

/// An id that is safe in a selector and in a list of ids, whatever the name.
pub fn id_for(kind: &str, name: &str) -> String {
    name.bytes().fold(format!("{kind}-"), |id, byte| id + &format!("{byte:02x}"))
}

/// The time of day, with the date unless it is today.
pub fn clock(timestamp: f64) -> String {
    let date = Date::new(&timestamp.into());
    let time =
        format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds());
    match date.to_date_string() == Date::new_0().to_date_string() {
        true => time,
        false => format!(
            "{}-{:02}-{:02} {time}",
            date.get_full_year(),
            date.get_month() + 1,
            date.get_date()
        ),
    }
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question) == Ok(true)
}

pub fn copy(text: &str) {
    let written = JsFuture::from(window().navigator().clipboard().write_text(text));
    task::detach(async move {
        toast(if written.await.is_ok() { "Copied" } else { "The browser refused to copy." });
    });
}

pub fn download(file_name: &str, text: &str) {
    let blob = Blob::new_with_str_sequence(&Array::of1(&text.into()));
    let Ok(url) = blob.and_then(|blob| Url::create_object_url_with_blob(&blob)) else {
        return toast("The browser could not make the file.");
    };
    let anchor: HtmlAnchorElement = create("a");
    anchor.set_href(&url);
    anchor.set_download(file_name);
    anchor.click();
    Timeout::new(DOWNLOAD_MS, move || drop(Url::revoke_object_url(&url))).forget();
}

/// Lets the user choose a text file; `accept` is as for `<input>`. `None` if they choose none,
/// or one that is not text.
pub async fn pick_file(accept: &str) -> Option<PickedFile> {
    let input: HtmlInputElement = create("input");
    input.set_type("file");
    input.set_accept(accept);
    let (sender, chosen) = oneshot::channel();
    let done = Closure::once_into_js(move || sender.send(()).unwrap_or_default());
    for name in ["change", "cancel"] {
        input.add_event_listener_with_callback(name, done.unchecked_ref()).ok()?;
    }
    input.click();
    chosen.await.ok()?;
    let file = input.files()?.get(0)?;
    let bytes = Uint8Array::new(&JsFuture::from(file.array_buffer()).await.ok()?).to_vec();
    let refuse = |_: &_| toast(format!("{} is not UTF-8 text. Save it as that.", file.name()));
    let text = String::from_utf8(bytes).inspect_err(refuse).ok()?;
    Some(PickedFile { name: file.name(), text: text.trim_start_matches('\u{feff}').into() })
}

fn create<T: JsCast>(tag: &str) -> T {
    document().create_element(tag).expect("the tag is valid").unchecked_into()
}
