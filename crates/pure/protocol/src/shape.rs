//! How much a JSON text holds, found without parsing it.

use crate::limits::{JSON_DEPTH, PARSED_VALUES};

const STRETCH_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub depth: usize,
    /// Or a few more: an empty array or object counts twice.
    pub values: usize,
}

impl Shape {
    pub fn of(json: &[u8]) -> Self {
        let (mut shape, mut level, mut at) = (Self { depth: 0, values: 1 }, 0, 0);
        while at < json.len() {
            (shape, level, at) = shape.scan_stretch(json, level, at);
        }
        shape
    }

    /// A browser optimises a hot WASM function only for its next call, so one call does not do all.
    #[inline(never)]
    fn scan_stretch(
        mut self,
        json: &[u8],
        mut level: usize,
        mut at: usize,
    ) -> (Self, usize, usize) {
        let stretch = &json[..json.len().min(at + STRETCH_BYTES)];
        while let Some(byte) = stretch.get(at) {
            at += 1;
            match byte {
                b'"' => at = end_of_string(json, at),
                b',' => self.values += 1,
                b'[' | b'{' => {
                    level += 1;
                    self = Self { depth: self.depth.max(level), values: self.values + 1 };
                }
                b']' | b'}' => level = level.saturating_sub(1),
                _ => {}
            }
        }
        (self, level, at)
    }

    /// Whether a tree of it would take long to build, and many times the memory of its text.
    pub fn is_bulky(self) -> bool {
        self.values > PARSED_VALUES
    }

    pub fn is_too_deep(self) -> bool {
        self.depth > JSON_DEPTH
    }
}

/// The position after the quote that closes the string whose text starts at `at`.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

#[cfg(test)]
mod tests {
    use super::Shape;

    #[test]
    fn nothing_in_a_string_counts() {
        for (json, depth, values) in [
            ("1", 0, 1),
            (r#"{"a":[1,{"b":2}],"c":3}"#, 3, 6),
            (r#"["[[,\"{,", "\\", [1]]"#, 2, 5),
            (r#"["open\"#, 1, 2),
        ] {
            assert_eq!(Shape::of(json.as_bytes()), Shape { depth, values }, "{json}");
        }
    }
}
