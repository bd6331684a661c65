//! Sites as people type them.

use tabmux_protocol::{catalog::server_key, site::is_loopback};
use url::Url;

/// The origin, as the browser writes it, of an origin, a URL or a bare host. A bare host is taken
/// as `http` on loopback and as `https` elsewhere.
pub fn parse(typed: &str) -> Result<String, String> {
    let typed = typed.trim();
    if server_key(typed).is_some() {
        return Ok(typed.to_owned());
    }
    let unusable = || "expected a site such as https://shop.example.com or localhost:5173".into();
    let has_scheme = typed.contains("://");
    let with_scheme = |scheme| Url::parse(&format!("{scheme}{typed}")).map_err(|_| unusable());
    let mut url = with_scheme(if has_scheme { "" } else { "http://" })?;
    if !has_scheme && !is_loopback(&url.origin().ascii_serialization()) {
        url = with_scheme("https://")?;
    }
    match url.scheme() {
        "http" | "https" if !url.authority().contains('*') => {
            Ok(url.origin().ascii_serialization())
        }
        "file" => Ok(url[..url::Position::AfterPath].to_owned()),
        _ => Err(unusable()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_spelling_gives_the_browsers_origin() {
        for (typed, origin) in [
            ("HTTPS://Shop.Example.com:443/cart?x#y", "https://shop.example.com"),
            (" shop.example.com ", "https://shop.example.com"),
            ("shop.example.com:80", "https://shop.example.com:80"),
            ("localhost:5173", "http://localhost:5173"),
            ("[::1]:8080/", "http://[::1]:8080"),
            ("bücher.example", "https://xn--bcher-kva.example"),
            ("file:///home/a b.html#top", "file:///home/a%20b.html"),
            ("server:files", "server:files"),
        ] {
            assert_eq!(parse(typed).as_deref(), Ok(origin));
        }
    }

    #[test]
    fn what_is_no_site_is_refused() {
        for typed in ["", "not a site", "ftp://example.com", "*.example.com", "chrome://flags"] {
            assert!(parse(typed).is_err(), "{typed}");
        }
    }
}
