//! Lints of what a definition says in words. They know English alone.

use std::collections::BTreeMap;

use serde_json::Value;
use tabmux_protocol::{text, tool::Definition};

use crate::lint::{Lint, Lints};

/// Each is a whole description.
const PLACEHOLDERS: &str = "|todo|tbd|tba|wip|fixme|xxx|foo|bar|asdf|test|testing|desc|description|\
    placeholder|n a|none|null|undefined|object object|string|tool|a tool|my tool|test tool|\
    example tool|sample tool|tool description|no description|description here|\
    description goes here|your description here|add description|add a description|\
    add description here|describe your tool|describe the tool|coming soon";
/// Each begins one. A to-do list's tool may begin with "Todo".
const MARKERS: [&str; 7] = ["TODO:", "TODO(", "TODO -", "todo:", "FIXME", "TBD", "Lorem ipsum"];

const DESTRUCTIVE_VERBS: &str = "delete remove destroy drop erase purge wipe clear reset cancel \
    revoke overwrite truncate terminate kill uninstall unsubscribe discard deactivate";
const READING_WORDS: &str = "get list read find search show view preview check count can is has \
    should describe explain estimate validate fetch query lookup simulate dry status history \
    info policy";

fn words(text: &str) -> Vec<String> {
    text::words(text).collect()
}

fn is_placeholder(description: &str) -> bool {
    let (description, said) = (description.trim(), words(description).join(" "));
    !description.is_empty()
        && (PLACEHOLDERS.split('|').any(|placeholder| placeholder == said)
            || MARKERS.iter().any(|marker| description.starts_with(marker))
            || said.starts_with("lorem ipsum"))
}

pub fn lint_tool(definition: &Definition, lints: &mut Lints) {
    let Definition { name, description, .. } = definition;
    if is_placeholder(description) || description.trim() == name {
        lints.add(Lint::Placeholder(None));
    }
    if definition.is_read_only()
        && let Some(verb) = destructive_verb(name, description)
    {
        lints.add(Lint::DestructiveButReadOnly(verb));
    }
}

fn destructive_verb(name: &str, description: &str) -> Option<&'static str> {
    let name = words(name);
    let only_reads = READING_WORDS.split(' ').any(|word| name.iter().any(|it| it == word));
    let opening = words(description).into_iter().next().unwrap_or_default();
    // The verb that a name begins with settles it: `delete_history` reads nothing.
    let said = name.iter().take(if only_reads { 1 } else { usize::MAX });
    let is_said = |verb: &&str| {
        said.clone().any(|word| word == verb) || [*verb, &format!("{verb}s")].contains(&&*opening)
    };
    DESTRUCTIVE_VERBS.split(' ').find(is_said)
}

pub fn lint_fields(schema: &Value, lints: &mut Lints) {
    let mut described = BTreeMap::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        match property["description"].as_str().unwrap_or_default().trim() {
            "" if property.get("$ref").is_some() => {}
            "" => lints.add(Lint::MissingFieldDescription(name)),
            // A form's label is often its field's name.
            text if is_placeholder(text) && words(text) != words(name) => {
                lints.add(Lint::Placeholder(Some(name)));
            }
            text => {
                if let Some(first) = described.insert(text, name) {
                    lints.add(Lint::DuplicateFieldDescription(first, name));
                }
            }
        }
    }
}
