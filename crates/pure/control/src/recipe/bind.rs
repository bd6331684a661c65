//! From a recipe and a call's arguments to steps that can run.

use serde_json::{Map, Value};
use tabmux_protocol::{
    Json, Origin,
    control::Upload,
    recipe::Recipe,
    step::{Step, Verb},
};

use super::{
    Inputs, account, call_of, extract, request,
    template::{self, Values},
    url,
};
use crate::{
    Progress,
    plan::{self, Deed, Detail, NO_FILES},
    target::Target,
    words::{MASK, is_marked_secret, sounds_secret},
};

pub struct Bound {
    pub(crate) deeds: Vec<Deed>,
    /// With the inputs' names, and no argument.
    pub(crate) words: Vec<String>,
    /// For each step, whether a wrong argument could make it fail.
    pub(super) rests_on_input: Vec<bool>,
    /// For each step, its target without the row that an argument names.
    pub(super) in_any_row: Vec<Option<Target>>,
}

impl Bound {
    pub(super) fn taken(&self) -> impl Iterator<Item = &Deed> {
        self.deeds.iter().filter(|deed| !matches!(deed.detail, Detail::Skipped))
    }

    pub fn starts_with_goto(&self) -> bool {
        self.taken().next().is_some_and(|deed| deed.verb == Verb::Goto)
    }

    /// Whether the page stays as it is.
    pub fn touches_nothing(&self) -> bool {
        self.taken().all(touches_nothing)
    }

    pub fn only_requests(&self) -> bool {
        self.taken().all(|deed| deed.verb == Verb::Request)
    }

    pub fn navigates_itself(&self) -> bool {
        self.taken()
            .any(|it| matches!(it.verb, Verb::Goto | Verb::Back | Verb::Reload | Verb::Close))
    }
}

pub(super) fn touches_nothing(deed: &Deed) -> bool {
    match &deed.detail {
        Detail::Read(extraction) => extraction.next.is_none(),
        Detail::Request(..) | Detail::Skipped => true,
        _ => matches!(deed.verb, Verb::Wait | Verb::WaitGone),
    }
}

/// `files` are those that the arguments name.
pub fn bind(
    site: &Origin,
    recipe: &Recipe,
    arguments: &Json,
    files: Vec<Upload>,
) -> Result<Bound, String> {
    let (inputs, call) = (Inputs::of(recipe), call_of(recipe));
    let paths = call.paths(arguments);
    if paths.len() != files.len() {
        return Err(NO_FILES.into());
    }
    let files: Vec<_> = paths.iter().map(|(input, _)| *input).zip(files).collect();
    let mut given: Map<String, Value> = arguments.parse().unwrap_or_default();
    for (name, schema) in inputs.declared.iter().filter(|(name, _)| !call.files.contains(name)) {
        let value = given.entry(name).or_insert(Value::Null);
        if value.is_null() {
            *value = schema["default"].clone();
        }
    }
    given.retain(|_, value| !value.is_null());
    let values = Values(given);
    let bind_step = |(index, step): (usize, &Step)| {
        if !template::inputs_of(step).iter().all(|input| values.0.contains_key(input)) {
            return Ok(Deed {
                verb: step.verb,
                target: None,
                value: None,
                detail: Detail::Skipped,
            });
        }
        deed(site, step, &values, &files).map_err(|why| format!("in step {}, {why}", index + 1))
    };
    let deeds: Vec<_> = recipe.steps.iter().enumerate().map(bind_step).collect::<Result<_, _>>()?;
    let words = recipe.steps.iter().zip(&deeds).map(|(step, deed)| match deed.detail {
        Detail::Skipped => format!("skip: {}", account::step_words(step)),
        _ => account::step_words(step),
    });
    let bound = Bound {
        words: words.collect(),
        rests_on_input: recipe.steps.iter().map(rests_on_input).collect(),
        in_any_row: recipe.steps.iter().map(in_any_row).collect(),
        deeds,
    };
    if bound.taken().next().is_none() {
        return Err("each of its steps needs an argument that is absent".into());
    }
    Ok(bound)
}

fn rests_on_input(step: &Step) -> bool {
    let value = step.value.clone().filter(|_| step.verb != Verb::Fill);
    !template::inputs_of(&Step { value, ..step.clone() }).is_empty()
}

fn in_any_row(step: &Step) -> Option<Target> {
    let Target::Within(inner, _) = template::target(step.target.as_ref()?).ok()? else {
        return None;
    };
    Some(*inner).filter(|inner| !inner.to_string().contains("{{"))
}

pub(super) fn deed(
    site: &Origin,
    step: &Step,
    values: &Values,
    files: &[(&str, Upload)],
) -> Result<Deed, String> {
    let mut plain = step.clone();
    let written = step.value.as_deref().unwrap_or_default();
    for target in [&mut plain.target, &mut plain.to].into_iter().flatten() {
        *target = template::target(target)?.to_string();
    }
    match step.verb {
        _ if step.value.is_none() => {}
        Verb::Goto => plain.value = Some(url::bind(site, written, values)?),
        Verb::Press | Verb::Scroll if template::inputs_in(written).next().is_some() => {
            return Err("its value is fixed, and takes no input".into());
        }
        Verb::Check => {
            let wanted = template::whole_input(written).and_then(|it| values.0[it].as_bool());
            let is_on = wanted.ok_or("its value can only be an input of the type boolean")?;
            (plain.verb, plain.value) = (if is_on { Verb::Check } else { Verb::Uncheck }, None);
        }
        _ => plain.value = Some(values.fill(written)?),
    }
    let mut uploads = Vec::new();
    for path in step.files.iter().flatten() {
        let input = template::whole_input(path).ok_or("each of its files must be one {{input}}")?;
        uploads.extend(files.iter().filter(|(own, _)| *own == input).map(|(_, it)| it.clone()));
    }
    plain.files = Some(uploads.iter().map(|file| file.name.clone()).collect());
    let mut deed = plan::deed(&plain, &mut uploads.into_iter())?;
    deed.target = step.target.as_deref().map(|it| values.target(it)).transpose()?;
    match (step.verb, &step.to) {
        (Verb::Read, _) => deed.detail = Detail::Read(extract::bind(step, values)?),
        (Verb::Request, _) => {
            deed.detail = Detail::Request(request::bind(site, step, values)?, step.key.clone());
        }
        (_, Some(to)) => deed.detail = Detail::DropOn(values.target(to)?),
        _ => {}
    }
    Ok(deed)
}

/// Without those that go into a secret field. Until the page has said which do, words must tell.
pub fn logged_arguments(recipe: &Recipe, arguments: &Json, progress: Option<&Progress>) -> Json {
    let Ok(mut given) = arguments.parse::<Map<String, Value>>() else { return arguments.clone() };
    let declared = Inputs::of(recipe).declared;
    let mut secrets: Vec<&str> =
        declared.iter().filter(|(_, it)| is_marked_secret(it)).map(|(name, _)| &**name).collect();
    for (index, step) in recipe.steps.iter().enumerate() {
        let (Verb::Fill | Verb::Select | Verb::Accept, Some(value)) = (step.verb, &step.value)
        else {
            continue;
        };
        let seen = progress.and_then(|it| it.traces.get(&(index, false))).map(|it| it.is_secret);
        let words = format!("{} {value}", step.target.as_deref().unwrap_or_default());
        if seen.unwrap_or_else(|| sounds_secret(&words)) {
            secrets.extend(template::inputs_in(value));
        }
    }
    for name in secrets {
        given.get_mut(name).into_iter().for_each(|value| *value = MASK.into());
    }
    Json::of(&given)
}
