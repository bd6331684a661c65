//! Values of any size, of which only a bounded part is drawn until the user asks for more.

use std::rc::Rc;

use serde_json::Value;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};

use super::text_button;

const TEXT_BYTES: usize = 20_000;
const LEAF_BYTES: usize = 2_000;
const CHILDREN: usize = 100;
const PREVIEW_BYTES: usize = 80;
/// A branch starts open while its level has about this many rows or fewer.
const OPEN_ROWS: usize = 24;

pub fn long_text(text: impl Into<String>) -> View {
    pre().class("text").children(growing_text(text.into(), TEXT_BYTES)).into()
}

pub fn json_tree(value: &Value) -> View {
    let rows = match child_count(value) {
        0 => leaf(None, value),
        _ => children(Rc::new(value.clone()), 1),
    };
    div().class("tree").children(rows).into()
}

fn growing_text(text: String, first_bytes: usize) -> View {
    if text.len() <= first_bytes {
        return text.into();
    }
    let limit = create_signal(first_bytes);
    View::from(move || {
        let end = text.floor_char_boundary(limit.get());
        let rest = text.len() - end;
        let grow = move || limit.set_fn(|limit| limit.saturating_mul(10));
        let more = (rest > 0).then(|| more_button(format!("{rest} more bytes"), grow));
        View::from((text[..end].to_owned(), more))
    })
}

fn more_button(text: String, on_click: impl Fn() + 'static) -> View {
    text_button(format!("… {text}"), on_click).class("link").into()
}

fn child_count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}

fn members(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    let items = value.as_array().into_iter().flatten().enumerate();
    let members = value.as_object().into_iter().flatten();
    items
        .map(|(index, item)| (index.to_string(), item))
        .chain(members.map(|(key, item)| (key.clone(), item)))
}

/// `cousins` estimates how many branches like this one are open.
fn children(value: Rc<Value>, cousins: usize) -> View {
    let count = child_count(&value);
    let limit = create_signal(CHILDREN);
    View::from(move || {
        let row = |(key, child): (String, &Value)| match child_count(child) {
            0 => leaf(Some(key), child),
            _ => branch(key, Rc::new(child.clone()), cousins.saturating_mul(count + 1)),
        };
        let rows: Vec<View> = members(&value).take(limit.get()).map(row).collect();
        let rest = count - rows.len();
        let grow = move || limit.set_fn(|limit| limit * 4);
        View::from((rows, (rest > 0).then(|| more_button(format!("{rest} more"), grow))))
    })
}

fn branch(key: String, value: Rc<Value>, cousins: usize) -> View {
    let starts_open = cousins.saturating_mul(child_count(&value)) <= OPEN_ROWS;
    let opened = create_signal(starts_open);
    let preview = span().class("preview").children(preview(&value));
    details()
        .bool_attr("open", starts_open)
        .on(events::toggle, move |_| {
            if !opened.get() {
                opened.set(true);
            }
        })
        .children((
            summary().children((key_label(key), preview)),
            div().children(move || opened.get().then(|| children(value.clone(), cousins))),
        ))
        .into()
}

fn leaf(key: Option<String>, value: &Value) -> View {
    let (class, text) = match value {
        Value::String(text) => ("string", format!("\"{text}\"")),
        Value::Number(_) | Value::Bool(_) => ("number", value.to_string()),
        _ => ("muted", value.to_string()),
    };
    let value = span().class(class).children(growing_text(text, LEAF_BYTES));
    div().class("leaf").children((key.map(key_label), value)).into()
}

fn key_label(key: String) -> View {
    (span().class("key").children(key), ": ").into()
}

fn preview(value: &Value) -> String {
    if let Value::Array(items) = value {
        return format!("Array({})", items.len());
    }
    let member = |(key, child): (String, &Value)| match child {
        Value::Array(_) => format!("{key}: […]"),
        Value::Object(_) => format!("{key}: {{…}}"),
        Value::String(text) => {
            format!("{key}: \"{}\"", &text[..text.floor_char_boundary(PREVIEW_BYTES)])
        }
        _ => format!("{key}: {child}"),
    };
    let shown: Vec<String> = members(value).take(5).map(member).collect();
    let more = if shown.len() < child_count(value) { ", …" } else { "" };
    format!("{{{}{more}}}", shown.join(", "))
}
