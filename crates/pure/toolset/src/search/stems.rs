//! Words as stems.

use rust_stemmers::{Algorithm, Stemmer};

/// They say nothing of which tool is meant.
const STOP_WORDS: &str = " a am an and any are as at be been but by can could d did do does for \
    from got had has have he her him his how i if in into is it its just ll m me my of on onto or our over \
    please re s she so some t than that the their them then there these they this those to up us \
    ve want was we were what when where which why will with would you your ";

/// `None` for a word that says nothing.
pub fn stem(word: &str) -> Option<String> {
    let is_stop_word = STOP_WORDS.contains(&format!(" {word} "));
    (!is_stop_word).then(|| Stemmer::create(Algorithm::English).stem(word).into_owned())
}
