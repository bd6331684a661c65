//! The words of each tool. Reading them costs far more than a search, so they are kept between searches.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;
use tabmux_protocol::{catalog::Listed, text::words};

use super::stems::stem;

/// BM25's `k1`: how soon a word's weight in a tool stops helping.
const SATURATION: f32 = 1.2;
const MOST_FIELD_WORDS: usize = 200;

pub type StemId = usize;

pub struct Word {
    pub stem: StemId,
    /// From 0 to 1.
    pub strength: f32,
    /// Its share of the tool's name.
    pub of_name: f32,
}

#[derive(Default)]
pub struct Index {
    /// By their ids.
    pub stems: Vec<String>,
    stem_ids: HashMap<String, StemId>,
    word_ids: HashMap<String, Option<StemId>>,
    /// By the tool's address, which holding it keeps unique.
    tools: HashMap<usize, (Arc<Listed>, Vec<Word>)>,
}

fn address(tool: &Arc<Listed>) -> usize {
    Arc::as_ptr(tool).addr()
}

impl Index {
    pub fn read<'a>(&mut self, tools: impl ExactSizeIterator<Item = &'a Arc<Listed>>) {
        // Mostly of tools that have gone.
        if self.tools.len() > 2 * tools.len() {
            *self = Self::default();
        }
        for tool in tools {
            if !self.tools.contains_key(&address(tool)) {
                let words = self.weigh(tool);
                self.tools.insert(address(tool), (tool.clone(), words));
            }
        }
    }

    /// Of a tool that has been read.
    pub fn words(&self, tool: &Arc<Listed>) -> &[Word] {
        &self.tools[&address(tool)].1
    }

    pub fn id(&self, stem: &str) -> Option<StemId> {
        self.stem_ids.get(stem).copied()
    }

    fn weigh(&mut self, tool: &Listed) -> Vec<Word> {
        let mcp: Value = tool.mcp.parse().unwrap_or_default();
        let mut parameters = Vec::new();
        for (name, schema) in mcp["inputSchema"]["properties"].as_object().into_iter().flatten() {
            let choices = schema["enum"].as_array().into_iter().flatten();
            parameters.push(name.as_str());
            parameters.extend(choices.chain([&schema["description"]]).filter_map(Value::as_str));
        }
        let text = |field: &str| [mcp[field].as_str().unwrap_or_default()];
        let fields: [(f32, &[&str]); 4] = [
            (3.0, &[&tool.own_name]),
            (1.0, &text("title")),
            (2.0, &text("description")),
            (0.7, &parameters),
        ];
        let mut found: Vec<Word> = Vec::new();
        for (field, (weight, texts)) in fields.into_iter().enumerate() {
            let split = texts.iter().flat_map(|text| words(text)).take(MOST_FIELD_WORDS);
            let stems: Vec<_> = split.filter_map(|word| self.learn(word)).collect();
            let count = stems.len() as f32;
            // A word counts for more in a short field, and no more for being repeated there.
            let strength = weight / (1.0 + count).ln().max(1.0);
            for (at, &stem) in stems.iter().enumerate() {
                let of_name = if field == 0 { 1.0 / count } else { 0.0 };
                match found.iter_mut().find(|word| word.stem == stem) {
                    Some(_) if stems[..at].contains(&stem) => {}
                    Some(word) => word.strength += strength,
                    None => found.push(Word { stem, strength, of_name }),
                }
            }
        }
        found.iter_mut().for_each(|word| word.strength /= word.strength + SATURATION);
        found
    }

    fn learn(&mut self, word: String) -> Option<StemId> {
        let Self { stems, stem_ids, word_ids, .. } = self;
        *word_ids.entry(word).or_insert_with_key(|word| {
            Some(*stem_ids.entry(stem(word)?).or_insert_with_key(|stem| {
                stems.push(stem.clone());
                stems.len() - 1
            }))
        })
    }
}
