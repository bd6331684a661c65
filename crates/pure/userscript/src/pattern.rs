//! One `@match` or `@include` pattern.

use std::fmt::Write;

use tabmux_protocol::origin::is_loopback;

const WEB: &[&str] = &["http", "https"];
const ANY_TLD: &str = ".tld";
/// Not any two labels, or `shop.tld` would match `shop.stranger.com`.
const TLD_REGEX: &str = r"\.([a-z][a-z0-9-]+|(ac|co|com|edu|go|gov|ne|net|or|org)\.[a-z]{2})";

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// As the user is shown it.
    pub text: String,
    form: Form,
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Address(Address),
    /// `*` stands for any text, anywhere in the URL.
    Glob,
    /// JavaScript's syntax, between slashes.
    Regex,
}

/// A pattern whose wildcards keep to one part of the URL each.
#[derive(Clone, Debug, PartialEq)]
struct Address {
    schemes: &'static [&'static str],
    /// `*`, `*.domain` or one host, where a domain may end in `.tld`; empty for files.
    host: String,
    /// `None` for every port.
    port: Option<u16>,
    /// With the query, and perhaps a fragment.
    path: String,
    /// Whether any query may follow the path.
    ignores_query: bool,
}

impl Pattern {
    /// Reads a `@match`. One without a path stands for its whole site, and one without a query
    /// takes any.
    pub fn of_match(text: &str) -> Result<Self, String> {
        let mut address = Address::parse(text, "/*")?;
        let (path, _) = address.path_and_fragment();
        address.ignores_query = !path.contains('?') && !path.ends_with('*');
        Ok(Self { text: text.into(), form: Form::Address(address) })
    }

    /// Reads an `@include`. One that has the form of a `@match` keeps its wildcards to their parts,
    /// so that `https://*.example.com/*` does not match `https://elsewhere.test/?.example.com/`.
    pub fn of_include(text: &str, is_regex: impl Fn(&str) -> bool) -> Result<Self, String> {
        let form = match regex_in(text) {
            Some(regex) if is_regex(regex) => Form::Regex,
            Some(_) => return Err("it is not a valid regular expression".into()),
            // A last `*` runs on into the path, as in any glob.
            None => match Address::parse(text, if text.ends_with('*') { "/*" } else { "/" }) {
                Err(_) if is_web_glob(text) => Form::Glob,
                read => Form::Address(read?),
            },
        };
        Ok(Self { text: text.into(), form })
    }

    /// The source and flags of a JavaScript regular expression for the URLs that it matches.
    pub fn regex(&self) -> (String, &'static str) {
        match &self.form {
            Form::Address(address) => (address.regex(), ""),
            Form::Glob => (format!("^{}(#.*)?$", wildcards(&encode(&self.text), ".*")), "i"),
            Form::Regex => (regex_in(&self.text).unwrap_or_default().into(), "i"),
        }
    }

    /// Match patterns that every browser takes, for at least the URLs that this one matches.
    pub fn browser_patterns(&self) -> Vec<String> {
        let Some(address) = self.address() else { return vec!["*://*/*".into()] };
        let scheme = if let [only] = address.schemes { only } else { "*" };
        let host = if address.is_for_any_host() { "*" } else { &address.host };
        let pattern = format!("{scheme}://{host}{}", address.path_and_fragment().0);
        let with_query = address.ignores_query.then(|| format!("{pattern}?*"));
        [pattern].into_iter().chain(with_query).collect()
    }

    /// Match patterns for exactly the URLs that this one matches, if there are such.
    pub fn exact_browser_patterns(&self) -> Vec<String> {
        let is_exact = self.address().is_some_and(Address::is_exact_in_browser);
        if is_exact { self.browser_patterns() } else { Vec::new() }
    }

    /// The browser's globs for one that has no exact match pattern. They may match fewer URLs.
    pub fn browser_globs(&self) -> Vec<String> {
        let globs = match &self.form {
            Form::Glob => vec![encode(&self.text)],
            Form::Address(address) if !address.is_exact_in_browser() => address.globs(),
            Form::Address(_) | Form::Regex => Vec::new(),
        };
        globs.into_iter().flat_map(|glob| [format!("{glob}#*"), glob]).collect()
    }

    pub fn is_for_any_host(&self) -> bool {
        self.address().is_none_or(Address::is_for_any_host)
    }

    pub fn is_loopback(&self) -> bool {
        self.address().is_some_and(|address| is_loopback(&format!("http://{}", address.domain())))
    }

    /// The origin that it most likely means.
    pub fn origin(&self) -> Option<String> {
        let address = self.address().filter(|address| address.names_a_host())?;
        let scheme = if address.port == Some(80) { "http" } else { address.schemes.last()? };
        Some(address.origin(scheme))
    }

    /// The sites that it names, and `None` if it matches others too. A host's other ports count as
    /// others only on this machine, where each is an application of its own.
    pub fn sites(&self) -> Vec<Option<String>> {
        let Some(address) = self.address() else { return vec![None] };
        if address.host.is_empty() {
            return vec![(!address.path.contains('*')).then(|| format!("file://{}", address.path))];
        }
        let named = address.schemes.iter().filter(|_| address.names_a_host());
        let has_others = !address.names_a_host()
            || address.host.starts_with("*.")
            || (address.port.is_none() && self.is_loopback());
        named.map(|scheme| Some(address.origin(scheme))).chain(has_others.then_some(None)).collect()
    }

    fn address(&self) -> Option<&Address> {
        if let Form::Address(address) = &self.form { Some(address) } else { None }
    }
}

