//! From what the user does in a tab to steps, and from those to a recipe.

use serde_json::{Map, json};
use tabmux_protocol::{
    Json, Origin, TabId,
    control::Query,
    lesson::{Gesture, Lesson, LessonState, Taught},
    limits::STEPS,
    recipe::Recipe,
    step::{Step, Verb},
};

pub use super::account::step_words;
use super::{durable::goto, template};
use crate::target::Target;

const NAME_CHARS: usize = 30;

/// The user has gone there by the browser's own means, and not by the page's.
pub fn note_visit(lesson: &mut Lesson, url: &str) {
    if Origin::of_url(url).as_ref() == Some(&lesson.site) {
        lesson.steps.pop_if(|last| last.step.verb == Verb::Goto);
        push(lesson, goto(&lesson.site, url), String::new());
    }
}

/// A recipe stays in one tab, so it goes to the page that a click has opened in another.
pub fn note_new_tab(lesson: &mut Lesson, tab: TabId, url: &str) {
    if Origin::of_url(url).as_ref() == Some(&lesson.site) {
        lesson.steps.pop_if(|last| last.step.verb == Verb::Click);
        lesson.tab = tab;
        note_visit(lesson, url);
    }
}

pub fn note(lesson: &mut Lesson, gesture: Gesture) {
    let written = |query: Query| Some(template::literal(&Target::of_query(query).to_string()));
    let on = |verb, query| Step::of(verb, written(query), None);
    let with = |verb, query, value: Option<String>| {
        Step::of(verb, written(query), value.as_deref().map(template::literal))
    };
    let (step, label) = match gesture {
        Gesture::Click(target) => (on(Verb::Click, target), String::new()),
        Gesture::DoubleClick(target) => (on(Verb::DoubleClick, target), String::new()),
        Gesture::Type { field, label, value } => (with(Verb::Fill, field, value), label),
        Gesture::Choose { list, label, option } => (with(Verb::Select, list, option), label),
        Gesture::Toggle { target, label, is_on } => {
            (on(if is_on { Verb::Check } else { Verb::Uncheck }, target), label)
        }
        Gesture::Press { key, target } => {
            (Step::of(Verb::Press, target.and_then(written), Some(key)), String::new())
        }
        Gesture::Attach(field) => {
            // What was clicked has opened the chooser, and is what there is to see.
            let opener = lesson.steps.pop_if(|last| last.step.verb == Verb::Click);
            let target = opener.map_or(written(field), |it| it.step.target);
            (Step::of(Verb::Upload, target, None), "file".into())
        }
        Gesture::Answer { is_accepted, has_text } => {
            let verb = if is_accepted { Verb::Accept } else { Verb::Dismiss };
            (Step::of(verb, None, None), if has_text { "answer" } else { "" }.into())
        }
        Gesture::Mark { target, each } => {
            lesson.state = LessonState::Watching;
            (Step { each, ..on(Verb::Read, target) }, "result".into())
        }
        Gesture::Unmark => return lesson.state = LessonState::Watching,
    };
    let replaced: &[Verb] = match step.verb {
        Verb::Fill | Verb::Select | Verb::DoubleClick => {
            &[Verb::Click, Verb::DoubleClick, step.verb]
        }
        Verb::Check | Verb::Uncheck => &[Verb::Check, Verb::Uncheck],
        _ => &[],
    };
    let is_replaced =
        |last: &mut Taught| last.step.target == step.target && replaced.contains(&last.step.verb);
    while lesson.steps.pop_if(is_replaced).is_some() {}
    if step.verb == Verb::Fill && step.value.is_none() {
        // The field has turned out to be a secret one.
        let earlier = lesson
            .steps
            .iter_mut()
            .filter(|it| it.step.verb == Verb::Fill && it.step.target == step.target);
        earlier.for_each(|it| it.step.value = None);
    }
    push(lesson, step, label);
}

