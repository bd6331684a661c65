//! Takes constraints out of a schema, so that it allows more values and never fewer.

use serde_json::Value;

use super::references;
use crate::{json::Object, tree};

/// These turn "allows more" into "allows less".
const INVERTING: [&str; 5] = ["not", "if", "then", "else", "maxContains"];

/// `relax` edits one schema object, and says whether it now allows more.
pub fn loosen(schema: &mut Value, mut relax: impl FnMut(&mut Object) -> bool) {
    let mut relaxed = false;
    tree::edit(schema, &mut |keywords| relaxed |= relax(keywords));
    if relaxed {
        tree::edit(schema, &mut |keywords| {
            remove(keywords, &INVERTING);
            if let Some(branches) = keywords.shift_remove("oneOf") {
                keywords.entry("anyOf").or_insert(branches);
            }
        });
    }
    references::remove_dangling(schema);
}

/// Says whether any of `names` was there.
pub fn remove(keywords: &mut Object, names: &[&str]) -> bool {
    let count = keywords.len();
    keywords.retain(|keyword, _| !names.contains(&keyword.as_str()));
    keywords.len() < count
}
