//! CodeMirror, from `editor.entry.ts`, which is loaded when code is first shown.

use std::rc::Rc;

use js_sys::Promise;
use sycamore::{prelude::*, web::tags::*};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{task, widgets::toast};

#[wasm_bindgen]
extern "C" {
    type TabmuxEditor;

    #[wasm_bindgen(constructor)]
    fn new(parent: &web_sys::Node, text: &str, read_only: bool) -> TabmuxEditor;

    #[wasm_bindgen(method)]
    fn text(this: &TabmuxEditor) -> String;

    #[wasm_bindgen(method, js_name = showLine)]
    fn show_line(this: &TabmuxEditor, line: usize);

    #[wasm_bindgen(method)]
    fn destroy(this: &TabmuxEditor);
}

#[derive(Clone, Copy)]
pub struct Code(Signal<Option<Rc<TabmuxEditor>>>);

impl Code {
    /// `line` is where the cursor starts.
    pub fn mount(text: String, read_only: bool, line: Option<usize>) -> (Self, View) {
        let (code, parent) = (Self(Signal::default()), create_node_ref());
        task::spawn(async move {
            if load().await.is_err() {
                return toast("The editor could not be loaded.");
            }
            let editor = Rc::new(TabmuxEditor::new(&parent.get(), &text, read_only));
            code.0.set(Some(editor.clone()));
            line.into_iter().for_each(|line| editor.show_line(line));
            on_cleanup(move || editor.destroy());
        });
        (code, div().class("code").r#ref(parent).into())
    }

    /// `None` until the editor has loaded.
    pub fn text(self) -> Option<String> {
        self.0.get_clone().map(|editor| editor.text())
    }

    pub fn show_line(self, line: usize) {
        if let Some(editor) = self.0.get_clone() {
            editor.show_line(line);
        }
    }
}

fn load() -> JsFuture {
    thread_local! {
        static LOADED: Promise = Promise::new(&mut |loaded, failed| {
            let script = document().create_element("script").expect("the tag is valid");
            drop(script.set_attribute("src", "editor.js"));
            drop(script.add_event_listener_with_callback("load", &loaded));
            drop(script.add_event_listener_with_callback("error", &failed));
            drop(document().body().map(|body| body.append_child(&script)));
        });
    }
    JsFuture::from(LOADED.with(Clone::clone))
}
