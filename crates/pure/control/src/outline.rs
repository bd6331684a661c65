//! A page's nodes as lines: pruned to what an agent needs, with all that the page wrote in quotes.

use std::fmt::Write;

use tabmux_protocol::control::Node;

use crate::words::quoted;

/// These group nothing that their parent does not.
const TRANSPARENT: [&str; 6] = ["cell", "gridcell", "columnheader", "rowheader", "list", "pre"];
/// These are worth a line only around several.
const GROUPS: [&str; 6] = ["listitem", "row", "group", "form", "article", "table"];
const FILLER: &str = "·•|,.:;-–—/()[]›»";
/// A long text becomes several lines, so that an answer can be cut between them.
const LINE_CHARS: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub depth: usize,
    pub text: String,
    pub reference: Option<u32>,
}

impl Line {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { depth: 0, text: text.into(), reference: None }
    }

    pub fn byte_size(&self) -> usize {
        2 * self.depth + self.text.len() + 1
    }

    /// One of many like it, whose lines belong together.
    pub(crate) fn is_row(&self) -> bool {
        matches!(self.text.split(' ').next(), Some("row" | "listitem"))
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:indent$}{}", "", self.text, indent = 2 * self.depth)
    }
}

pub fn lines(nodes: &[Node]) -> Vec<Line> {
    let kept = prune(nodes);
    let (mut lines, mut parents) = (Vec::new(), Vec::new());
    for node in nodes.iter().zip(kept).filter_map(|(node, is_kept)| {
        // A node that is dropped still ends its elder sibling.
        parents.truncate(parents.partition_point(|depth| *depth < node.depth));
        let depth = parents.len();
        // Most of a page is in `main`, and an indent costs a token a line.
        parents.extend((is_kept && node.role != "main").then_some(node.depth));
        is_kept.then_some((depth, node))
    }) {
        let (depth, node) = node;
        let line = |text| Line { depth, text: with_facts(text, node), reference: node.reference };
        match node.role.as_str() {
            "text" => lines.extend(pieces(node.name.trim()).map(quoted).map(line)),
            _ => lines.push(line(label(node))),
        }
    }
    lines
}

pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(LINE_CHARS).map_or(text.len(), |(end, _)| {
            text[..end].rfind(' ').filter(|space| *space > 0).unwrap_or(end)
        });
        let piece;
        (piece, text) = text.split_at(end);
        (!piece.is_empty()).then_some(piece)
    })
}

/// Whether each node gets a line.
fn prune(nodes: &[Node]) -> Vec<bool> {
    let mut kept = vec![false; nodes.len()];
    // The subtrees after this node, nearest last: the depth of each, and the lines at its top.
    let mut later: Vec<(u32, usize)> = Vec::new();
    for (index, node) in nodes.iter().enumerate().rev() {
        let mut children = 0;
        while let Some((_, lines)) = later.pop_if(|(depth, _)| *depth > node.depth) {
            children += lines;
        }
        let role = node.role.as_str();
        kept[index] = match role {
            "text" => says_something(nodes, index),
            "clickable" => !only_wraps_controls(nodes, index),
            _ if node.reference.is_some() || role == "frame" => true,
            "img" => !repeats_a_neighbour(nodes, index),
            "heading" if node.name.is_empty() => false,
            "heading" => !nodes.get(index + 1).is_some_and(|it| wraps(node, it)),
            _ if TRANSPARENT.contains(&role) => false,
            _ if GROUPS.contains(&role) && node.name.is_empty() => children > 1,
            _ => children > 0 || node.value.is_some(),
        };
        later.push((node.depth, if kept[index] { 1 } else { children }));
    }
    kept
}

fn wraps(outer: &Node, next: &Node) -> bool {
    next.depth > outer.depth && next.name == outer.name
}

fn only_wraps_controls(nodes: &[Node], index: usize) -> bool {
    let outer = &nodes[index];
    let inner = nodes[index + 1..].iter().take(8).take_while(|it| it.depth > outer.depth);
    let names: Vec<_> =
        inner.filter(|it| it.reference.is_some()).map(|it| it.name.as_str()).collect();
    !names.is_empty() && names.join(" ") == outer.name
}

fn says_something(nodes: &[Node], index: usize) -> bool {
    let is_filler = |it: char| it.is_whitespace() || FILLER.contains(it);
    !nodes[index].name.chars().all(is_filler) && !repeats_a_neighbour(nodes, index)
}

/// As a label does the name of its field.
fn repeats_a_neighbour(nodes: &[Node], index: usize) -> bool {
    fn bare(node: &Node) -> &str {
        node.name.trim_matches([' ', ':', '*'])
    }
    let repeats = |other: &Node| other.reference.is_some() && bare(other) == bare(&nodes[index]);
    nodes[index.saturating_sub(1)..nodes.len().min(index + 2)].iter().any(repeats)
}

/// Its role, name and ref: what an agent may give back as a target.
pub fn label(node: &Node) -> String {
    let parts = [
        (node.role != "text").then(|| word(&node.role)),
        (!node.name.is_empty()).then(|| quoted(node.name.trim())),
        node.reference.map(|reference| format!("[e{reference}]")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn with_facts(mut line: String, node: &Node) -> String {
    let value = node.value.iter().map(|value| ("value", value));
    for (name, text) in value.chain(node.facts.iter().map(|(name, text)| (name.as_str(), text))) {
        _ = write!(line, " {}={}", word(name), quoted(text));
    }
    node.states.iter().for_each(|state| _ = write!(line, " {}", word(state)));
    line
}

/// What stands outside quotes is one word, whatever a page script sends.
fn word(text: &str) -> String {
    text.chars().filter(|it| it.is_ascii_lowercase() || *it == '-').collect()
}
