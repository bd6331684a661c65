//! The form, the Run button and the result.

use std::rc::Rc;

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_inspector::{
    catalog::{Kind, Offer},
    form::Field,
    words::{self, duration},
};
use tabmux_protocol::{TabHandle, site::Rule};
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use super::{
    draft::{Draft, Outcome},
    fields, saved,
};
use crate::{
    active_tab, dom,
    state::app,
    views::sites,
    widgets::{
        Icon, Tone, badge, dropdown, icon, icon_button, notice, result, segments, text_button,
        trace,
    },
    worker,
};

pub fn view(offer: ReadSignal<Rc<Offer>>, is_live: ReadSignal<bool>) -> View {
    let (key, kind) = offer.with(|offer| (offer.key.clone(), offer.kind));
    let draft = Draft::of(&key);
    let form =
        create_selector(move || Rc::new(Field::from_schema(&offer.get_clone().input_schema())));
    let defaults = move || form.get_clone_untracked().initial().unwrap_or_default();
    draft.begin(defaults(), &offer.get_clone_untracked().input_schema());
    let (tab_picker, tab) = tab_picker(offer, draft.tab);
    let run = move || {
        if !is_live.get() || draft.running.get().is_some() {
            return;
        }
        match draft.checked(&form.get_clone()) {
            Some(arguments) => draft.run(offer.get_clone().operation(&arguments), tab.get_clone()),
            None => dom::focus(".view-tools [aria-invalid]".into()),
        }
    };
    let mode = segments(
        "Edit the arguments as".into(),
        &[("Form", false), ("JSON", true)],
        move || Some(draft.json.with(Option::is_some)),
        move |as_json| draft.show_as_json(&form.get_clone(), as_json),
    );
    let reset = icon_button(Icon::Reload, "Reset the arguments", move || draft.reset(defaults()));
    let heading =
        div().class("line").children((h3().class("grow").children("Arguments"), reset, mode));
    let takes_arguments = kind != Kind::Resource;
    let arguments = takes_arguments.then(|| View::from((heading, editor(draft, form, run))));
    let verb = if kind == Kind::Tool { "Run" } else { "Read" };
    let run = text_button((icon(Icon::Play), verb), run).class("primary");
    let run = run.attr("aria-disabled", move || {
        (!is_live.get() || draft.running.get().is_some()).to_string()
    });
    let saved = takes_arguments.then(|| saved::view(key, draft, form));
    let actions = div().class("cluster run-bar").children((run, cancel(draft), tab_picker, saved));
    let outcome = move || draft.outcome.get_clone().map(|outcome| shown(&outcome));
    (
        div().class("part stack").children((arguments, permission(offer), actions)),
        div()
            .attr("role", "status")
            .attr("aria-label", "Result")
            .children((progress(draft), outcome)),
    )
        .into()
}

fn editor(draft: Draft, form: ReadSignal<Rc<Field>>, run: impl Fn() + 'static) -> View {
    let controls = move || {
        draft.replaced.track();
        let form = form.get_clone();
        // A page may change its schema under the user's fingers.
        let focused = document().active_element().map(|element| element.id());
        if let Some(id) = focused.filter(|id| id.starts_with("field-")) {
            dom::focus(format!("#{id}"));
        }
        untrack(|| match draft.json.get_clone() {
            Some(text) => fields::json_box(draft, text),
            None if form.members().is_empty() => {
                let none = p()
                    .class("muted")
                    .children("No fields. To send arguments all the same, switch to JSON.");
                (none, fields::form_fields(draft, &form)).into()
            }
            None => fields::form_fields(draft, &form),
        })
    };
    let on_key = move |event: KeyboardEvent| {
        let target = event.target().map(JsCast::unchecked_into::<Element>);
        let is_single = target.is_some_and(|target| target.class_list().contains("single"));
        let runs = event.ctrl_key() || event.meta_key() || (is_single && !event.shift_key());
        if event.key() == "Enter" && runs && !event.is_composing() {
            event.prevent_default();
            run();
        }
    };
    div().class("stack arguments").on(events::keydown, on_key).children(controls).into()
}

