//! Printing for people and for scripts.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use tabmux_protocol::text::shortened;

/// How much of a table's last column a terminal gets.
const LAST_COLUMN_CHARS: usize = 72;

/// Text from a page must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}

/// Prints a line: as it is for a script, made harmless for a terminal.
pub fn line(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() {
        writeln!(stdout, "{}", printable(&text.replace("\r\n", "\n")))
    } else {
        writeln!(stdout, "{text}")
    }
}

/// Prints a line for people, apart from the output.
pub fn warn(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    line(&serde_json::to_string_pretty(value)?)
}

/// Aligned columns under a heading on a terminal; one tab-separated row a line otherwise.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let one_line = |cell: String| printable(&cell.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut rows = rows.into_iter().map(|row| row.map(one_line));
    if !io::stdout().is_terminal() {
        return rows.try_for_each(|row| line(&row.join("\t")));
    }
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    aligned(&rows).try_for_each(|row| line(&row))
}

fn aligned<const N: usize>(rows: &[[String; N]]) -> impl Iterator<Item = String> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    rows.iter().map(move |row| {
        let padded =
            row[..N - 1].iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.chain([shortened(&row[N - 1], LAST_COLUMN_CHARS)]).collect()
    })
}

/// "1 tool", "2 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_defused() {
        assert_eq!(printable("a\x1b[2J\r\u{9b}\nb"), "a\u{fffd}[2J\u{fffd}\u{fffd}\nb");
    }

    #[test]
    fn columns_line_up_by_characters() {
        let rows = [["NAME", "SITE"], ["größer", "x"]].map(|row| row.map(str::to_owned));
        assert_eq!(aligned(&rows).collect::<Vec<_>>(), ["NAME    SITE", "größer  x"]);
    }
}
