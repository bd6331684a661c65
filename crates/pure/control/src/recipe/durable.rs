//! From steps that have just worked in a tab to steps that will work on any visit.

use tabmux_protocol::{
    Origin, mask,
    recipe::Recipe,
    step::{Step, Verb},
};

use super::{check::check, template};
use crate::{Trace, target::Target};

fn reference(written: &str) -> Option<u32> {
    if let Ok(Target::Ref(reference)) = Target::parse(written) { Some(reference) } else { None }
}

pub fn refs_of(recipe: &Recipe) -> Vec<(Verb, u32)> {
    let of_step = |step: &Step| {
        let targets =
            [(step.verb, &step.target), (Verb::Click, &step.to), (Verb::Click, &step.next)];
        targets.map(|(verb, written)| Some((verb, reference(written.as_ref()?)?)))
    };
    recipe.steps.iter().flat_map(of_step).flatten().collect()
}

/// `traces` are the tab's, oldest first, and `url` is where it is now.
pub fn make_durable(
    recipe: &mut Recipe,
    site: &Origin,
    traces: &[Trace],
    url: &str,
) -> Result<(), String> {
    let latest = || traces.iter().rev().filter(|trace| trace.site == *site);
    let trace_of = |step: &Step| {
        let written = step.target.as_deref().and_then(|it| Target::parse(it).ok());
        latest().find(|it| it.acted_on.is_some() && it.verb == step.verb && it.written == written)
    };
    let start = recipe.steps.iter().find_map(trace_of).and_then(|trace| trace.acted_on.clone());
    for (index, step) in recipe.steps.iter_mut().enumerate() {
        let is_fixed =
            step.value.as_ref().is_some_and(|it| template::inputs_in(it).next().is_none());
        let names_password = || step.target.iter().any(|it| it.to_lowercase().contains("password"));
        if matches!(step.verb, Verb::Fill | Verb::Select)
            && is_fixed
            && trace_of(step).map_or_else(names_password, |trace| trace.is_secret)
        {
            return Err(format!(
                "step {} would store a secret. Make its value an {{{{input}}}}",
                index + 1
            ));
        }
        let is_read = step.verb == Verb::Read;
        for (written, is_read) in
            [(&mut step.target, is_read), (&mut step.to, false), (&mut step.next, false)]
        {
            let Some(reference) = written.as_deref().and_then(reference) else { continue };
            let is_it = |it: &&Trace| {
                it.written == Some(Target::Ref(reference)) && (it.verb == Verb::Read) == is_read
            };
            let durable = latest().filter(is_it).find_map(|trace| trace.durable.as_ref());
            let durable = durable.ok_or_else(|| {
                format!("in step {}, e{reference} is stale, or nothing tells it from others. Give a role and a name", index + 1)
            })?;
            *written = Some(template::literal(&durable.to_string()));
        }
    }
    // First, so that an error has the agent's own numbers for the steps.
    check(site, recipe)?;
    if recipe.steps[0].verb != Verb::Goto {
        recipe.steps.insert(0, goto(site, start.as_deref().unwrap_or(url)));
    }
    check(site, recipe)
}

pub(super) fn goto(site: &Origin, url: &str) -> Step {
    let url = mask::url(url);
    let path = url.strip_prefix(&**site).unwrap_or(&url);
    Step::of(Verb::Goto, None, Some(template::literal(path)))
}
