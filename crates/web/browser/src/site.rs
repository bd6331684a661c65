//! Sites as people type them, read with the browser's own URL parser.

use tabmux_protocol::origin;
use web_sys::Url;

pub fn typed_site(typed: &str) -> Result<String, String> {
    origin::typed_site(typed, |url| Some(Url::new(url).ok()?.href()))
}
