//! Sites as people type them.

use tabmux_protocol::Origin;
use url::Url;

pub fn normalise_url(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.into())
}

pub fn parse(typed: &str) -> Result<Origin, String> {
    Origin::typed(typed, normalise_url)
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