/// A choice among the tabs that have the tool, if there are several, and the chosen one's handle.
fn tab_picker(
    offer: ReadSignal<Rc<Offer>>,
    picked: Signal<Option<TabHandle>>,
) -> (View, ReadSignal<Option<TabHandle>>) {
    let tabs = create_selector(move || {
        let ids = offer.get_clone().tool.as_ref().map(|tool| tool.tabs.clone()).unwrap_or_default();
        let all = app().tabs.get_clone();
        let ranked = active_tab::ranking().into_iter().filter(|id| ids.contains(id));
        let ranked: Vec<_> = ranked.filter_map(|id| all.iter().find(|tab| tab.id == id)).collect();
        ranked
            .iter()
            .map(|tab| (words::tab_choice(tab, &ranked), tab.handle.clone()))
            .collect::<Vec<_>>()
    });
    let chosen = create_selector(move || {
        let (tabs, picked) = (tabs.get_clone(), picked.get_clone());
        let tab = tabs.iter().find(|(_, handle)| Some(handle) == picked.as_ref()).or(tabs.first());
        tab.filter(|_| tabs.len() > 1).map(|(_, handle)| handle.clone())
    });
    let picker = move || {
        let tabs = Some(tabs.get_clone()).filter(|tabs| tabs.len() > 1)?;
        let current = move || chosen.get_clone().unwrap_or_default();
        let picker = dropdown(tabs, current, move |handle| picked.set(Some(handle)));
        Some(View::from(picker.class("grow").attr("aria-label", "Tab")))
    };
    (picker.into(), chosen)
}

fn permission(offer: ReadSignal<Rc<Offer>>) -> View {
    let origin = offer.with(|offer| offer.origin.clone());
    let obstacle = create_selector(move || {
        let offer = offer.get_clone();
        let tool_rule = offer.tool.as_ref().and_then(|tool| tool.rule);
        match (app().site(&offer.origin)?.rule, tool_rule) {
            (None, _) => Some(("Allow this site to run its tools.", true)),
            (Some(Rule::Block), _) => Some(("This site is blocked.", true)),
            (_, Some(Rule::Block)) => Some(("This tool is blocked. Its rule is in Sites.", false)),
            _ => None,
        }
    });
    View::from(move || {
        let (text, is_of_site) = obstacle.get()?;
        let switch = is_of_site.then(|| sites::rule_switch(&origin));
        Some(notice(
            Tone::Info,
            div().class("line").children((span().class("grow").children(text), switch)),
        ))
    })
}

fn cancel(draft: Draft) -> View {
    let cancel = move || {
        draft.running.get().into_iter().for_each(worker::cancel);
        dom::focus(".view-tools .detail .primary".into());
    };
    text_button("Cancel", cancel).bool_attr("hidden", move || draft.running.get().is_none()).into()
}

fn progress(draft: Draft) -> View {
    let text = span().class("clip muted").children(move || draft.progress.get_clone());
    let line = div().class("part line").children((span().class("dot info busy"), text));
    line.bool_attr("hidden", move || draft.running.get().is_none()).into()
}

fn shown(outcome: &Rc<Outcome>) -> View {
    let status = match outcome.result["isError"] == true {
        true => badge(Tone::Error, "error"),
        false => badge(Tone::Good, "ok"),
    };
    let whole = outcome.clone();
    let copy = icon_button(Icon::Copy, "Copy the result as JSON", move || {
        dom::copy(&format!("{:#}", whole.result))
    });
    let time = small().class("grow").children(duration(outcome.milliseconds));
    let heading = div().class("line").children((h3().children("Result"), status, time, copy));
    let trace = outcome.trace.as_ref().map(|it| trace(it.stack.as_deref(), &it.console));
    (div().class("part stack outcome").children((heading, result(&outcome.result))), trace).into()
}
