//! A model's Markdown as DOM nodes. HTML stays text, no image is loaded, and links go to the web only.

use pulldown_cmark::{Event, Options, Parser, Tag};
use sycamore::{prelude::*, web::tags::*};

use crate::{
    dom,
    widgets::{Icon, icon_button},
};

const DEPTH: usize = 32;

pub fn render(text: &str) -> View {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    children(&mut Parser::new_ext(text, options), 0, false)
}

/// Up to the end of the element that is open.
fn children(events: &mut Parser, depth: usize, in_head: bool) -> View {
    let mut views: Vec<View> = Vec::new();
    while let Some(event) = events.next() {
        views.push(match event {
            Event::End(_) => break,
            Event::Start(_) if depth == DEPTH => plain_text(events).into(),
            Event::Start(Tag::CodeBlock(_)) => code_block(plain_text(events)),
            Event::Start(tag) => {
                let content = children(events, depth + 1, tag == Tag::TableHead);
                element(tag, content, in_head)
            }
            Event::Code(text) => code().children(text.into_string()).into(),
            Event::SoftBreak | Event::HardBreak => br().into(),
            Event::Rule => hr().into(),
            Event::TaskListMarker(done) => if done { "☑ " } else { "☐ " }.into(),
            other => text_of(other).into(),
        });
    }
    views.into()
}

fn element(tag: Tag, content: View, in_head: bool) -> View {
    match tag {
        Tag::Paragraph | Tag::HtmlBlock => p().children(content).into(),
        Tag::Heading { .. } => h3().children(content).into(),
        Tag::BlockQuote(_) => blockquote().children(content).into(),
        Tag::List(Some(start)) => ol().start(start.to_string()).children(content).into(),
        Tag::List(None) => ul().children(content).into(),
        Tag::Item => li().children(content).into(),
        Tag::Table(_) => div()
            .class("chat-table")
            .attr("tabindex", "0")
            .children(table().children(content))
            .into(),
        Tag::TableHead | Tag::TableRow => tr().children(content).into(),
        Tag::TableCell if in_head => th().children(content).into(),
        Tag::TableCell => td().children(content).into(),
        Tag::Emphasis => em().children(content).into(),
        Tag::Strong => strong().children(content).into(),
        Tag::Strikethrough => del().children(content).into(),
        Tag::Link { dest_url, .. } => web_link(&dest_url, content),
        Tag::Image { dest_url, .. } => web_link(&dest_url, ("Image: ", content).into()),
        _ => content,
    }
}

fn web_link(address: &str, content: View) -> View {
    let url = web_sys::Url::new(address).ok();
    match url.filter(|url| matches!(url.protocol().as_str(), "http:" | "https:")) {
        Some(url) => {
            let link = a().href(url.href()).title(url.href());
            link.attr("target", "_blank").attr("rel", "noreferrer").children(content).into()
        }
        None => content,
    }
}

fn code_block(source: String) -> View {
    let shown = pre().attr("tabindex", "0").children(source.clone());
    let copy = icon_button(Icon::Copy, "Copy the code", move || dom::copy(&source));
    div().class("chat-code").children((shown, copy)).into()
}

/// The text up to the end of the element that is open, however deep its children go.
fn plain_text(events: &mut Parser) -> String {
    let mut open = 1;
    let inside = events.take_while(|event| {
        open +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        open > 0
    });
    inside.map(text_of).collect()
}

fn text_of(event: Event) -> String {
    match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
            text.into_string()
        }
        _ => String::new(),
    }
}
