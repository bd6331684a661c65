//! Arguments that the user has saved under a name, for each tool.

use std::{collections::BTreeMap, rc::Rc};

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_browser::{Result, Store};
use tabmux_inspector::form::Field;
use tabmux_protocol::{Json, stored};
use web_sys::SubmitEvent;

use super::draft::Draft;
use crate::{
    dom, task, undo,
    widgets::{Icon, icon_button, keyed, text_button, toast},
};

/// Arguments by name: the record of one offer.
type Saved = BTreeMap<String, Json>;

#[derive(Clone, Copy)]
struct Shelf {
    key: Signal<String>,
    saved: Signal<Saved>,
}

impl Shelf {
    /// With `None` it deletes. What the name had can be brought back.
    fn set(self, name: String, arguments: Option<Json>) {
        let key = self.key.get_clone();
        if let Some(old) =
            self.saved.get_clone().remove(&name).filter(|old| Some(old) != arguments.as_ref())
        {
            let (verb, name) =
                (if arguments.is_some() { "Replaced" } else { "Deleted" }, name.clone());
            undo::offer(format!("{verb} the input {name}."), async move {
                let saved = change_stored(&key, |saved| drop(saved.insert(name, old))).await?;
                self.show(saved);
                Ok(())
            });
        }
        self.change(move |saved| {
            drop(match arguments {
                Some(arguments) => saved.insert(name, arguments),
                None => saved.remove(&name),
            })
        });
    }

    fn show(self, saved: Saved) {
        if self.saved.is_alive() {
            self.saved.set(saved);
        }
    }

    /// Starts from what is stored, which another panel may have changed.
    fn change(self, edit: impl FnOnce(&mut Saved) + 'static) {
        let key = self.key.get_clone();
        task::detach(async move {
            change_stored(&key, edit).await.map_or_else(toast, |saved| self.show(saved));
        });
    }
}

async fn change_stored(key: &str, edit: impl FnOnce(&mut Saved)) -> Result<Saved> {
    let store = Store::open(&stored::SAVED_INPUTS).await?;
    let before: Saved = store.get(key).await?.unwrap_or_default();
    let mut after = before.clone();
    edit(&mut after);
    if after != before {
        store.put(key, &after).await?;
    }
    Ok(after)
}

pub fn view(key: String, draft: Draft, fields: ReadSignal<Rc<Field>>) -> View {
    let shelf = Shelf { key: create_signal(key), saved: Signal::default() };
    shelf.change(|_| ());
    let (naming, name) = (create_signal(false), create_signal(String::new()));
    let toggle = move || {
        naming.set(!naming.get());
        dom::focus(if naming.get() { "#saved-name" } else { "#save-input" }.into());
    };
    let save = move |event: SubmitEvent| {
        event.prevent_default();
        if let Some(arguments) = draft.typed(&fields.get_clone()) {
            let name = name.take().trim().to_owned();
            shelf.set(name, Some(Json::of(&arguments)));
            toggle();
        }
    };
    let name = input().id("saved-name").class("grow").bind(sycamore::web::bind::value, name);
    let name = name.placeholder("A name for these arguments").attr("aria-label", "Name");
    let name = name.bool_attr("required", true).attr("pattern", r".*\S.*");
    let chips = keyed(
        move || shelf.saved.with(|saved| saved.keys().cloned().collect()),
        move |name| chip(shelf, draft, name),
    );
    (
        text_button("Save input…", toggle)
            .id("save-input")
            .attr("aria-expanded", move || naming.get().to_string()),
        form()
            .class("line whole")
            .bool_attr("hidden", move || !naming.get())
            .on(events::submit, save)
            .children((name, button().children("Save"))),
        chips,
    )
        .into()
}

fn chip(shelf: Shelf, draft: Draft, name: String) -> View {
    let label = span().class("clip").children(name.clone());
    let (load_name, delete_name) = (format!("Load {name}"), format!("Delete {name}"));
    let name = create_signal(name);
    let load = move || {
        let stored = shelf.saved.get_clone().remove(&name.get_clone());
        if let Some(arguments) = stored.and_then(|json| json.parse().ok()) {
            draft.load(arguments);
        }
    };
    let delete = move || {
        let name = name.get_clone();
        dom::focus("#save-input".into());
        shelf.set(name, None);
    };
    let load = text_button(label, load).class("link").attr("aria-label", load_name);
    span().class("chip").children((load, icon_button(Icon::Close, delete_name, delete))).into()
}
