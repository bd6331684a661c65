//! Facts as the panel words them.

use serde_json::Value;
use tabmux_protocol::{Json, Origin, panel::TabView};

const PATH_BYTES: usize = 60;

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

/// Tells a tab from the others of a menu: by its title, then its path, then the order of opening.
pub fn tab_choice(tab: &TabView, all: &[&TabView]) -> String {
    let path = |tab: &TabView| {
        tab.url.splitn(4, '/').nth(3).map(|rest| format!("/{}", head(rest, PATH_BYTES)))
    };
    let namesakes: Vec<_> = all.iter().filter(|other| other.title == tab.title).collect();
    let twins: Vec<_> = namesakes.iter().filter(|other| path(other) == path(tab)).collect();
    let number = (twins.len() > 1)
        .then(|| format!("tab {}: ", 1 + twins.iter().filter(|it| it.id < tab.id).count()));
    let path = path(tab).filter(|_| twins.len() < namesakes.len()).map(|path| format!("{path}: "));
    format!("In {}{}{}", number.unwrap_or_default(), path.unwrap_or_default(), tab.title)
}
