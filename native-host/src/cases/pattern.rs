//! Texts that a regular expression is likely to match. The caller checks them.

use fancy_regex::{Expr, LookAround, Regex};

/// How often each repetition is tried, where it may: few first, then enough for a least length.
const REPEATS: [usize; 7] = [1, 0, 2, 4, 8, 16, 32];
const ALTERNATIVES: usize = 4;
const MOST_BYTES: usize = 10_000;

pub fn examples(pattern: &str) -> Vec<String> {
    let Ok(tree) = Expr::parse_tree(pattern) else { return Vec::new() };
    let mut found = Vec::new();
    for choice in 0..ALTERNATIVES {
        for repeats in REPEATS {
            let mut writer = Writer { choice, repeats, text: String::new(), groups: Vec::new() };
            writer.write(&tree.expr);
            found.extend([writer.text.trim().to_owned(), writer.text]);
        }
    }
    found.retain(|text| !text.is_empty());
    found.dedup();
    found
}

struct Writer {
    choice: usize,
    repeats: usize,
    text: String,
    groups: Vec<String>,
}

impl Writer {
    fn write(&mut self, part: &Expr) {
        match part {
            Expr::Literal { val, .. } => self.text.push_str(val),
            Expr::Any { .. } => self.text.push('a'),
            Expr::Delegate { inner, .. } => self.text.extend(member_of(inner)),
            Expr::Concat(parts) => parts.iter().for_each(|part| self.write(part)),
            Expr::Alt(choices) => self.write(&choices[self.choice % choices.len()]),
            Expr::LookAround(ahead, LookAround::LookAhead) => self.write(ahead),
            Expr::Group(inner) => {
                let (number, start) = (self.groups.len(), self.text.len());
                self.groups.push(String::new());
                self.write(inner);
                self.groups[number] = self.text[start..].to_owned();
            }
            Expr::Backref { group, .. } => {
                self.text.extend(self.groups.get(group.wrapping_sub(1)).cloned())
            }
            // `.*` mostly stands between words.
            Expr::Repeat { child, lo: 0, hi: usize::MAX, .. }
                if self.repeats == 1 && matches!(**child, Expr::Any { .. }) =>
            {
                self.text.push(' ');
            }
            Expr::Repeat { child, lo, hi, .. } => {
                // An optional part is left out at first.
                let wanted = if *hi == 1 { self.repeats / 2 } else { self.repeats };
                for _ in 0..wanted.min(*hi).max(*lo).min(MOST_BYTES) {
                    let before = self.text.len();
                    self.write(child);
                    if self.text.len() == before || self.text.len() > MOST_BYTES {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
}

fn member_of(class: &str) -> Option<char> {
    let regex = Regex::new(class).ok()?;
    let mut letters = "a1A ".chars().chain('!'..='\u{ffff}');
    letters.find(|letter| regex.is_match(&*letter.encode_utf8(&mut [0; 4])).unwrap_or(false))
}
