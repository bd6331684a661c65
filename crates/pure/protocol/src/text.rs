//! Text that may be of any length, made fit for a message or a search.

/// At most `chars` characters, with an ellipsis if there were more.
pub fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The same, with at most `bytes` bytes.
pub fn clip(text: &str, bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(bytes)];
    if start.len() < text.len() { format!("{start}…") } else { start.to_owned() }
}

/// In lower case, split at punctuation and at the humps of camel case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric()).flat_map(|word| {
        let mut rest = word;
        std::iter::from_fn(move || {
            let pairs = rest.chars().zip(rest.char_indices().skip(1));
            let mut humps =
                pairs.filter(|(low, (_, high))| low.is_lowercase() && high.is_uppercase());
            let part;
            (part, rest) = rest.split_at(humps.next().map_or(rest.len(), |(_, (at, _))| at));
            (!part.is_empty()).then_some(part)
        })
    });
    parts.map(str::to_lowercase)
}
