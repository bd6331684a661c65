//! URLs and sites as people type them, read with the browser's own parser.

use tabmux_protocol::Origin;
use web_sys::Url;

pub fn normalise_url(url: &str) -> Option<String> {
    Some(Url::new(url).ok()?.href())
}

pub fn typed_site(typed: &str) -> Result<Origin, String> {
    Origin::typed(typed, normalise_url)
}
