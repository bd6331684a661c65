//! Which site a URL belongs to.

/// The origin of an http(s) URL; a `file://` page is a site of its own. Any other URL has none.
///
/// The URL must be as the browser writes it, which leaves nothing to normalise.
pub fn site_of_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    match scheme {
        "http" | "https" => {
            let authority = rest.split(['/', '?', '#']).next()?;
            Some(format!("{scheme}://{}", authority.rsplit('@').next()?))
        }
        "file" => Some(url.split(['?', '#']).next()?.to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::site_of_url;

    #[test]
    fn a_site_is_an_origin_or_a_file() {
        for (url, site) in [
            ("https://a.example/x?y#z", Some("https://a.example")),
            ("http://[::1]:8080/", Some("http://[::1]:8080")),
            ("https://allowed.example@other.example/@x", Some("https://other.example")),
            ("file:///tmp/a.html?x#y", Some("file:///tmp/a.html")),
            ("blob:https://a.example/1", None),
            ("chrome://settings/", None),
            ("null", None),
        ] {
            assert_eq!(site_of_url(url).as_deref(), site, "{url}");
        }
    }
}
