//! The controls of a form. Each shows its value once, when drawn, and then only writes to the draft.

use serde_json::Value;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_inspector::form::{Control, Field, Path};
use web_sys::Event;

use super::draft::{Draft, WHOLE};
use crate::{
    dom, guard,
    widgets::{Icon, Tone, dropdown, icon, icon_button, notice, text_button},
};

/// A longer list is edited as JSON.
const MOST_ITEMS: usize = 50;

pub fn form_fields(draft: Draft, form: &Field) -> View {
    let known = form.clone();
    let extras = create_selector(move || draft.arguments.with(|arguments| known.extras(arguments)));
    let remove = move || {
        extras.get_clone().iter().for_each(|name| draft.edit(&Path::default().key(name), None));
    };
    let extras = move || {
        let names = extras.get_clone();
        (!names.is_empty()).then(|| {
            let text = span()
                .class("grow")
                .children(format!("Also sent, though not in the schema: {}", names.join(", ")));
            notice(Tone::Plain, div().class("line").children((text, text_button("Remove", remove))))
        })
    };
    (members(draft, form, &Path::default()), extras).into()
}

pub fn json_box(draft: Draft, text: String) -> View {
    let place = Place::new(draft, WHOLE.into());
    let on_input = move |event: Event| {
        draft.json.set(Some(dom::value_of(&event)));
        draft.errors.take();
    };
    let area = textarea().class("mono json").attr("aria-label", "Arguments as JSON");
    let area = area.attr("spellcheck", "false").prop("value", text).on(events::input, on_input);
    div().class("field").children((place.describe(area), place.notes(""))).into()
}

/// Ties a control to its description and its error.
struct Place {
    id: String,
    error: ReadSignal<Option<String>>,
}

impl Place {
    fn new(draft: Draft, path: String) -> Self {
        let id = dom::id_for("field", &path);
        Self {
            id,
            error: create_selector(move || draft.errors.with(|errors| errors.get(&path).cloned())),
        }
    }

    fn describe<Element: GlobalAttributes>(&self, control: Element) -> Element {
        let error = self.error;
        control
            .attr("id", self.id.clone())
            .attr("aria-describedby", format!("{}-notes", self.id))
            .attr("aria-invalid", move || error.with(Option::is_some).then_some("true"))
    }

    fn notes(&self, description: &str) -> View {
        let error = self.error;
        let error = div()
            .class("fault")
            .attr("role", "alert")
            .children(move || error.get_clone().unwrap_or_default());
        let notes = div().class("notes").id(format!("{}-notes", self.id));
        notes.children((error, small().children(description.to_owned()))).into()
    }
}

fn members(draft: Draft, object: &Field, path: &Path) -> View {
    let member = |(name, field): &(String, Field)| labelled(draft, name, field, path.key(name));
    object.members().iter().map(member).collect::<Vec<_>>().into()
}

fn labelled(draft: Draft, name: &str, field: &Field, path: Path) -> View {
    let place = Place::new(draft, path.to_string());
    let value = draft.value_at(&path);
    let caption = (
        span().class("name").children(name.to_owned()),
        field.required.then(|| {
            View::from(span().class("required").attr("aria-hidden", "true").children("*"))
        }),
        small().attr("aria-hidden", "true").children(field.type_name.clone()),
    );
    let notes = place.notes(&field.description);
    let is_short =
        value.as_ref().and_then(Value::as_array).is_none_or(|items| items.len() <= MOST_ITEMS);
    let inside = match &field.control {
        Control::Object(_) => members(draft, field, &path),
        Control::List(item) if is_short => list(draft, name.into(), (**item).clone(), path),
        _ => {
            let caption = label().attr("for", place.id.clone()).children(caption);
            let control = control(draft, field, path, value, &place);
            return div().class("field").children((caption, control, notes)).into();
        }
    };
    let inside = div().class("stack").children((notes, inside));
    place.describe(fieldset()).children((legend().children(caption), inside)).into()
}

fn control(draft: Draft, field: &Field, path: Path, value: Option<Value>, place: &Place) -> View {
    let required = field.required.then_some("true");
    match &field.control {
        Control::Switch => {
            let is_on = value.or(field.default.clone()) == Some(true.into());
            let on_change =
                move |event: Event| draft.edit(&path, Some(dom::is_checked(&event).into()));
            place
                .describe(input())
                .r#type("checkbox")
                .prop("checked", is_on)
                .on(events::change, on_change)
                .into()
        }
        Control::Choice(choices) => {
            let mut options =
                vec![(if field.required { "Choose…" } else { "Not set" }.to_owned(), None)];
            options.extend(
                choices.iter().map(|(label, choice)| (label.clone(), Some(choice.clone()))),
            );
            // A value that the schema no longer has is shown for as long as it would be sent.
            if options.iter().all(|(_, choice)| *choice != value) {
                options.extend(value.as_ref().map(|stray| (stray.to_string(), value.clone())));
            }
            let chosen = create_signal(value);
            let select = dropdown(
                options,
                move || chosen.get_clone(),
                move |choice| draft.edit(&path, choice),
            );
            place.describe(select).attr("aria-required", required).into()
        }
        kind => {
            let class = if *kind == Control::Text { "single" } else { "single mono" };
            let text = value.map(|value| field.show(&value)).unwrap_or_default();
            let default = field.default.as_ref().map(|default| field.show(default));
            let field = field.clone();
            place
                .describe(textarea())
                .class(class)
                .attr("rows", "1")
                .attr("spellcheck", "false")
                .attr("placeholder", default)
                .attr("aria-required", required)
                .prop("value", text)
                .on(events::input, move |event: Event| {
                    draft.edit(&path, field.parse(&dom::value_of(&event)))
                })
                .into()
        }
    }
}

fn list(draft: Draft, name: String, item: Field, path: Path) -> View {
    let resized = create_signal(());
    let list = create_signal((name.clone(), item, path));
    let items = move || match draft.value_at(&list.get_clone_untracked().2) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    };
    let store = move |items: Vec<Value>| {
        draft.edit(&list.get_clone().2, (!items.is_empty()).then(|| items.into()));
        draft.errors.take();
        resized.set(());
    };
    let add = move || {
        let ((_, item, path), mut items) = (list.get_clone(), items());
        let id = dom::id_for("field", &path.index(items.len()).to_string());
        items.push(item.initial().unwrap_or_default());
        store(items);
        dom::focus(format!("#{id}:not(fieldset), #{id} :is(input, select, textarea, button)"));
    };
    let row = move |index: usize| {
        let (name, item, path) = list.get_clone();
        let (name, id) = (format!("{name}[{index}]"), dom::id_for("field", &path.to_string()));
        let remove = icon_button(Icon::Close, format!("Remove {name}"), move || {
            let mut items = items();
            items.remove(index);
            dom::focus(format!("#{id} > div > .add"));
            store(items);
        });
        View::from(
            div()
                .class("item")
                .children((labelled(draft, &name, &item, path.index(index)), remove)),
        )
    };
    let rows = move || {
        resized.track();
        untrack(|| (0..items().len()).map(row).collect::<Vec<_>>())
    };
    let add =
        text_button((icon(Icon::Plus), "Add"), add).class(format!("link add {}", guard::REPEATS));
    (rows, add.attr("aria-label", format!("Add to {name}"))).into()
}
