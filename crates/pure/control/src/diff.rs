//! What a call has changed in an outline.

use std::collections::{BTreeMap, BTreeSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{outline::Line, part};

/// Aligning costs the square of this. Past it, lines that have only moved go unnoticed.
const ALIGNED_LINES: usize = 1_500;
const REMOVED_LINES: usize = 8;

pub struct Changes {
    /// Each with its mark: `+` new, `~` changed, `-` gone, and none for a parent.
    pub lines: Vec<Line>,
    /// Gone too, and not among the lines.
    pub more_removed: usize,
    /// Little of the page is as it was.
    pub is_another_page: bool,
}

pub fn between(old: &[Line], new: &[Line]) -> Changes {
    let (removed, added) = differing(old, new);
    let refs = |lines: &[Line], at: &[usize]| -> BTreeSet<u32> {
        at.iter().filter_map(|index| lines[*index].reference).collect()
    };
    let changed = &refs(old, &removed) & &refs(new, &added);
    let has_changed = |line: &Line| line.reference.is_some_and(|it| changed.contains(&it));
    let marked = |mark: &str, line: &Line| Line {
        depth: 0,
        text: format!("{mark} {line}"),
        reference: line.reference,
    };

    let (parents, mut shown) = (part::parents(new), BTreeMap::new());
    for &index in &added {
        if let Some(parent) = parents[index] {
            shown.entry(parent).or_insert(" ");
            // A bare `row` does not say which.
            if new[parent].is_row() {
                shown.entry(parent + 1).or_insert(" ");
            }
        }
        shown.insert(index, if has_changed(&new[index]) { "~" } else { "+" });
    }
    let gone = removed.iter().map(|index| &old[*index]);
    let gone: Vec<_> =
        gone.filter(|line| !has_changed(line) && line.text.contains(['"', '['])).collect();
    let gone_lines = gone
        .iter()
        .take(REMOVED_LINES)
        .map(|line| marked("-", &Line { depth: 0, reference: None, text: line.text.clone() }));
    Changes {
        lines: gone_lines
            .chain(shown.into_iter().map(|(index, mark)| marked(mark, &new[index])))
            .collect(),
        more_removed: gone.len().saturating_sub(REMOVED_LINES),
        is_another_page: gone.len() > REMOVED_LINES && 4 * added.len() > 3 * new.len(),
    }
}

/// The places of the lines that only `old` has, and of those that only `new` has.
fn differing(old: &[Line], new: &[Line]) -> (Vec<usize>, Vec<usize>) {
    let texts =
        |lines| -> Vec<&str> { <[Line]>::iter(lines).map(|line| line.text.as_str()).collect() };
    let (old, new) = (texts(old), texts(new));
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    if old.len().max(new.len()) <= ALIGNED_LINES {
        for (tag, old, new) in
            capture_diff_slices(Algorithm::Myers, old, new).iter().map(|it| it.as_tag_tuple())
        {
            if tag != DiffTag::Equal {
                removed.extend(old);
                added.extend(new);
            }
        }
    } else {
        (removed, added) = (surplus(old, new), surplus(new, old));
    }
    let shifted = |places: Vec<usize>| places.into_iter().map(|place| start + place).collect();
    (shifted(removed), shifted(added))
}

fn surplus(lines: &[&str], others: &[&str]) -> Vec<usize> {
    let mut counts = std::collections::HashMap::<&str, isize>::new();
    others.iter().for_each(|line| *counts.entry(line).or_default() += 1);
    let is_surplus = |index: &usize| {
        let left = counts.entry(lines[*index]).or_default();
        *left -= 1;
        *left < 0
    };
    (0..lines.len()).filter(is_surplus).collect()
}
