//! Leaves only those `$ref`s that any validator can follow, and finish following.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{
    lint::{Lint, Lints},
    tree,
};

/// How many schemas deep a compiler may have to go by way of references.
const CHAIN_DEPTH: usize = 256;
/// How many keywords a compiler may get by copying each target to where it is used.
const EXPANDED_KEYWORDS: usize = 50_000;

/// In how many ways references may lead a validator to one value.
const PATHS: usize = 1_000;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'$').remove(b'_').remove(b'-').remove(b'.').remove(b'~');

pub fn repair(schema: &mut Value, lints: &mut Lints) {
    rewrite_as_pointers(schema);
    let mut uses = count_uses(schema);
    uses.retain(|reference, _| {
        let resolves = tree::resolve(schema, reference).is_some();
        match (resolves, reference.starts_with('#')) {
            (true, _) => {}
            (false, true) => lints.add(Lint::BrokenReference(reference)),
            (false, false) => lints.add(Lint::OutsideReference(reference)),
        }
        resolves
    });
    let paths = (!expands_too_far(schema, &uses))
        .then(|| count_paths(schema, &uses, tree::applies_in_place))
        .filter(|paths| paths.values().all(|count| *count <= PATHS));
    match paths {
        // The others lead round in a circle without ever entering a part of the value.
        Some(paths) => uses.retain(|reference, _| {
            if !paths.contains_key(reference) {
                lints.add(Lint::BrokenReference(reference));
            }
            paths.contains_key(reference)
        }),
        None => {
            lints.add(Lint::TooComplex);
            uses.clear();
        }
    }
    keep_only(schema, &uses);
}

/// Removes the references whose targets a later repair took away.
pub fn remove_dangling(schema: &mut Value) {
    let mut uses = count_uses(schema);
    uses.retain(|reference, _| tree::resolve(schema, reference).is_some());
    keep_only(schema, &uses);
}

/// Whether the work of checking a value can grow faster than the value, as it gets deeper.
pub fn may_multiply(schema: &Value) -> bool {
    let uses = count_uses(schema);
    let paths = count_paths(schema, &uses, |keyword| !matches!(keyword, "$defs" | "definitions"));
    paths.len() < uses.len() || paths.values().any(|count| *count > PATHS)
}

pub fn pointer(steps: &[impl AsRef<str>]) -> String {
    steps.iter().fold("#".to_owned(), |mut pointer, step| {
        let step = step.as_ref().replace('~', "~0").replace('/', "~1");
        pointer.push('/');
        pointer.extend(utf8_percent_encode(&step, ESCAPED));
        pointer
    })
}

type Uses = BTreeMap<String, usize>;

fn count_uses(schema: &Value) -> Uses {
    let mut uses = Uses::new();
    tree::visit(schema, &mut |keywords| {
        if let Some(reference) = tree::reference(keywords) {
            *uses.entry(reference.to_owned()).or_default() += 1;
        }
    });
    uses
}

fn keep_only(schema: &mut Value, uses: &Uses) {
    tree::edit(schema, &mut |keywords| {
        if tree::reference(keywords).is_some_and(|reference| !uses.contains_key(reference)) {
            keywords.shift_remove("$ref");
        }
    });
}

/// Gives each target one spelling, and removes every `$id`: a client keeps them all in one table,
/// where one page's schema would take the place of another's.
fn rewrite_as_pointers(schema: &mut Value) {
    let mut aliases = HashMap::new();
    for section in ["$defs", "definitions"] {
        let definitions = schema[section].as_object().into_iter().flatten();
        for (name, definition) in definitions.filter(|(name, _)| name.len() <= 256) {
            let id = definition["$id"].as_str().map(str::to_owned);
            let anchor = definition["$anchor"].as_str().map(|anchor| format!("#{anchor}"));
            for alias in id.into_iter().chain(anchor) {
                aliases.insert(alias, pointer(&[section, name.as_str()]));
            }
        }
    }
    let base = schema["$id"].as_str().unwrap_or_default().trim_end_matches('#').to_owned();
    tree::edit(schema, &mut |keywords| {
        keywords.shift_remove("$id");
        let Some(Value::String(reference)) = keywords.get_mut("$ref") else { return };
        let local = match reference.strip_prefix(&base) {
            Some("") => "#",
            local => local.unwrap_or(reference),
        };
        let spelt = || tree::steps(local).map(|steps| pointer(&steps));
        if let Some(pointer) = aliases.get(reference.as_str()).cloned().or_else(spelt) {
            *reference = pointer;
        }
    });
}

fn expands_too_far(root: &Value, uses: &Uses) -> bool {
    // A chain passes through each target once at most, so their sum bounds the longest.
    let (mut depth, mut keywords) = (0, 0_usize);
    uses.iter().any(|(reference, count)| {
        let Some(target) = tree::resolve(root, reference) else { return false };
        depth += deepest_reference(target).unwrap_or(0);
        tree::visit(target, &mut |schema| {
            keywords = keywords.saturating_add(count * (1 + schema.len()))
        });
        depth > CHAIN_DEPTH || keywords > EXPANDED_KEYWORDS
    })
}

fn deepest_reference(schema: &Value) -> Option<usize> {
    let below = tree::children(schema).filter_map(|(_, child)| deepest_reference(child)).max();
    below.or(schema.get("$ref").map(|_| 0)).map(|depth| depth + 1)
}

/// For each reference, how many references one follows from it on, through the keywords that
/// `leads_on` names. One that leads to a circle is left out.
fn count_paths(root: &Value, uses: &Uses, leads_on: fn(&str) -> bool) -> Uses {
    let mut open = BTreeMap::new();
    for reference in uses.keys() {
        let mut next = Vec::new();
        tree::resolve(root, reference).inspect(|target| references_in(target, leads_on, &mut next));
        next.retain(|target| uses.contains_key(*target));
        open.insert(reference, next);
    }
    let mut paths = Uses::new();
    loop {
        let before = open.len();
        open.retain(|reference, next| {
            let add = |sum: usize, target: &&str| Some(sum.saturating_add(*paths.get(*target)?));
            let Some(count) = next.iter().try_fold(1, add) else { return true };
            paths.insert((*reference).clone(), count);
            false
        });
        if open.len() == before {
            return paths;
        }
    }
}

fn references_in<'a>(schema: &'a Value, leads_on: fn(&str) -> bool, found: &mut Vec<&'a str>) {
    found.extend(schema["$ref"].as_str());
    for (_, child) in tree::children(schema).filter(|(keyword, _)| leads_on(keyword)) {
        references_in(child, leads_on, found);
    }
}
