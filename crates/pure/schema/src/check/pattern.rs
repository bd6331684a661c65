//! A schema's patterns, which are JavaScript's, for an engine that takes linear time.

use regex_lite::{Regex, RegexBuilder};

use super::categories;

const COMPILED_BYTES: usize = 256 * 1024;
const SPACES: &str = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";
const NOT_SPACES: &str = concat!(
    r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e",
    r"\u2060-\u2fff\u3001-\ufefe\uff00-\x{10ffff}"
);

pub struct Pattern {
    regex: Regex,
    has_categories: bool,
}

impl Pattern {
    pub fn is_match(&self, text: &str) -> bool {
        match self.has_categories {
            true => self.regex.is_match(&categories::with_stand_ins(text)),
            false => self.regex.is_match(text),
        }
    }
}

/// `None` for one that needs backtracking or more of Unicode than its [`categories`], or is very large.
pub fn compile(pattern: &str) -> Option<Pattern> {
    let mut has_categories = false;
    let (mut written, mut letters, mut is_in_class) = (String::new(), pattern.chars(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next()? {
                class @ ('s' | 'S' | 'p' | 'P') => {
                    let ranges: &str = &match class {
                        's' => SPACES.into(),
                        'S' => NOT_SPACES.into(),
                        _ => {
                            has_categories = true;
                            let name = letters.by_ref().skip(1).take_while(|it| *it != '}');
                            categories::members(&String::from_iter(name), class == 'P')?
                        }
                    };
                    written.extend(if is_in_class { ["", ranges, ""] } else { ["[", ranges, "]"] });
                }
                // The engine gives these a meaning that JavaScript does not.
                plain @ ('<' | '>' | 'a' | 'A' | 'z') => written.push(plain),
                other => written.extend(['\\', other]),
            },
            '[' | '&' | '~' if is_in_class => written.extend(['\\', letter]),
            '.' if !is_in_class => written.push_str(r"[^\n\r\u2028\u2029]"),
            // `[]` and `[^]` are whole classes in JavaScript alone.
            ']' if is_in_class && (written.ends_with("[^") || written.ends_with('[')) => {
                return None;
            }
            _ => {
                is_in_class = letter == '[' || (is_in_class && letter != ']');
                written.push(letter);
            }
        }
    }
    let is_ascii = pattern.is_ascii() && !pattern.contains(r"\u") && !pattern.contains(r"\x");
    let regex = RegexBuilder::new(&written).size_limit(COMPILED_BYTES).build().ok()?;
    (is_ascii || !has_categories).then_some(Pattern { regex, has_categories })
}

/// How large a pattern is once its repetitions are written out. Matching may keep a state for each
/// of those places, at every byte of the text.
pub fn places(pattern: &str) -> usize {
    let mut enclosing = Vec::new();
    let (mut total, mut last) = (0_usize, 0_usize);
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        let added = match letter {
            '(' => {
                enclosing.push(std::mem::take(&mut total));
                0
            }
            ')' => std::mem::replace(&mut total, enclosing.pop().unwrap_or(0)),
            '{' => {
                let bounds: String = letters.by_ref().take_while(|next| *next != '}').collect();
                let times = bounds.split(',').filter_map(|bound| bound.trim().parse().ok()).max();
                total = total.saturating_sub(last);
                last.saturating_mul(times.unwrap_or(1_usize).max(1))
            }
            '[' => {
                while let Some(inner) = letters.next().filter(|inner| *inner != ']') {
                    if inner == '\\' {
                        letters.next();
                    }
                }
                1
            }
            '\\' => letters.next().map_or(0, |_| 1),
            '*' | '+' | '?' | '|' => continue,
            _ => 1,
        };
        (total, last) = (total.saturating_add(added), added);
    }
    enclosing.into_iter().fold(total, usize::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::{compile, places};

    #[test]
    fn a_pattern_means_what_it_does_in_javascript() {
        for (pattern, text, matches) in [
            (r"^\s$", "\u{a0}", true),
            (r"^\S$", "\u{feff}", false),
            (r"^[^\S\n]$", "\u{3000}", true),
            (r"^[\s\S]+$", "a\n😀", true),
            (r"^\w\d$", "é٣", false),
            (r"^.$", "\r", false),
            (r"^.$", "😀", true),
            (r"^[.]$", "a", false),
            (r"^[a&&b[x]+\<\/$", "&[</", true),
            (r"^[\p{L}\p{Nd}\s'-]{1,64}$", "Zoë\u{a0}O'商-٣", true),
            (r"^\p{L}+$", "a1", false),
            (r"^\p{Lu}\P{L}$", "É😀", true),
            (r"^\p{Lu}$", "é", false),
            (r"^\p{Lu}$", "\u{e000}", false),
            (r"^[\u4e00-\u9fa5]+$", "商品", true),
        ] {
            assert_eq!(compile(pattern).unwrap().is_match(text), matches, "{pattern}");
        }
        for beyond in
            [r"(?=a)", r"(a)\1", r"\p{Script=Han}", r"[\p{L}à-ÿ]", "[^]a]", "(a{999}){999}"]
        {
            assert!(compile(beyond).is_none(), "{beyond}");
        }
    }

    #[test]
    fn repetitions_multiply() {
        for (pattern, expected) in [
            ("a[a-z]{900}!", 902),
            ("(a|b)*a(a|b){900}c", 1_804),
            (r"((ab){2,10}c){10}", 210),
            (r"\{[(\]{]\p{L}+", 3),
        ] {
            assert_eq!(places(pattern), expected, "{pattern}");
        }
    }
}
