//! The search boxes: every word must occur, in any case, and no word that follows a `-`.

/// Text made ready for searching, once, so that a key press only scans.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Haystack(String);

impl Haystack {
    pub fn of(parts: &[&str]) -> Self {
        Self(parts.join("\n").to_lowercase())
    }
}

pub struct Query {
    /// Each with whether it is wanted.
    words: Vec<(String, bool)>,
}

impl Query {
    pub fn new(typed: &str) -> Self {
        let word = |word: &str| match word.strip_prefix('-') {
            Some(unwanted) => (unwanted.to_lowercase(), false),
            None => (word.to_lowercase(), true),
        };
        let words = typed.split_whitespace().map(word).filter(|(word, _)| !word.is_empty());
        Self { words: words.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn matches(&self, haystack: &Haystack) -> bool {
        self.words.iter().all(|(word, wanted)| haystack.0.contains(word) == *wanted)
    }
}
