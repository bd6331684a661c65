//! JavaScript strings may hold half of a surrogate pair, as after cutting an emoji in two.
//! `JSON.stringify` writes that half as an escape, which serde and most MCP clients refuse.

use std::ops::RangeInclusive;

const LEADING: RangeInclusive<u16> = 0xD800..=0xDBFF;
const TRAILING: RangeInclusive<u16> = 0xDC00..=0xDFFF;
const REPLACEMENT: &str = r"\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT.len();

/// A quick test, which is false only if there is nothing to mend.
pub fn may_be_in(json: &str) -> bool {
    json.contains('\\') && (json.contains(r"\ud") || json.contains(r"\uD"))
}

/// Replaces each escape of a lone surrogate in JSON text with that of U+FFFD.
pub fn mend(mut json: String) -> String {
    let mut from = 0;
    while let Some(found) = json[from..].find('\\') {
        let at = from + found;
        let is_in = |range: RangeInclusive<u16>, at| {
            escaped_unit(&json, at).is_some_and(|unit| range.contains(&unit))
        };
        from = if is_in(LEADING, at) && is_in(TRAILING, at + ESCAPE_LENGTH) {
            at + 2 * ESCAPE_LENGTH
        } else if is_in(LEADING, at) || is_in(TRAILING, at) {
            json.replace_range(at..at + ESCAPE_LENGTH, REPLACEMENT);
            at + ESCAPE_LENGTH
        } else {
            json.ceil_char_boundary(at + 2)
        };
    }
    json
}

fn escaped_unit(json: &str, at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn an_escaped_backslash_starts_no_escape() {
        let json = r#""\\ud800 \\\ud800""#;
        assert_eq!(mend(json.into()), r#""\\ud800 \\\ufffd""#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_utf16_reads_as_its_lossy_form(
            units in prop::collection::vec(prop_oneof![0xD7F0..0xE010_u16, any::<u16>()], 0..12),
        ) {
            let escapes: String = units.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
            let read: String = serde_json::from_str(&mend(format!("\"{escapes}\""))).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }

        #[test]
        fn text_that_is_not_json_keeps_its_length(text in r"[\\udD8c0é😀]{0,24}") {
            prop_assert_eq!(mend(text.clone()).len(), text.len());
        }
    }
}
