//! How a tool's definition or a recipe has changed, line by line.

use tabmux_protocol::{Json, tool::Definition};

use crate::words::pretty;

/// Past this many pairs of lines, the changed part is shown as replaced whole.
const MOST_COMPARISONS: usize = 1_000_000;
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    Removed,
    Added,
}

/// Neighbouring lines with one mark.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub mark: Mark,
    pub text: String,
}

/// The parts that differ, each under its name.
pub fn definitions(then: &Definition, now: &Definition) -> Vec<(&'static str, Vec<Run>)> {
    let text = |schema: &Option<Json>| schema.as_ref().map(pretty).unwrap_or_default();
    let parts = [
        ("Description", then.description.clone(), now.description.clone()),
        ("Input schema", text(&then.input_schema), text(&now.input_schema)),
        ("Output schema", text(&then.output_schema), text(&now.output_schema)),
        ("Hints", text(&then.annotations), text(&now.annotations)),
    ];
    let changed = parts.into_iter().filter(|(_, old, new)| old != new);
    changed.map(|(name, old, new)| (name, between(&old, &new))).collect()
}

pub fn between(old: &str, new: &str) -> Vec<Run> {
    runs(&lines(old, new))
}

pub fn lines<'a>(old: &'a str, new: &'a str) -> Vec<(Mark, &'a str)> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_end.take_while(|(old, new)| old == new).count();
    let middle = align(&old[start..old.len() - end], &new[start..new.len() - end]);
    let ending = marked(Mark::Same, &old[old.len() - end..]);
    marked(Mark::Same, &old[..start]).chain(middle).chain(ending).collect()
}

fn marked<'a>(mark: Mark, lines: &[&'a str]) -> impl Iterator<Item = (Mark, &'a str)> {
    lines.iter().map(move |line| (mark, *line))
}

/// Keeps a longest common subsequence.
fn align<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(Mark, &'a str)> {
    let (mut aligned, mut i, mut j) = (Vec::new(), 0, 0);
    if old.len().saturating_mul(new.len()) <= MOST_COMPARISONS {
        let mut common = vec![vec![0_u16; new.len() + 1]; old.len() + 1];
        for i in (0..old.len()).rev() {
            for j in (0..new.len()).rev() {
                common[i][j] = match old[i] == new[j] {
                    true => common[i + 1][j + 1] + 1,
                    false => common[i + 1][j].max(common[i][j + 1]),
                };
            }
        }
        while i < old.len() && j < new.len() {
            let (mark, line) = match old[i] == new[j] {
                true => (Mark::Same, old[i]),
                false if common[i + 1][j] >= common[i][j + 1] => (Mark::Removed, old[i]),
                false => (Mark::Added, new[j]),
            };
            aligned.push((mark, line));
            i += usize::from(mark != Mark::Added);
            j += usize::from(mark != Mark::Removed);
        }
    }
    aligned.extend(marked(Mark::Removed, &old[i..]).chain(marked(Mark::Added, &new[j..])));
    aligned
}

/// Joins the lines, and leaves out the middle of each long unchanged stretch.
fn runs(lines: &[(Mark, &str)]) -> Vec<Run> {
    let run = |group: &[(Mark, &str)]| {
        let mark = group[0].0;
        let mut lines: Vec<&str> = group.iter().map(|(_, line)| *line).collect();
        if mark == Mark::Same && lines.len() > 2 * CONTEXT_LINES + 1 {
            lines.splice(CONTEXT_LINES..group.len() - CONTEXT_LINES, ["…"]);
        }
        Run { mark, text: lines.join("\n") }
    };
    lines.chunk_by(|one, next| one.0 == next.0).map(run).collect()
}
