//! Finds the `==UserScript==` block and splits it into fields.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// One `// @key value` line.
pub struct Field<'a> {
    pub line: usize,
    /// In lower case, without its locale.
    pub key: String,
    /// The key has a locale, as in `@name:de`.
    pub localised: bool,
    pub value: &'a str,
}

impl<'a> Field<'a> {
    /// The value's words, up to a trailing comment.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value.split_whitespace().take_while(|word| !word.starts_with("//"))
    }

    /// The items of a value that may be a list.
    pub fn items(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.words().flat_map(|word| word.split(',')).filter(|item| !item.is_empty())
    }
}

/// The text without a byte order mark, and with the line ends that JavaScript reads anyway.
pub fn clean(source: &str) -> String {
    source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Tells one text of a script from another. It may differ in the next build, so it is not stored.
pub fn fingerprint(source: &str) -> String {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(clean(source)).to_string()
}

/// The `@version` of a script, or of the bare header that an `@updateURL` serves.
pub fn version_in(source: &str) -> Option<String> {
    let source = clean(source);
    let version = fields(&source).ok()?.into_iter().find(|field| field.key == "version")?;
    version.words().next().map(str::to_owned)
}

/// `source` must be [`clean`].
pub fn fields(source: &str) -> Result<Vec<Field<'_>>, String> {
    let mut comments = (1..).zip(source.lines()).filter_map(|(line, text)| {
        let comment = text.trim_start().strip_prefix("//")?;
        Some((line, comment.trim_start_matches('/').trim()))
    });
    let (start, _) = comments
        .find(|(_, comment)| comment.eq_ignore_ascii_case("==UserScript=="))
        .ok_or("This is not a userscript: it has no `// ==UserScript==` line.")?;
    let mut fields = Vec::new();
    for (line, comment) in comments {
        if comment.eq_ignore_ascii_case("==/UserScript==") {
            return Ok(fields);
        }
        if let Some(text) = comment.strip_prefix('@') {
            let (key, value) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let (key, locale) = key.split_once(':').unwrap_or((key, ""));
            let (key, localised) = (key.to_ascii_lowercase(), !locale.is_empty());
            fields.push(Field { line, key, localised, value: value.trim() });
        }
    }
    Err(format!("The header on line {start} never ends: add a `// ==/UserScript==` line."))
}
