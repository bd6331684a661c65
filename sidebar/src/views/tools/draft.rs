//! What the user has typed for an offer, and its last run. Both outlive the offer and its form.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use serde_json::Value;
use sycamore::prelude::*;
use tabmux_control::words::secret_inputs;
use tabmux_inspector::form::{Errors, Field, Path, errors_in_message};
use tabmux_protocol::{
    RequestId, TabHandle,
    call::{FailureKind, Operation, Trace, Update},
};

use crate::{dom, drafts, state::app, task, undo, worker};

/// The key in [`Errors`] for the arguments as a whole.
pub const WHOLE: &str = "";

#[derive(Clone, Copy)]
pub struct Draft {
    /// `null` until the form gives it its defaults.
    pub arguments: Signal<Value>,
    /// As the form last gave them. They are not worth keeping.
    defaults: Signal<Value>,
    /// The inputs that are never stored. `None` until the form has named them.
    secrets: Signal<Option<Vec<String>>>,
    /// Where the user wants it to run, while that tab has the tool.
    pub tab: Signal<Option<TabHandle>>,
    /// The text of the JSON box, while that stands in for the form.
    pub json: Signal<Option<String>>,
    /// Fires when the arguments are replaced, and the controls must be drawn again.
    pub replaced: Signal<()>,
    pub errors: Signal<Errors>,
    pub running: Signal<Option<RequestId>>,
    pub progress: Signal<String>,
    pub outcome: Signal<Option<Rc<Outcome>>>,
}

pub struct Outcome {
    pub result: Value,
    pub trace: Option<Box<Trace>>,
    pub milliseconds: f64,
}

thread_local! {
    static DRAFTS: RefCell<HashMap<String, Draft>> = RefCell::default();
}

impl Draft {
    pub fn of(key: &str) -> Self {
        let kept_as = format!("the arguments of {key}");
        let (arguments, json) = drafts::get(&kept_as).unwrap_or_default();
        let blank = || Self {
            arguments: create_signal(arguments),
            defaults: Signal::default(),
            secrets: Signal::default(),
            tab: Signal::default(),
            json: create_signal(json),
            replaced: Signal::default(),
            errors: Signal::default(),
            running: Signal::default(),
            progress: Signal::default(),
            outcome: Signal::default(),
        };
        let create = || {
            let draft = blank();
            create_effect(move || match (draft.own_work(), draft.secrets.get_clone()) {
                (None, _) => drafts::forget(&kept_as),
                (Some(work), Some(secrets)) => drafts::keep(&kept_as, &without(work, &secrets)),
                (Some(_), None) => {}
            });
            draft
        };
        DRAFTS.with_borrow_mut(|drafts| {
            *drafts.entry(key.into()).or_insert_with(|| app().scope.run_in(create))
        })
    }

    fn own_work(self) -> Option<(Value, Option<String>)> {
        let (arguments, json) = (self.arguments.get_clone(), self.json.get_clone());
        let is_own =
            json.is_some() || !arguments.is_null() && self.defaults.with(|it| *it != arguments);
        is_own.then_some((arguments, json))
    }

    pub fn begin(self, defaults: Value, schema: &Value) {
        self.secrets.set(Some(secret_inputs(schema)));
        if self.arguments.with(Value::is_null) {
            self.arguments.set(defaults.clone());
        }
        self.defaults.set(defaults);
    }

    pub fn reset(self, defaults: Value) {
        self.load(defaults.clone());
        self.defaults.set(defaults);
    }

    /// In place of what the user has typed.
    pub fn load(self, arguments: Value) {
        if let Some((old, json)) =
            untrack(|| self.own_work()).filter(|(old, json)| json.is_some() || *old != arguments)
        {
            undo::offer_at_once("Replaced the arguments.", move || self.replace(json, old));
        }
        let as_json = self.json.with(Option::is_some) || !arguments.is_object();
        self.replace(as_json.then(|| format!("{arguments:#}")), arguments);
    }

    fn replace(self, json: Option<String>, arguments: Value) {
        batch(|| {
            self.json.set(json);
            self.arguments.set(arguments);
            self.errors.take();
            self.replaced.set(());
        });
    }

    pub fn value_at(self, path: &Path) -> Option<Value> {
        self.arguments.with_untracked(|arguments| path.get(arguments).cloned())
    }

    pub fn edit(self, path: &Path, value: Option<Value>) {
        self.arguments.update(|arguments| path.set(arguments, value));
        self.errors.update(|errors| errors.remove(&path.to_string()));
    }

    /// Does not leave the JSON box while its text would be lost.
    pub fn show_as_json(self, form: &Field, as_json: bool) {
        match self.typed(form) {
            Some(arguments) if as_json => self.replace(Some(format!("{arguments:#}")), arguments),
            Some(arguments) if arguments.is_object() => self.replace(None, arguments),
            Some(_) => self.refuse("The arguments must be a JSON object.".into()),
            None => {}
        }
    }

    /// The arguments as they stand; `None`, with the error shown, if they are not JSON.
    pub fn typed(self, form: &Field) -> Option<Value> {
        let Some(text) = self.json.get_clone() else {
            let mut arguments = self.arguments.get_clone();
            form.complete(&mut arguments);
            return Some(arguments);
        };
        let text = if text.trim().is_empty() { "{}" } else { &text };
        serde_json::from_str(text)
            .map_err(|error| self.refuse(format!("Not valid JSON: {error}.")))
            .ok()
    }

    /// JSON is sent unchecked, so that a developer can see what wrong arguments get.
    pub fn checked(self, form: &Field) -> Option<Value> {
        let arguments = self.typed(form)?;
        let is_form = self.json.with(Option::is_none);
        self.errors.set(if is_form { form.check(&arguments) } else { Errors::new() });
        self.errors.with(Errors::is_empty).then_some(arguments)
    }

    fn refuse(self, message: String) {
        self.errors.set([(WHOLE.into(), message)].into());
    }

    pub fn run(self, operation: Operation, tab: Option<TabHandle>) {
        let started = js_sys::Date::now();
        let running = worker::run(operation, tab, move |update| {
            self.progress.set(describe(update));
        });
        self.progress.set("Running…".into());
        self.outcome.set(None);
        self.running.set(Some(running.id));
        task::detach(async move {
            let reply = running.await;
            let milliseconds = js_sys::Date::now() - started;
            if let Err(failure) = &reply.outcome
                && failure.kind == FailureKind::InvalidArguments
            {
                self.errors.set(errors_in_message(&failure.message));
            }
            self.running.set(None);
            let outcome = Outcome { result: reply.tool_result(), trace: reply.trace, milliseconds };
            self.outcome.set(Some(Rc::new(outcome)));
            dom::reveal(".view-tools .outcome > .line");
        });
    }
}

/// Half-typed JSON may have a secret anywhere, so the form's last arguments stand in for it.
fn without(
    (mut arguments, json): (Value, Option<String>),
    secrets: &[String],
) -> (Value, Option<String>) {
    if let Some(given) = arguments.as_object_mut() {
        given.retain(|name, _| !secrets.contains(name));
    }
    (arguments, json.filter(|_| secrets.is_empty()))
}

fn describe(update: Update) -> String {
    match update {
        Update::Progress { progress, total, message } => {
            let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            format!("{progress}{total} {}", message.unwrap_or_default())
        }
        Update::Log { data, .. } => data.parse().unwrap_or_else(|_| data.text().into()),
        Update::Waiting(_) => String::new(),
    }
}
