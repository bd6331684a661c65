//! A page's nodes as Markdown, for reading and not for acting.

use std::fmt::Write;

use tabmux_protocol::{control::Node, mask};

use crate::outline::{Line, pieces};

const CELLS: [&str; 4] = ["cell", "gridcell", "columnheader", "rowheader"];

#[derive(Default)]
struct Writer<'a> {
    lines: Vec<String>,
    line: String,
    /// The nodes whose children are being written.
    open: Vec<&'a Node>,
    /// Of the table row that is being written.
    cells: usize,
    is_first_row: bool,
    /// The line has only a list's or a heading's mark so far.
    has_only_mark: bool,
}

pub fn lines(nodes: &[Node]) -> Vec<Line> {
    let mut writer = Writer::default();
    for (index, node) in nodes.iter().enumerate() {
        writer.close_down_to(node.depth);
        let children = nodes[index + 1..].iter().take_while(|it| it.depth > node.depth);
        writer.write(
            node,
            children.take(8).any(|child| child.role == "text" || child.name == node.name),
        );
    }
    writer.close_down_to(0);
    writer.end_line();
    let split = |line: &String| match line.is_empty() {
        true => vec![Line::plain("")],
        false => pieces(line).map(Line::plain).collect(),
    };
    writer.lines.iter().flat_map(split).collect()
}

impl<'a> Writer<'a> {
    fn is_in(&self, role: &str) -> bool {
        self.open.iter().any(|node| node.role == role)
    }

    fn end_line(&mut self) {
        if self.is_in("row") {
            return self.push(" ");
        }
        if !self.has_only_mark && !self.line.trim().is_empty() {
            self.lines.push(self.line.trim_end().into());
        }
        if !self.has_only_mark {
            self.line.clear();
        }
    }

    fn mark(&mut self, mark: String) {
        self.has_only_mark = false;
        self.end_line();
        self.line += &mark;
        self.has_only_mark = true;
    }

    fn leave_a_gap(&mut self) {
        self.end_line();
        if !self.is_in("row") && self.lines.last().is_some_and(|last| !last.is_empty()) {
            self.lines.push(String::new());
        }
    }

    fn push(&mut self, text: &str) {
        let text =
            if self.line.is_empty() || self.line.ends_with(' ') { text.trim_start() } else { text };
        self.has_only_mark &= text.is_empty();
        self.line += &if self.is_in("row") {
            text.replace('|', "\\|").replace('\n', " ")
        } else {
            text.into()
        };
    }

    /// If its children `say_it`, its own name would be a repeat.
    fn write(&mut self, node: &'a Node, children_say_it: bool) {
        if node.breaks == Some(true) {
            self.end_line();
        }
        let name = if children_say_it { "" } else { node.name.as_str() };
        let is_in_row = self.is_in("row");
        match (node.role.as_str(), &node.url) {
            ("text", _) if self.is_in("pre") && !is_in_row => {
                for (index, part) in node.name.split('\n').enumerate() {
                    self.lines.extend((index > 0).then(|| std::mem::take(&mut self.line)));
                    self.line += part;
                }
            }
            ("text", _) => self.push(&node.name),
            ("heading", _) if !is_in_row => {
                self.leave_a_gap();
                self.mark(format!("{} ", "#".repeat(node.level.unwrap_or(2).clamp(1, 6) as usize)));
                self.push(name);
            }
            ("listitem", _) if !is_in_row => {
                let outer = self.open.iter().filter(|it| it.role == "listitem").count();
                self.line.truncate(if self.has_only_mark { 0 } else { self.line.len() });
                self.mark(format!("{}- ", "  ".repeat(outer)));
            }
            ("table" | "grid" | "treegrid", _) if !is_in_row => {
                self.leave_a_gap();
                self.is_first_row = true;
            }
            ("row", _) if !is_in_row => {
                self.end_line();
                (self.line, self.cells, self.has_only_mark) = (String::new(), 0, false);
            }
            (role, _) if CELLS.contains(&role) && is_in_row => {
                self.line +=
                    if self.line.is_empty() || self.line.ends_with(' ') { "| " } else { " | " };
                self.cells += 1;
                self.push(name);
            }
            ("pre", _) if !is_in_row => self.fence(),
            (_, Some(url)) if !name.is_empty() => {
                self.push(&format!("[{name}]({})", mask::url(url)))
            }
            _ if node.reference.is_some() && !name.is_empty() || node.value.is_some() => {
                let mut shown = format!(" {name}");
                node.value.iter().for_each(|value| _ = write!(shown, ": {value}"));
                shown +=
                    if node.states.iter().any(|state| state == "checked") { " [x] " } else { " " };
                self.push(&shown.replace('\n', " "));
            }
            ("img" | "heading", _) => self.push(name),
            _ => {}
        }
        self.open.push(node);
    }

    fn fence(&mut self) {
        self.end_line();
        self.lines.push("```".into());
    }

    fn close_down_to(&mut self, depth: u32) {
        while let Some(node) = self.open.pop_if(|node| node.depth >= depth) {
            match node.role.as_str() {
                _ if self.is_in("row") => {}
                "row" if self.cells > 0 => {
                    self.line += if self.line.ends_with(' ') { "|" } else { " |" };
                    self.end_line();
                    if std::mem::take(&mut self.is_first_row) {
                        self.lines.push(format!("{}|", "|---".repeat(self.cells)));
                    }
                }
                "table" | "grid" | "treegrid" => self.leave_a_gap(),
                "pre" => self.fence(),
                "heading" | "listitem" | "row" => {
                    self.line.truncate(if self.has_only_mark { 0 } else { self.line.len() });
                    self.has_only_mark = false;
                    self.end_line();
                }
                _ => {}
            }
        }
    }
}