fn push(lesson: &mut Lesson, step: Step, label: String) {
    lesson.steps.push(Taught { step, label });
    if lesson.steps.len() >= STEPS {
        lesson.state = LessonState::Over;
    }
}

/// What the user can name in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    /// With no name, the value stays as it was recorded.
    Optional,
    /// Nothing was recorded, so only an input can give it.
    Required,
    Returned,
}

pub fn slot(Taught { step, label }: &Taught) -> Option<Slot> {
    match step.verb {
        Verb::Read => Some(Slot::Returned),
        Verb::Fill | Verb::Select if step.value.is_some() => Some(Slot::Optional),
        Verb::Fill | Verb::Select => Some(Slot::Required),
        Verb::Check | Verb::Uncheck => Some(Slot::Optional),
        _ => (!label.is_empty()).then_some(Slot::Required),
    }
}

/// For each step. What was typed is an input, and what was picked stays as it was.
pub fn suggested_names(steps: &[Taught]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for taught in steps {
        let is_named =
            slot(taught).is_some_and(|it| it != Slot::Optional || taught.step.verb == Verb::Fill);
        let lower: String = taught.label.to_lowercase().chars().take(NAME_CHARS).collect();
        let words: Vec<_> = lower
            .split(|it: char| !it.is_ascii_alphanumeric())
            .filter(|it| !it.is_empty())
            .collect();
        let stem = if words.is_empty() { "text".into() } else { words.join("_") };
        let mut numbered =
            (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") });
        let name = numbered.find(|it| !names.contains(it)).filter(|_| is_named);
        names.push(name.unwrap_or_default());
    }
    names
}

/// `names` has one for each step, which may be empty.
pub fn recipe(
    name: &str,
    description: &str,
    taught: &[Taught],
    names: &[String],
) -> Result<Recipe, String> {
    let (mut steps, mut properties, mut typed) = (Vec::new(), Map::new(), Vec::new());
    for (index, (taught, name)) in taught.iter().zip(names).enumerate() {
        let (mut step, name) = (taught.step.clone(), name.trim());
        step.target = step.target.map(|target| with_inputs(target, &typed));
        match slot(taught) {
            Some(Slot::Required | Slot::Returned) if name.is_empty() => {
                return Err(format!("Step {} needs a name.", index + 1));
            }
            Some(Slot::Returned) => step.key = Some(name.into()),
            Some(_) if !name.is_empty() => {
                let input = format!("{{{{{name}}}}}");
                let mut schema = json!({ "type": "string", "description": taught.label });
                match step.verb {
                    Verb::Upload => step.files = Some(vec![input]),
                    Verb::Check | Verb::Uncheck => {
                        (step.verb, step.value, schema["type"]) =
                            (Verb::Check, Some(input), "boolean".into());
                    }
                    _ => match step.value.replace(input.clone()) {
                        Some(value) => typed.push((value, input)),
                        None => schema["writeOnly"] = true.into(),
                    },
                }
                properties.entry(name).or_insert(schema);
            }
            _ => {}
        }
        steps.push(step);
    }
    let required: Vec<_> = properties.keys().collect();
    let schema = json!({ "type": "object", "required": required, "properties": properties });
    Ok(Recipe {
        name: name.trim().into(),
        description: description.trim().into(),
        input_schema: (!properties.is_empty()).then(|| Json::of(&schema)),
        steps,
    })
}

/// What is picked by a text that was typed, such as a search's result, follows that input.
fn with_inputs(written: String, typed: &[(String, String)]) -> String {
    let follow = |text: String| {
        let input = typed.iter().rfind(|(value, _)| !text.is_empty() && value.trim() == text);
        input.map_or(text, |(_, input)| input.clone())
    };
    match Target::parse(&written) {
        Ok(Target::Within(inner, text)) => Target::Within(inner, follow(text)).to_string(),
        Ok(Target::Named { role, name })
            if matches!(role.as_deref(), None | Some("link" | "option" | "clickable")) =>
        {
            Target::Named { role, name: follow(name) }.to_string()
        }
        _ => written,
    }
}
