//! The lines that an answer has room for.

use std::collections::BTreeSet;

use crate::{outline::Line, words::quoted};

const ROW_LINES: usize = 16;

/// As many of the first lines as fit, and at least one.
pub fn head(lines: &[Line], bytes: usize) -> &[Line] {
    let mut size = 0;
    let fitting = lines.iter().take_while(|line| {
        size += line.byte_size();
        size <= bytes
    });
    &lines[..fitting.count().max(1).min(lines.len())]
}

/// The line that each is indented under.
pub(crate) fn parents(lines: &[Line]) -> Vec<Option<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let parent = |(index, line): (usize, &Line)| {
        open.truncate(open.partition_point(|it| lines[*it].depth < line.depth));
        let parent = open.last().copied();
        open.push(index);
        parent
    };
    lines.iter().enumerate().map(parent).collect()
}

/// The lines that have the text, each with its parents, and with its row or else its neighbours.
pub fn matching(lines: &[Line], text: &str) -> Vec<Line> {
    let plain = text.trim().to_lowercase();
    let escaped = quoted(&plain);
    let has_it = |line: &Line| {
        let lower = line.text.to_lowercase();
        lower.contains(&plain) || lower.contains(&escaped[1..escaped.len() - 1])
    };
    let (parents, mut kept) = (parents(lines), BTreeSet::new());
    let ancestry = |index| std::iter::successors(Some(index), |it: &usize| parents[*it]);
    for index in (0..lines.len()).filter(|index| has_it(&lines[*index])) {
        let row =
            ancestry(index).find(|it| lines[*it].is_row()).filter(|row| index - row < ROW_LINES);
        let first = row.unwrap_or(index);
        let inside = lines[first + 1..]
            .iter()
            .take(ROW_LINES)
            .take_while(|it| it.depth > lines[first].depth);
        kept.extend(first..=first + inside.count());
        let neighbours = [index.saturating_sub(1), (index + 1).min(lines.len() - 1)];
        kept.extend(
            neighbours.into_iter().filter(|it| row.is_none() && parents[*it] == parents[index]),
        );
        kept.extend(ancestry(index));
    }
    kept.into_iter().map(|index| lines[index].clone()).collect()
}
