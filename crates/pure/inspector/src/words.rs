//! Facts as the panel words them.

use serde_json::Value;
use tabmux_protocol::{Json, Origin};

/// An origin without the scheme that goes without saying, or a local server's key.
pub fn site_label(origin: &Origin) -> String {
    let usual = if origin.is_loopback() { "http://" } else { "https://" };
    let key = origin.server_key();
    key.as_deref().or_else(|| origin.strip_prefix(usual)).unwrap_or(origin).to_owned()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ..0.5 => "<1 ms".into(),
        ..999.5 => format!("{:.0} ms", milliseconds.round()),
        _ => format!("{:.1} s", milliseconds / 1000.0),
    }
}

/// At most this many bytes from the start.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Indented, unless it is nested too deep to parse.
pub fn pretty(json: &Json) -> String {
    json.parse::<Value>().map_or_else(|_| json.text().to_owned(), |value| format!("{value:#}"))
}
