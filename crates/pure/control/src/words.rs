//! Tasks and steps in words, for the user, the log and the agent.

use std::{collections::BTreeMap, fmt::Write};

use serde_json::Value;
use tabmux_protocol::{
    mask,
    step::{Verb, fate},
    text::shortened,
};

use crate::{
    Progress, Task,
    plan::{Deed, Detail},
    target::Target,
};

pub const MASK: &str = "••••";
const LOGGED_CHARS: usize = 200;
const PROPOSED_CHARS: usize = 2_000;
const SECRET_WORDS: [&str; 7] = ["pass", "card", "code", "cvc", "cvv", "otp", "pin\""];

/// In JSON's quotes, and on one line by anyone's idea of a line.
pub fn quoted(text: &str) -> String {
    let json = Value::from(text).to_string();
    let breaks = |it: char| matches!(it, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}');
    if !json.contains(breaks) {
        return json;
    }
    json.chars().fold(String::new(), |mut out, it| {
        _ = if breaks(it) { write!(out, "\\u{:04x}", it as u32) } else { out.write_char(it) };
        out
    })
}

/// For a field that the page has not been asked about.
pub(crate) fn sounds_secret(target: &str) -> bool {
    let lower = target.to_lowercase();
    SECRET_WORDS.iter().any(|word| lower.contains(word))
}

pub(crate) fn is_marked_secret(schema: &Value) -> bool {
    schema["writeOnly"] == true || schema["format"] == "password"
}

/// The inputs that may hold a secret at any depth, by their mark or their name.
pub fn secret_inputs(schema: &Value) -> Vec<String> {
    let inputs = schema["properties"].as_object().into_iter().flatten();
    let may_hold_one = |(name, input): &(&String, &Value)| {
        sounds_secret(name)
            || [input, &input["items"]]
                .iter()
                .any(|it| is_marked_secret(it) || !secret_inputs(it).is_empty())
    };
    inputs.filter(may_hold_one).map(|(name, _)| name.clone()).collect()
}

/// What is typed is shown only `for_user`, since nothing says yet which field is a secret one.
pub(crate) fn of_task(task: &Task, names: &BTreeMap<u32, String>, for_user: bool) -> Vec<String> {
    let name = |target: &Target| match target {
        Target::Ref(reference) => {
            names.get(reference).cloned().unwrap_or_else(|| target.to_string())
        }
        _ => shortened(&target.to_string(), PROPOSED_CHARS),
    };
    let part = |target: &Option<Target>| target.as_ref().map_or("the page".into(), name);
    match task {
        Task::Read(reading) => {
            vec![format!("read the {} of {}", reading.mode.name(), part(&reading.target))]
        }
        Task::Screenshot { target, .. } => vec![format!("take a screenshot of {}", part(target))],
        Task::Recipe(bound, _) => bound.words.clone(),
        Task::Identify(_) => vec!["find what the refs of a recipe stand for".into()],
        Task::Act(deeds) => {
            let words = |deed: &Deed| {
                let target = deed.target.as_ref().map(name);
                let shows = for_user && !target.as_deref().is_some_and(sounds_secret);
                let to = if let Detail::DropOn(to) = &deed.detail { Some(name(to)) } else { None };
                sentence(deed, target, to, shows.then_some(PROPOSED_CHARS))
            };
            deeds.iter().map(words).collect()
        }
    }
}

/// Once the page has said what its target is.
pub(crate) fn of_deed(
    deed: &Deed,
    target: Option<String>,
    to: Option<String>,
    is_secret: bool,
) -> String {
    sentence(deed, target, to, (!is_secret).then_some(LOGGED_CHARS))
}

fn sentence(
    deed: &Deed,
    target: Option<String>,
    to: Option<String>,
    typed_chars: Option<usize>,
) -> String {
    let value = deed.value.as_deref();
    let plain = value.map(|value| quoted(&shortened(value, LOGGED_CHARS)));
    let typed =
        value.map(|it| typed_chars.map_or(MASK.into(), |chars| quoted(&shortened(it, chars))));
    let after = |word: &str, part: Option<String>| part.map(|part| format!("{word} {part}"));
    let parts = match (deed.verb, &deed.detail) {
        (Verb::Fill, _) => [target, after("with", typed)],
        (Verb::Select, _) => [typed, after("in", target)],
        (Verb::Accept, _) => [Some("the dialog".into()), after("with", typed)],
        (Verb::Goto, _) => {
            [value.map(|url| quoted(&mask::url(&shortened(url, PROPOSED_CHARS)))), None]
        }
        (_, Detail::Key(key)) if key.text.trim().is_empty() => [plain, after("in", target)],
        (_, Detail::Key(_)) => [typed, after("in", target)],
        (_, Detail::DropOn(_)) => [target, after("to", to)],
        (_, Detail::Files(files)) => {
            let names: Vec<_> = files.iter().map(|file| quoted(&file.name)).collect();
            [Some(names.join(", ")), after("to", target)]
        }
        _ => [target, plain],
    };
    [Some(deed.verb.to_string())].into_iter().chain(parts).flatten().collect::<Vec<_>>().join(" ")
}

impl Progress {
    pub fn fate(&self) -> String {
        fate(self.done, self.steps.len(), self.is_acting)
    }
}
