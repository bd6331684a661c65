use std::cell::RefCell;

use gloo_timers::callback::Timeout;
use sycamore::{prelude::*, web::tags::*};

use crate::state::app;

const TOAST_MS: u32 = 2_000;
const TOAST_MS_PER_BYTE: u32 = 50;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tone {
    Plain,
    Info,
    Good,
    Warning,
    Error,
}

impl Tone {
    pub fn class(self, base: &str) -> String {
        let tone = match self {
            Self::Plain => return base.into(),
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Error => "error",
        };
        format!("{base} {tone}")
    }
}

pub fn badge(tone: Tone, text: impl Into<View>) -> View {
    span().class(tone.class("badge")).children(text).into()
}

pub fn notice(tone: Tone, content: impl Into<View>) -> View {
    div().class(tone.class("notice")).children(content).into()
}

/// What a view shows in place of its content: what is missing, and what to do next.
pub fn empty(heading: impl Into<View>, next_step: impl Into<View>) -> View {
    div().class("empty").children((h2().children(heading), div().children(next_step))).into()
}

/// Shows a message for about as long as it takes to read.
pub fn toast(message: impl Into<String>) {
    thread_local! {
        static HIDE: RefCell<Option<Timeout>> = const { RefCell::new(None) };
    }
    let message = message.into();
    let duration = TOAST_MS + TOAST_MS_PER_BYTE * message.len() as u32;
    app().toast.set(Some(message));
    HIDE.set(Some(Timeout::new(duration, || app().toast.set(None))));
}
