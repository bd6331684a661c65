//! What a request asks for: its terms, and the stems that each may stand for.

use std::sync::LazyLock;

use tabmux_protocol::text::words;

use super::{
    index::{Index, StemId},
    stems,
};

const MOST_WORDS: usize = 32;
const SYNONYM: f32 = 0.55;
const BEGINNING: f32 = 0.4;
/// Quoted text is mostly what the tool is to be given.
const QUOTED: f32 = 0.35;
/// A question is answered by a tool that reads.
const QUESTION_WORDS: [&str; 13] =
    ["what", "which", "who", "when", "where", "why", "how", "is", "are", "any", "did", "do", "has"];

/// Each line has words that people and tool authors use for one thing.
static SYNONYMS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let stems = |line: &str| line.split(' ').filter_map(stems::stem).collect();
    include_str!("synonyms.txt").lines().map(stems).collect()
});

pub struct Term {
    /// As it was written. Neighbours also make one together, as "stack overflow" or "check out" do.
    pub word: String,
    pub weight: f32,
    /// Each with how much it counts.
    pub stems: Vec<(StemId, f32)>,
}

pub fn terms(query: &str, index: &Index) -> Vec<Term> {
    let parts = query.split(['"', '“', '”']).enumerate();
    let is_all_quoted = query.trim().starts_with('"');
    let weighed = parts.flat_map(|(at, part)| {
        let weight = if at % 2 == 1 && !is_all_quoted { QUOTED } else { 1.0 };
        words(part).map(move |word| (word, weight))
    });
    let said: Vec<_> = weighed.take(MOST_WORDS).collect();
    let mut terms: Vec<Term> = Vec::new();
    let mut add = |word: String, weight, is_whole| {
        if let Some(stem) = stems::stem(&word).filter(|_| terms.iter().all(|it| it.word != word)) {
            let stems = match is_whole {
                true => kin(&stem, index),
                false => Vec::from_iter(index.id(&stem).map(|id| (id, 1.0))),
            };
            terms.push(Term { word, weight, stems });
        }
    };
    for (at, (word, weight)) in said.iter().enumerate() {
        add(word.clone(), *weight, true);
        for joined in [2, 3].into_iter().filter_map(|count| said.get(at..at + count)) {
            // Not the halves of "what's".
            if joined.iter().all(|(word, _)| word.len() > 1) {
                add(joined.iter().map(|(word, _)| word.as_str()).collect(), *weight, false);
            }
        }
    }
    if said.first().is_some_and(|(first, _)| QUESTION_WORDS.contains(&first.as_str())) {
        let reading = ["get", "list", "search"].into_iter().filter_map(|verb| index.id(verb));
        let stems = reading.map(|id| (id, 1.0)).collect();
        terms.push(Term { word: String::new(), weight: 1.0, stems });
    }
    terms
}

fn kin(stem: &str, index: &Index) -> Vec<(StemId, f32)> {
    let groups = SYNONYMS.iter().filter(|group| group.iter().any(|it| it == stem));
    let synonyms = groups.flatten().filter_map(|it| index.id(it)).map(|id| (id, SYNONYM));
    // Scripts without spaces have no word boundaries to split at.
    let is_near = |other: &str| match stem.is_ascii() {
        true => stem.len() >= 3 && other.starts_with(stem),
        false => other.contains(stem) || (other.len() > 3 && stem.contains(other)),
    };
    let near = index.stems.iter().enumerate().filter(|(_, other)| is_near(other));
    let near = near.map(|(id, _)| (id, BEGINNING));
    index.id(stem).map(|id| (id, 1.0)).into_iter().chain(synonyms).chain(near).collect()
}