impl Address {
    fn parse(text: &str, default_path: &str) -> Result<Self, String> {
        let text = if text == "<all_urls>" { "*://*/*" } else { text };
        let (scheme, rest) =
            text.split_once("://").ok_or("it needs the form https://example.com/*")?;
        let schemes: &[&str] = match scheme.to_ascii_lowercase().as_str() {
            "*" | "http*" => WEB,
            "http" => &["http"],
            "https" => &["https"],
            "file" => &["file"],
            _ => return Err("its scheme must be http, https, file or *".into()),
        };
        let (authority, path) =
            rest.find('/').map_or((rest, default_path), |slash| rest.split_at(slash));
        let (host, port) = match (schemes, authority) {
            (["file"], "" | "*") => (String::new(), None),
            (["file"], _) => return Err("it needs the form file:///folder/*".into()),
            _ => split_authority(authority)?,
        };
        Ok(Self { schemes, host, port, path: encode(path), ignores_query: false })
    }

    fn is_for_any_host(&self) -> bool {
        self.host == "*" || self.host.ends_with(ANY_TLD)
    }

    fn names_a_host(&self) -> bool {
        !self.host.is_empty() && !self.is_for_any_host()
    }

    fn is_exact_in_browser(&self) -> bool {
        self.port.is_none() && !self.path.contains('#') && !self.host.ends_with(ANY_TLD)
    }

    fn path_and_fragment(&self) -> (&str, &str) {
        self.path.split_at(self.path.find('#').unwrap_or(self.path.len()))
    }

    fn origin(&self, scheme: &str) -> String {
        let port = self.port.filter(|port| *port != default_port(scheme));
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{}{port}", self.domain())
    }

    fn domain(&self) -> &str {
        self.host.strip_prefix("*.").unwrap_or(&self.host)
    }

    /// None for subdomains, since a glob's `*` would run on into the path.
    fn globs(&self) -> Vec<String> {
        let glob = |scheme: &&str| self.origin(scheme) + &self.path;
        self.schemes.iter().filter(|_| !self.is_for_any_host()).map(glob).collect()
    }

    fn regex(&self) -> String {
        let host = match self.host.strip_prefix("*.") {
            Some(domain) => format!(r"([^/]*\.)?{}", wildcards(domain, "")),
            None => wildcards(&self.host, r"([^/:]*|\[[^/]*\])"),
        };
        let host = match host.strip_suffix(&wildcards(ANY_TLD, "")) {
            Some(start) => format!("{start}{TLD_REGEX}"),
            None => host,
        };
        let origin = |scheme: &&str| match self.port {
            None => format!(r"{scheme}://{host}(:\d+)?"),
            Some(port) if port == default_port(scheme) => format!("{scheme}://{host}"),
            Some(port) => format!("{scheme}://{host}:{port}"),
        };
        let origins: Vec<_> = self.schemes.iter().map(origin).collect();
        let (path, fragment) = self.path_and_fragment();
        let [path, fragment] = [path, fragment].map(|part| wildcards(part, "[^#]*"));
        let query = if self.ignores_query { r"(\?[^#]*)?" } else { "" };
        format!("^({}){path}{query}{fragment}(#.*)?$", origins.join("|"))
    }
}

/// Reads `host`, `*.host` or `*`, and a port unless it is absent or `*`.
pub fn split_authority(authority: &str) -> Result<(String, Option<u16>), String> {
    let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        None => (authority, None),
        Some((host, "*")) => (host, None),
        Some((host, port)) => (host, Some(port.parse().map_err(|_| "its port is not a number")?)),
    };
    let domain = host.strip_prefix("*.").unwrap_or(host);
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let ipv6 = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    if let Some(address) = ipv6.and_then(|text| text.parse::<std::net::Ipv6Addr>().ok()) {
        Ok((format!("[{address}]"), port))
    } else if host == "*" || domain.split('.').all(is_label) {
        Ok((host.to_ascii_lowercase(), port))
    } else if domain.contains('*') {
        Err("a * in the host must come first, as in *.example.com".into())
    } else if !domain.is_ascii() {
        Err("its host must be written in the xn-- form".into())
    } else {
        Err("its host is not valid".into())
    }
}

pub fn default_port(scheme: &str) -> u16 {
    if scheme == "https" { 443 } else { 80 }
}

pub fn regex_in(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('/')?;
    rest.strip_suffix('/').or(rest.strip_suffix("/i")).filter(|regex| !regex.is_empty())
}

fn is_web_glob(text: &str) -> bool {
    let Some((start, _)) = text.split_once('*') else { return false };
    let start = start.to_ascii_lowercase();
    ["http://", "https://"].iter().any(|web| web.starts_with(&start) || start.starts_with(web))
}

/// Writes what is not ASCII as the browser does in a URL.
fn encode(text: &str) -> String {
    text.bytes().fold(String::new(), |mut encoded, byte| {
        match byte.is_ascii_graphic() {
            true => encoded.push(byte.into()),
            false => write!(encoded, "%{byte:02X}").expect("a string takes any text"),
        }
        encoded
    })
}

/// A regular expression for `text`, with `star` for each run of `*`.
fn wildcards(text: &str, star: &str) -> String {
    let mut regex = String::new();
    let mut previous = None;
    for character in text.chars() {
        match character {
            '*' if previous == Some('*') => {}
            '*' => regex.push_str(star),
            _ if r"\.+?()[]{}|^$".contains(character) => regex.extend(['\\', character]),
            _ => regex.push(character),
        }
        previous = Some(character);
    }
    regex
}
