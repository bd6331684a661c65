//! Where a script runs.
//!
//! The browser is given all that its patterns and globs can express, so a script's text does not even
//! reach most other pages. A guard in the page then decides exactly.

use std::collections::{BTreeSet, HashSet};

use tabmux_protocol::Json;

use crate::pattern::Pattern;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub(crate) includes: Vec<Pattern>,
    pub(crate) excludes: Vec<Pattern>,
    /// `@noframes`.
    pub top_only: bool,
}

impl Scope {
    pub fn browser_patterns(&self) -> BTreeSet<String> {
        self.includes.iter().flat_map(Pattern::browser_patterns).collect()
    }

    /// The match patterns and the globs of the pages that the browser is to leave out.
    pub fn browser_exclusions(&self) -> (BTreeSet<String>, BTreeSet<String>) {
        let patterns = self.excludes.iter().flat_map(Pattern::exact_browser_patterns);
        (patterns.collect(), self.excludes.iter().flat_map(Pattern::browser_globs).collect())
    }

    /// The source and flags of the regular expressions to match, and of those not to.
    pub fn regexes(&self) -> [Vec<(String, &'static str)>; 2] {
        [&self.includes, &self.excludes].map(|list| list.iter().map(Pattern::regex).collect())
    }

    /// A JavaScript expression: whether the script belongs in the document that evaluates it.
    pub fn guard(&self) -> String {
        let [includes, excludes] = self.regexes().map(|regexes| Json::of(&regexes));
        let frame = if self.top_only { "window === top && " } else { "" };
        // Not `href`, which may have a user name where a pattern expects the host.
        format!(
            "({frame}(({{ protocol, host, pathname, search, hash }}) => {{ \
             const hit = (regex) => RegExp(...regex).test(protocol + '//' + host + pathname + search + hash); \
             return /^(https?|file):/.test(protocol) && {}.some(hit) && !{}.some(hit); }})(location))",
            includes.text(),
            excludes.text(),
        )
    }

    /// The origins that its patterns name.
    pub fn origins(&self) -> BTreeSet<String> {
        self.includes.iter().filter_map(Pattern::origin).collect()
    }

    pub fn is_loopback(&self) -> bool {
        self.includes.iter().all(Pattern::is_loopback)
    }

    pub(crate) fn is_within(&self, other: &Self) -> bool {
        fn regexes(patterns: &[Pattern]) -> HashSet<(String, Vec<String>)> {
            patterns.iter().map(|pattern| (pattern.regex().0, pattern.browser_patterns())).collect()
        }
        regexes(&self.includes).is_subset(&regexes(&other.includes))
            && regexes(&self.excludes).is_superset(&regexes(&other.excludes))
            && (self.top_only || !other.top_only)
    }
}
