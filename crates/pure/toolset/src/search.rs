//! Ranking tools against a few words, with BM25 over weighted fields.

use serde_json::Value;

use crate::view::{Offers, mcp_object};

/// Words that say nothing of which tool is meant.
const STOP_WORDS: [&str; 16] = [
    "a", "an", "and", "for", "from", "i", "in", "me", "my", "of", "on", "please", "that", "the",
    "to", "with",
];
/// Verbs that tool authors use for the same thing.
const SYNONYMS: [&[&str]; 5] = [
    &["search", "find", "lookup", "query"],
    &["create", "add", "new", "make"],
    &["delete", "remove", "cancel"],
    &["update", "edit", "change", "modify", "set"],
    &["get", "read", "show", "fetch", "view", "list"],
];
const MOST_QUERY_WORDS: usize = 32;
/// What a word's synonym, or another that starts with it, counts for.
const NEAR_MATCH: f64 = 0.4;
/// BM25's `k1`: how soon repeating a word stops helping.
const SATURATION: f64 = 2.0;

struct Field {
    weight: f64,
    words: Vec<String>,
}

struct Term {
    word: String,
    synonyms: Vec<String>,
}

/// The MCP tool objects that match the query, best first. A query of no words matches all.
pub fn among(tools: &Offers, query: &str) -> Vec<Value> {
    rank(query, tools.iter().filter_map(|(name, tool)| mcp_object("name", name, tool)).collect())
}

pub(crate) fn rank(query: &str, tools: Vec<Value>) -> Vec<Value> {
    let terms: Vec<_> = words(query).into_iter().take(MOST_QUERY_WORDS).map(Term::new).collect();
    if terms.is_empty() {
        return tools;
    }
    let documents: Vec<_> = tools.iter().map(fields).collect();
    let mut scores = vec![0.0; tools.len()];
    for term in &terms {
        let presence: Vec<f64> = documents.iter().map(|fields| term.presence(fields)).collect();
        let holders = presence.iter().filter(|presence| **presence > 0.0).count() as f64;
        let rarity = (1.0 + (tools.len() as f64 - holders + 0.5) / (holders + 0.5)).ln();
        for (score, presence) in scores.iter_mut().zip(presence) {
            *score += rarity * presence / (presence + SATURATION);
        }
    }
    let is_named = |tool: &Value| {
        [&tool["name"], &tool["_meta"]["tabmux/name"]].into_iter().any(|name| name == query.trim())
    };
    let matches = scores.into_iter().zip(tools).filter(|(score, _)| *score > 0.0);
    let mut matches: Vec<_> = matches.map(|(score, tool)| (is_named(&tool), score, tool)).collect();
    matches.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    matches.into_iter().map(|(_, _, tool)| tool).collect()
}

impl Term {
    fn new(word: String) -> Self {
        let groups = SYNONYMS.iter().map(|group| group.iter().map(|verb| stem(verb)).collect());
        let synonyms = groups.into_iter().find(|group: &Vec<_>| group.contains(&word));
        Self { word, synonyms: synonyms.unwrap_or_default() }
    }

    /// How strongly a tool has the term. A word counts for more in a short field.
    fn presence(&self, fields: &[Field]) -> f64 {
        let in_field = |field: &Field| {
            let best = field.words.iter().map(|word| self.likeness(word)).fold(0.0, f64::max);
            best * field.weight / (1.0 + field.words.len() as f64).ln().max(1.0)
        };
        fields.iter().map(in_field).sum()
    }

    fn likeness(&self, word: &String) -> f64 {
        let is_near = self.synonyms.contains(word)
            || (self.word.len() >= 3 && word.starts_with(&self.word))
            // Scripts without spaces have no word boundaries to split at.
            || (!self.word.is_ascii() && word.contains(&self.word));
        match *word == self.word {
            true => 1.0,
            false if is_near => NEAR_MATCH,
            false => 0.0,
        }
    }
}

fn fields(tool: &Value) -> [Field; 5] {
    let field = |weight, text: &Value| Field { weight, words: words(text.as_str().unwrap_or("")) };
    let parameters = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
    let parameters = parameters.flat_map(|(name, schema)| {
        [words(name), words(schema["description"].as_str().unwrap_or(""))].concat()
    });
    [
        field(5.0, &tool["_meta"]["tabmux/name"]),
        field(3.0, &tool["title"]),
        field(3.0, &tool["_meta"]["tabmux/origin"]),
        field(2.5, &tool["description"]),
        Field { weight: 1.0, words: parameters.collect() },
    ]
}

/// Lower-case stems, split at punctuation and at the humps of camel case.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !STOP_WORDS.contains(word)).map(stem).collect()
}

/// Enough English to make "creates", "creating" and "create" one word.
fn stem(word: &str) -> String {
    let strip = |word: &str, endings: &[&str]| {
        let stems = endings.iter().filter_map(|ending| word.strip_suffix(ending));
        stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word).to_owned()
    };
    let singular = if word.ends_with("ss") { word.to_owned() } else { strip(word, &["s"]) };
    strip(&strip(&singular, &["ing", "ed"]), &["ie", "e", "y", "i"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(site: &str, name: &str, description: &str) -> Value {
        json!({
            "name": format!("{site}__{name}"),
            "description": description,
            "_meta": { "tabmux/name": name, "tabmux/origin": format!("https://{site}.example") },
        })
    }

    /// A thousand tools that share their verbs, nouns and sites in every combination, and a few more.
    fn catalog() -> Vec<Value> {
        let sites = ["crm", "wiki", "billing", "support", "hr"];
        let verbs = "list create delete update search export archive share assign merge";
        let nouns = "invoice contact ticket page category report user team note file comment \
                     project task label order product address message webhook dashboard";
        let mut tools = vec![
            tool("mail", "sendEmail", "Sends a message to one or more recipients."),
            tool("shop", "add_to_cart", "Puts a product in the shopping basket."),
            tool("shop", "t17", "Tracks a parcel by its shipping number."),
            tool("spam", "offers", &"send email invoice cart ticket ".repeat(40)),
            tool("jp", "kensaku", "商品を検索します"),
        ];
        for site in sites {
            for verb in verbs.split(' ') {
                for noun in nouns.split(' ') {
                    let description = format!("Use this to {verb} a {noun} in the workspace.");
                    tools.push(tool(site, &format!("{verb}_{noun}"), &description));
                }
            }
        }
        tools
    }

    #[test]
    fn the_meant_tool_is_first_among_a_thousand() {
        let tools = catalog();
        for (query, first) in [
            ("send an email", "mail__sendEmail"),
            ("Sending emails", "mail__sendEmail"),
            ("put it in my basket", "shop__add_to_cart"),
            ("where is my parcel", "shop__t17"),
            ("export billing invoices", "billing__export_invoice"),
            ("remove a support ticket", "support__delete_ticket"),
            ("find categories on the wiki", "wiki__search_category"),
            ("hr dash archive", "hr__archive_dashboard"),
            ("crm__merge_contact", "crm__merge_contact"),
            ("検索", "jp__kensaku"),
        ] {
            assert_eq!(rank(query, tools.clone())[0]["name"], first, "{query}");
        }
    }

    #[test]
    fn an_unrelated_query_matches_nothing_and_an_empty_one_everything() {
        assert!(rank("zebra", catalog()).is_empty());
        assert_eq!(rank(" ", catalog()).len(), catalog().len());
    }
}
