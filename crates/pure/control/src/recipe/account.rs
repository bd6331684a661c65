//! A recipe in plain words. The user consents to these, so nothing is cut or left out.

use serde_json::Value;
use tabmux_protocol::{
    recipe::{Account, Recipe},
    step::{Step, Verb},
};

use super::{
    Inputs,
    extract::DEFAULT_PAGES,
    request::{method, token_words},
    template::{self, Piece},
    url,
};
use crate::{target::Target, words::quoted};

pub fn account(recipe: &Recipe) -> Account {
    let inputs = Inputs::of(recipe);
    let step = |step: &Step| {
        let optional = template::inputs_of(step).into_iter().filter(|it| inputs.may_be_absent(it));
        match optional.collect::<Vec<_>>() {
            optional if optional.is_empty() => step_words(step),
            optional => format!("{} (skipped without {})", step_words(step), optional.join(" or ")),
        }
    };
    let returned = recipe.steps.iter().enumerate().filter_map(|(index, step)| {
        let what = if step.verb == Verb::Read { "what is read in" } else { "the answer to" };
        Some(format!("{}: {what} step {}", quoted(step.key.as_ref()?), index + 1))
    });
    let cautions = recipe.steps.iter().enumerate().flat_map(|(index, step)| {
        cautions(step).into_iter().map(move |caution| format!("Step {} {caution}.", index + 1))
    });
    let start = (recipe.steps.first().is_some_and(|it| it.verb != Verb::Goto)).then(|| {
        "It starts on the page of the site that you have open, or else its home page.".into()
    });
    Account {
        name: recipe.name.clone(),
        description: recipe.description.clone(),
        inputs: inputs.declared.iter().map(|(name, it)| input_words(name, it, &inputs)).collect(),
        steps: recipe.steps.iter().map(step).collect(),
        returns: returned.chain(["\"url\": the address of the last page".into()]).collect(),
        cautions: start.into_iter().chain(cautions).collect(),
    }
}

fn input_words(name: &str, schema: &Value, inputs: &Inputs) -> String {
    let mut rest = schema.as_object().cloned().unwrap_or_default();
    let mut take =
        |key| rest.shift_remove(key).map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
    let (kind, description) = (take("type"), take("description"));
    let facts = [
        kind.map(|kind| kind.replace("string", "text")),
        (!inputs.is_required(name)).then(|| "optional".into()),
        (!rest.is_empty()).then(|| Value::Object(rest).to_string()),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let description = description.map(|it| format!(": {}", quoted(&it))).unwrap_or_default();
    format!("{{{{{name}}}}} ({facts}){description}")
}

fn target_words(written: &Option<String>) -> Option<String> {
    Some(template::target(written.as_ref()?).ok()?.to_string())
}

pub fn step_words(step: &Step) -> String {
    let (target, value) = (target_words(&step.target), step.value.as_deref().map(quoted));
    let after = |word: &str, part: Option<String>| part.map(|part| format!("{word} {part}"));
    let json = |json: &Option<_>| json.as_ref().map(|it| template::structure(it).to_string());
    let verb = |words: &str| Some(words.to_owned());
    let parts = match step.verb {
        Verb::Goto => vec![verb("go to"), value],
        Verb::Back => vec![verb("go back")],
        Verb::Reload => vec![verb("reload the page")],
        Verb::Close => vec![verb("close the tab")],
        Verb::Fill => vec![verb("fill"), target, after("with", value)],
        Verb::Select | Verb::Press => vec![Some(step.verb.to_string()), value, after("in", target)],
        Verb::Check if value.is_some() => {
            vec![verb("check or uncheck"), target, after("by", value)]
        }
        Verb::Drag => vec![verb("drag"), target, after("to", target_words(&step.to))],
        Verb::Upload => {
            vec![verb("upload"), step.files.as_ref().map(|it| it.join(", ")), after("to", target)]
        }
        Verb::Wait => vec![verb("wait for"), target, value],
        Verb::WaitGone => vec![verb("wait for"), target, value, verb("to go")],
        Verb::Accept | Verb::Dismiss => {
            vec![Some(format!("{} the dialog", step.verb)), after("with", value)]
        }
        Verb::Read => vec![
            verb("read"),
            step.each.as_ref().map(|each| format!("each {} in", quoted(each))),
            target,
            after("with the fields", json(&step.fields)),
            target_words(&step.next).map(|next| {
                format!("and click {next} for up to {} pages", step.pages.unwrap_or(DEFAULT_PAGES))
            }),
        ],
        Verb::Request => vec![
            Some(format!("send {}", method(step))),
            value,
            after("with the headers", json(&step.headers)),
            after("with the body", json(&step.body)),
        ],
        other => vec![Some(other.to_string().replace('_', "-")), target, value],
    };
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn cautions(step: &Step) -> Vec<String> {
    let is_open = |written: &String| match template::target(written)
        .as_ref()
        .map(Target::without_narrowing)
    {
        Ok(Target::Named { name, .. }) => {
            template::inputs_in(name).next().is_some() && !has_fixed_words(name)
        }
        Ok(Target::Css(selector)) => template::inputs_in(selector).next().is_some(),
        _ => false,
    };
    let has_address = matches!(step.verb, Verb::Goto | Verb::Request);
    let is_any_body = step.body.as_ref().is_some_and(|it| {
        template::structure(it).as_str().and_then(template::whole_input).is_some()
    });
    let mut cautions: Vec<String> = [
        (has_address && url::is_any_page(step.value.as_deref()))
            .then_some("lets its caller choose any page of the site"),
        [&step.target, &step.to, &step.next]
            .into_iter()
            .flatten()
            .any(is_open)
            .then_some("lets its caller choose any element of the page"),
        is_any_body.then_some("lets its caller write the whole request body"),
        step.files.is_some().then_some("sends files from the agent's folder"),
    ]
    .into_iter()
    .flatten()
    .map(str::to_owned)
    .collect();
    for template in template::templates(step) {
        for piece in template::pieces(&template).unwrap_or_default() {
            if let Piece::Token(source, name) = piece {
                cautions
                    .push(format!("sends the site the value of its {}", token_words(source, name)));
            }
        }
    }
    cautions
}

fn has_fixed_words(template: &str) -> bool {
    let is_fixed = |piece: &Piece| matches!(piece, Piece::Text(text) if !text.trim().is_empty());
    template::pieces(template).unwrap_or_default().iter().any(is_fixed)
}
