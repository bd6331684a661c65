//! Addresses within the panel: `#<page>` or `#<page>/<rest>`.

use js_sys::{decode_uri_component, encode_uri_component};
use sycamore::prelude::*;

use crate::{dom, state::app};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Tools,
    Calls,
    Problems,
    Sites,
    Servers,
    Scripts,
    /// It shares the link of Scripts.
    Recipes,
    Chat,
    Settings,
    /// The window of its own that shows only questions.
    Ask,
}

impl Page {
    const ALL: [Self; 10] = [
        Self::Tools,
        Self::Calls,
        Self::Problems,
        Self::Sites,
        Self::Servers,
        Self::Scripts,
        Self::Recipes,
        Self::Chat,
        Self::Settings,
        Self::Ask,
    ];

    pub fn title(self) -> String {
        format!("{self:?}")
    }

    pub fn slug(self) -> String {
        self.title().to_lowercase()
    }

    pub fn href(self, rest: &str) -> String {
        match rest {
            "" => format!("#{}", self.slug()),
            _ => format!("#{}/{}", self.slug(), encode_uri_component(rest)),
        }
    }

    pub fn open(self, rest: &str) {
        drop(window().location().set_hash(&self.href(rest)));
    }

    /// What follows the `/` on this page. It keeps its value while another page is shown.
    pub fn rest(self) -> ReadSignal<String> {
        let mut last = String::new();
        create_selector(move || {
            let route = app().route.get_clone();
            if route.page == self {
                last = route.rest;
            }
            last.clone()
        })
    }

    pub fn is_shown(self) -> ReadSignal<bool> {
        create_selector(move || app().route.with(|route| route.page == self))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub page: Page,
    pub rest: String,
}

impl Route {
    pub fn current() -> Self {
        let hash = window().location().hash().unwrap_or_default();
        let path = hash.trim_start_matches('#');
        let (slug, rest) = path.split_once('/').unwrap_or((path, ""));
        let page = Page::ALL.into_iter().find(|page| page.slug() == slug);
        let rest = decode_uri_component(rest).map(String::from).unwrap_or_default();
        Self { page: page.unwrap_or(Page::Tools), rest }
    }
}

pub fn follow() {
    dom::on_window("hashchange", |_: web_sys::Event| app().route.set(Route::current()));
}
