//! The order of `@version` values.

use std::cmp::Ordering;

/// Compares dotted versions: `1.10` is after `1.9`, `1.0` equals `1`, and `2.0-beta` is before `2.0`.
pub fn compare(left: &str, right: &str) -> Ordering {
    let (left, right) = (parts(left), parts(right));
    let at = |parts: &[_], index| parts.get(index).copied().unwrap_or(part("0"));
    let mut orders =
        (0..left.len().max(right.len())).map(|index| at(&left, index).cmp(&at(&right, index)));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// A number, whether it stands alone, and a pre-release's label and number.
type Part<'a> = (u64, bool, &'a str, u64);

fn parts(version: &str) -> Vec<Part<'_>> {
    version.trim_start_matches(['v', 'V']).split('.').map(part).collect()
}

fn part(text: &str) -> Part<'_> {
    let is_digit = |character: char| character.is_ascii_digit();
    let suffix = text.trim_start_matches(is_digit);
    let label = suffix.trim_end_matches(is_digit);
    let number = |digits: &str| digits.parse().unwrap_or(0);
    let leading = number(&text[..text.len() - suffix.len()]);
    (leading, suffix.is_empty(), label, number(&suffix[label.len()..]))
}
