//! Whether a site has shown its sign-in page, as it does once a session has expired.

use tabmux_protocol::control::Standing;

pub const ADVICE: &str = "The site shows a sign-in page: the user may have to sign in.";
const PATH_WORDS: [&str; 5] = ["login", "signin", "sign-in", "sign_in", "logon"];

/// With the fragment, where some applications keep their routes.
fn path(url: &str) -> String {
    let after_host = url.splitn(4, '/').nth(3).unwrap_or_default().to_lowercase();
    let bare =
        |part: &str| part.split('?').next().unwrap_or_default().trim_end_matches('/').to_owned();
    after_host.split('#').map(bare).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("#")
}

/// Some ask for a name first, and for the password only on a later page.
pub fn was_sent_there(asked_for: &str, url: &str, standing: &Standing) -> bool {
    let (asked_for, path) = (path(asked_for), path(url));
    let is_named = |path: &str| path.split(['/', '#', '.']).any(|part| PATH_WORDS.contains(&part));
    asked_for != path && !is_named(&asked_for) && (standing.asks_password || is_named(&path))
}
