//! The address of a `goto` or a `request`. An argument is one encoded part of it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tabmux_protocol::Origin;

use super::template::{self, Values};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn bind(site: &Origin, written: &str, values: &Values) -> Result<String, String> {
    let written = written.trim();
    let path = written.strip_prefix(&**site).unwrap_or(written);
    let path = if path.is_empty() { "/" } else { path };
    if !path.starts_with('/') || path.starts_with("//") || path.contains(is_dropped) {
        return Err(format!("its value must be a path that starts with /, or a URL of {site}"));
    }
    // Where each argument stands that is not in a query.
    let mut in_path = Vec::new();
    let path = values.fill_with(path, |filled, name, text| {
        if !filled.rsplit('#').next().is_some_and(|part| part.contains('?')) {
            if text.is_empty() {
                return Err(format!("`{name}` is a part of a path, so it cannot be empty"));
            }
            in_path.push((name.to_owned(), filled.len()));
        }
        filled.extend(utf8_percent_encode(&text, RESERVED));
        Ok(())
    })?;
    for (name, at) in in_path {
        let start = path[..at].rfind(['/', '#']).map_or(0, |edge| edge + 1);
        let segment = path[start..].split(['/', '?', '#']).next().unwrap_or_default();
        if matches!(&*segment.to_lowercase().replace("%2e", "."), "." | "..") {
            return Err(format!("`{name}` is a part of a path, so it cannot be . or .."));
        }
    }
    Ok(format!("{site}{path}"))
}

/// A browser drops these, or reads them as a slash.
fn is_dropped(letter: char) -> bool {
    letter.is_control() || letter == '\\'
}

/// Whether nothing of its path is fixed.
pub fn is_any_page(written: Option<&str>) -> bool {
    let written = written.unwrap_or_default().trim();
    let path = match written.split_once("://") {
        Some((_, rest)) if !written.starts_with('/') => rest.split_once('/').unwrap_or_default().1,
        _ => written,
    };
    let path = path.split('?').next().unwrap_or_default();
    let is_fixed = |piece: &template::Piece| match piece {
        template::Piece::Text(text) => text.contains(char::is_alphanumeric),
        _ => false,
    };
    template::inputs_in(path).next().is_some()
        && !template::pieces(path).unwrap_or_default().iter().any(is_fixed)
}
