//! Which site a URL, or what a user typed, belongs to.

use crate::catalog::server_key;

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

/// The site that a user means by `Example.com`, `localhost:5173/app`, a full URL or a local server.
/// `normalise` writes a URL as the browser does.
pub fn typed_site(typed: &str, normalise: fn(&str) -> Option<String>) -> Result<String, String> {
    let typed = typed.trim();
    if server_key(typed).is_some_and(|key| key.parse::<u16>().is_err()) {
        return Ok(typed.to_owned());
    }
    let site = |url: &str| site_of_url(&normalise(url)?);
    let found = match typed.contains("://") {
        true => site(typed),
        false => site(&format!("http://{typed}"))
            .filter(|site| is_loopback(site))
            .or_else(|| site(&format!("https://{typed}"))),
    };
    // The browser's parser escapes what cannot be in a host, where a user needs an error.
    let is_exact = |site: &String| site.starts_with("file:") || !site.contains(['*', '%']);
    found.filter(is_exact).ok_or_else(|| {
        format!("\"{typed}\" is not a site. Give one origin, such as https://example.com.")
    })
}

/// Whether an origin, as the browser writes it, names this machine.
pub fn is_loopback(origin: &str) -> bool {
    let Some(("http" | "https", authority)) = origin.split_once("://") else {
        return false;
    };
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    matches!(host, "localhost" | "127.0.0.1" | "[::1]")
        || (host.ends_with(".localhost") && !host.contains(['/', '@', '?', '#']))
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
