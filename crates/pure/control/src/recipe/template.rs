//! Text with `{{input}}`s in it. It is split once, so that what an argument brings is never expanded.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tabmux_protocol::{Json, control::TokenSource, step::Step};

use crate::target::Target;

pub enum Piece<'a> {
    Text(&'a str),
    Input(&'a str),
    Token(TokenSource, &'a str),
}

pub fn pieces(mut rest: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once("{{") {
        pieces.extend((!before.is_empty()).then_some(Piece::Text(before)));
        if let Some(after) = after.strip_prefix("{{") {
            pieces.push(Piece::Text("{{"));
            rest = after;
            continue;
        }
        let name;
        (name, rest) =
            after.split_once("}}").ok_or("a {{ has no }}. For the text itself, write {{{{")?;
        pieces.push(match name.trim().split_once(':') {
            Some(("cookie", name)) => Piece::Token(TokenSource::Cookie, name),
            Some(("meta", name)) => Piece::Token(TokenSource::Meta, name),
            Some(("field", name)) => Piece::Token(TokenSource::Field, name),
            _ => Piece::Input(name.trim()),
        });
    }
    pieces.extend((!rest.is_empty()).then_some(Piece::Text(rest)));
    Ok(pieces)
}

/// As a template that stands for itself.
pub fn literal(text: &str) -> String {
    text.replace("{{", "{{{{")
}

pub fn whole_input(template: &str) -> Option<&str> {
    if let [Piece::Input(name)] = pieces(template).ok()?[..] { Some(name) } else { None }
}

pub fn inputs_in(template: &str) -> impl Iterator<Item = &str> {
    let pieces = pieces(template).unwrap_or_default().into_iter();
    pieces.filter_map(|piece| if let Piece::Input(name) = piece { Some(name) } else { None })
}

/// Models often write an object as a JSON string.
pub fn structure(json: &Json) -> Value {
    match json.parse().unwrap_or_default() {
        Value::String(text) => {
            let inner = serde_json::from_str(&text).ok();
            inner
                .filter(|it: &Value| it.is_object() || it.is_array())
                .unwrap_or(Value::String(text))
        }
        value => value,
    }
}

/// The names and texts of an object such as `headers`.
pub fn pairs(field: &str, json: Option<&Json>) -> Result<Vec<(String, String)>, String> {
    let wrong = || format!("`{field}` must be an object whose values are strings");
    let Some(json) = json else { return Ok(Vec::new()) };
    let Value::Object(pairs) = structure(json) else { return Err(wrong()) };
    let pair = |(name, value): (String, Value)| match name.contains("{{") {
        true => Err(format!("the names in `{field}` are fixed, and take no input")),
        false => Ok((name, value.as_str().ok_or_else(wrong)?.to_owned())),
    };
    pairs.into_iter().map(pair).collect()
}

/// A bare `{{input}}` is the text to look for, like any other argument in a target.
pub fn target(written: &str) -> Result<Target, String> {
    match whole_input(written.trim()) {
        Some(_) => Ok(Target::Named { role: None, name: written.trim().into() }),
        None => Target::parse(written),
    }
}

/// Every text of the step that may have inputs.
pub fn templates(step: &Step) -> Vec<String> {
    fn of_target(target: Target, found: &mut Vec<String>) {
        match target {
            Target::Ref(_) => {}
            Target::Named { name: text, .. } | Target::Css(text) => found.push(text),
            Target::Within(inner, text) => {
                of_target(*inner, found);
                found.push(text);
            }
        }
    }
    fn of_value(value: Value, found: &mut Vec<String>) {
        match value {
            Value::String(text) => found.push(text),
            Value::Array(items) => items.into_iter().for_each(|it| of_value(it, found)),
            Value::Object(fields) => fields.into_values().for_each(|it| of_value(it, found)),
            _ => {}
        }
    }
    let mut found: Vec<_> = step.value.iter().chain(step.files.iter().flatten()).cloned().collect();
    let targets = [&step.target, &step.to, &step.next].into_iter().flatten();
    targets.filter_map(|it| target(it).ok()).for_each(|it| of_target(it, &mut found));
    step.headers.iter().chain(&step.body).for_each(|it| of_value(structure(it), &mut found));
    found
}

pub fn inputs_of(step: &Step) -> BTreeSet<String> {
    templates(step).iter().flat_map(|it| inputs_in(it)).map(str::to_owned).collect()
}

/// A call's arguments, with the defaults. It has each input of the steps that it is used on.
pub struct Values(pub Map<String, Value>);

impl Values {
    pub fn text(&self, input: &str) -> String {
        fn plain(value: &Value) -> String {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        }
        match &self.0[input] {
            Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join("\n"),
            value => plain(value),
        }
    }

    /// `put` gets what there is so far, an input's name and its text.
    pub fn fill_with(
        &self,
        template: &str,
        mut put: impl FnMut(&mut String, &str, String) -> Result<(), String>,
    ) -> Result<String, String> {
        let mut filled = String::new();
        for piece in pieces(template)? {
            match piece {
                Piece::Text(text) => filled += text,
                Piece::Input(name) => put(&mut filled, name, self.text(name))?,
                Piece::Token(..) => {
                    return Err("a token can stand only in a request's headers and body".into());
                }
            }
        }
        Ok(filled)
    }

    pub fn fill(&self, template: &str) -> Result<String, String> {
        self.fill_with(template, |filled, _, text| {
            *filled += &text;
            Ok(())
        })
    }

    pub fn target(&self, written: &str) -> Result<Target, String> {
        self.in_target(target(written)?)
    }

    fn in_target(&self, target: Target) -> Result<Target, String> {
        let fill = |template: &str, escape: fn(&mut String, &str)| {
            self.fill_with(template, |filled, name, text| match text.trim().is_empty() {
                true => Err(format!("`{name}` names an element, so it cannot be empty")),
                false => {
                    escape(filled, &text);
                    Ok(())
                }
            })
        };
        Ok(match target {
            Target::Ref(_) => return Err("a ref does not last. Give a role and a name".into()),
            Target::Named { role, name } => {
                Target::Named { role, name: fill(&name, String::push_str)? }
            }
            Target::Css(selector) => Target::Css(fill(&selector, push_css)?),
            Target::Within(inner, text) => {
                Target::Within(Box::new(self.in_target(*inner)?), fill(&text, String::push_str)?)
            }
        })
    }
}

/// Escapes that mean the same inside a string and a name.
fn push_css(selector: &mut String, text: &str) {
    for letter in text.chars() {
        let starts_name = letter.is_ascii_digit() && selector.ends_with(['#', '.', '=']);
        match letter.is_ascii_alphanumeric() && !starts_name {
            true => selector.push(letter),
            false => *selector += &format!("\\{:x} ", letter as u32),
        }
    }
}
