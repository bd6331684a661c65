//! Takes out of a URL what could be a credential, and keeps the rest, such as a search.

const MASK: &str = "REDACTED";
/// A parameter whose name has one of these anywhere holds a credential.
const STEMS: [&str; 16] = [
    "cardnum",
    "creditcard",
    "token",
    "secret",
    "passw",
    "passcode",
    "credential",
    "signature",
    "session",
    "sessid",
    "apikey",
    "accesskey",
    "authoriz",
    "saml",
    "verifier",
    "assertion",
];
/// So does one whose name ends in one of these words.
const WORDS: [&str; 20] = [
    "cvv", "cvc", "card", "pw", "code", "key", "auth", "jwt", "otp", "totp", "pin", "pass", "pwd",
    "sig", "sid", "hmac", "nonce", "ticket", "csrf", "xsrf",
];
/// Before `code` or `key`, these make it the name of something.
const HARMLESS: [&str; 12] = [
    "country", "currency", "lang", "language", "zip", "post", "postal", "status", "error",
    "product", "sort", "project",
];
const SEARCHES: [&str; 5] = ["q", "s", "query", "search", "text"];
/// A random path segment is usually a document's id, but not after one that has one of these.
const PATH_STEMS: [&str; 13] = [
    "token",
    "reset",
    "password",
    "verif",
    "confirm",
    "activat",
    "invit",
    "magic",
    "login",
    "signin",
    "auth",
    "session",
    "unsubscribe",
];
/// A shorter text is not taken for a credential by its looks.
const RANDOM_LENGTH: usize = 16;

/// Also takes a part of a URL, such as its path.
pub fn url(url: &str) -> String {
    let (before, hash) = cut(url, '#');
    let mut masked = address(before);
    if let Some(hash) = hash {
        let is_route = hash.starts_with(['/', '!'])
            || hash.split('=').next().is_some_and(|start| start.contains('?'));
        masked += "#";
        masked += &if is_route { address(hash) } else { parameters(hash) };
    }
    masked
}

/// The browser makes a title of the URL if a page has none, and some pages quote theirs.
pub fn title(title: &str) -> String {
    let word = |word: &str| if word.contains(['/', '?']) { url(word) } else { word.into() };
    title.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn cut(text: &str, at: char) -> (&str, Option<&str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn address(address: &str) -> String {
    let (path, query) = cut(address, '?');
    let mut segments: Vec<String> = Vec::new();
    let mut is_sensitive = false;
    for (index, segment) in path.split('/').enumerate() {
        if index == 2 && segments[0].ends_with(':') && segments[1].is_empty() {
            // The host, less any user and password.
            segments.push(segment.rsplit('@').next().unwrap_or_default().into());
            continue;
        }
        let is_secret = is_jwt(segment) || is_sensitive && is_random(segment);
        segments.push(match (segment.contains('='), is_secret) {
            (true, false) => segment.split(';').map(parameters).collect::<Vec<_>>().join(";"),
            (_, true) => MASK.into(),
            _ => segment.into(),
        });
        let lower = segment.to_ascii_lowercase();
        is_sensitive |=
            PATH_STEMS.iter().any(|stem| lower.contains(stem)) && !lower.contains("author");
    }
    let query = query.map(|query| format!("?{}", parameters(query)));
    segments.join("/") + &query.unwrap_or_default()
}

fn parameters(list: &str) -> String {
    let one = |parameter: &str| match parameter.split_once('=') {
        Some((name, value)) if !value.is_empty() && is_credential(&decode(name), value) => {
            format!("{name}={MASK}")
        }
        None if is_random(parameter) => MASK.into(),
        Some((name, "" | "=")) if is_random(name) => MASK.into(),
        _ => parameter.to_owned(),
    };
    list.split('&').map(one).collect::<Vec<_>>().join("&")
}

fn is_credential(name: &str, value: &str) -> bool {
    let mut value = decode(value);
    // The address to return to after a sign-in may itself hold one, encoded again.
    for _ in 0..2 {
        value = decode(&value);
    }
    let mut inner = value.split(['?', '#', '&', ';']).filter_map(|part| part.split_once('='));
    let is_search = SEARCHES.contains(&name);
    names_credential(name)
        || is_jwt(&value)
        || !is_search && is_random(&value)
        || !is_search && inner.any(|(name, value)| names_credential(name) || is_random(value))
}

fn names_credential(name: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for letter in name.chars() {
        if follows_lower && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lower = letter.is_ascii_lowercase();
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let words: Vec<_> = spaced.split(' ').filter(|word| !word.is_empty()).collect();
    let joined = words.concat();
    STEMS.iter().any(|stem| joined.contains(stem))
        || match words[..] {
            [.., kind, "code" | "key"] if HARMLESS.contains(&kind) => false,
            [.., last] => WORDS.contains(&last),
            [] => false,
        }
}

fn is_jwt(text: &str) -> bool {
    text.starts_with("eyJ") && text.contains('.')
}

/// Whether it is one long run that changes between letters and digits, or cases, as words do not.
fn is_random(text: &str) -> bool {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~+/=".contains(&byte);
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_change = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && class(&pair[0]) != class(&pair[1])
            // The start of a capitalised word.
            && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
    };
    let changes = text.as_bytes().windows(2).filter(is_change).count();
    text.len() >= RANDOM_LENGTH
        && text.bytes().all(is_token)
        && changes >= 3
        && changes * 8 >= text.len()
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "9f8Kq2Zx7Lm4Vb1Tn6Ws";

    #[test]
    fn credentials_go() {
        for (given, masked) in [
            (
                "/cb?code=abc&state=open#access_token=xyz&x=1",
                "/cb?code=*&state=open#access_token=*&x=1",
            ),
            (
                "/?apiKey=1&X-Amz-Signature=2&client%5Fsecret=3",
                "/?apiKey=*&X-Amz-Signature=*&client%5Fsecret=*",
            ),
            ("/?q=tea&t=RANDOM&RANDOM", "/?q=tea&t=*&*"),
            ("/?q=eyJh.eyJz.c2ln", "/?q=*"),
            ("/#/done?token=1&page=2", "/#/done?token=*&page=2"),
            ("/#/id_token=1&page=2", "/#/id_token=*&page=2"),
            ("/#RANDOM", "/#*"),
            ("/login?next=%2Fa%253Ftoken%253D1", "/login?next=*"),
            ("/password-reset/7/RANDOM", "/password-reset/7/*"),
            ("/cart;jsessionid=12?page=2", "/cart;jsessionid=*?page=2"),
            ("https://ada:pw@a.example/", "https://a.example/"),
        ] {
            assert_eq!(url(&given.replace("RANDOM", RANDOM)), masked.replace('*', MASK));
        }
        assert_eq!(title("a.example/cb?token=1 - Shop"), "a.example/cb?token=REDACTED - Shop");
    }

    #[test]
    fn the_rest_stays() {
        for kept in [
            "https://login.example/search?q=red+kettle&page=2&sort_key=name#results",
            "/issues?state=open&author=ada&keyword=key&country_code=SE&next=%2Fhome%3Fpage%3D2",
            "/blog/how-to-reset-your-password-in-2031#what-you-need-before-step-2",
            "/?since=2031-05-04T00%3A00%3A00Z&view=ProductDetailsPage&token=",
            &format!("/document/{RANDOM}/edit?q={RANDOM}"),
            "file:///tmp/é.html#/@ada",
            "",
        ] {
            assert_eq!(url(kept), kept);
        }
    }
}
