//! One `@match` or `@include` pattern.

use std::fmt::Write;

use tabmux_protocol::origin::is_loopback;

const WEB: &[&str] = &["http", "https"];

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
    /// `*`, `*.domain` or one host; empty for files.
    host: String,
    /// `None` for every port.
    port: Option<u16>,
    /// With the query, and perhaps a fragment.
    path: String,
}

impl Pattern {
    /// Reads a `@match`. One without a path stands for its whole site.
    pub fn of_match(text: &str) -> Result<Self, String> {
        let address = Address::parse(if text == "<all_urls>" { "*://*/*" } else { text })?;
        Ok(Self { text: text.into(), form: Form::Address(address) })
    }

    /// Reads an `@include`. One that has the form of a `@match` is read as one, so that
    /// `https://*.example.com/*` does not match `https://elsewhere.test/?.example.com/`.
    pub fn of_include(text: &str, is_regex: impl Fn(&str) -> bool) -> Result<Self, String> {
        let form = match regex_in(text) {
            Some(regex) if is_regex(regex) => Form::Regex,
            Some(_) => return Err("it is not a valid regular expression".into()),
            None => match Self::of_match(text) {
                Err(_) if is_web_glob(text) => Form::Glob,
                read => return read,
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

    /// A match pattern that every browser takes, for at least the URLs that this one matches.
    pub fn browser_pattern(&self) -> String {
        let Form::Address(Address { schemes, host, path, .. }) = &self.form else {
            return "*://*/*".into();
        };
        let scheme = if let [only] = schemes { only } else { "*" };
        let path = path.split_once('#').map_or(path.as_str(), |(path, _)| path);
        format!("{scheme}://{host}{path}")
    }

    /// A match pattern for exactly the URLs that this one matches, if there is one.
    pub fn exact_browser_pattern(&self) -> Option<String> {
        let address = self.address()?;
        (address.port.is_none() && !address.path.contains('#')).then(|| self.browser_pattern())
    }

    /// The browser's globs for one that has no exact match pattern. They may match fewer URLs.
    pub fn browser_globs(&self) -> Vec<String> {
        let globs = match &self.form {
            Form::Glob => vec![encode(&self.text)],
            Form::Address(address) if self.exact_browser_pattern().is_none() => address.globs(),
            Form::Address(_) | Form::Regex => Vec::new(),
        };
        globs.into_iter().flat_map(|glob| [format!("{glob}#*"), glob]).collect()
    }

    pub fn is_for_any_host(&self) -> bool {
        self.address().is_none_or(|address| address.host == "*")
    }

    pub fn is_loopback(&self) -> bool {
        self.address().is_some_and(|address| is_loopback(&format!("http://{}", address.domain())))
    }

    /// The origin that it most likely means.
    pub fn origin(&self) -> Option<String> {
        let address = self.address().filter(|address| !matches!(&*address.host, "" | "*"))?;
        let scheme = if address.port == Some(80) { "http" } else { address.schemes.last()? };
        let port = address.port.filter(|port| *port != default_port(scheme));
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{scheme}://{}{port}", address.domain()))
    }

    fn address(&self) -> Option<&Address> {
        if let Form::Address(address) = &self.form { Some(address) } else { None }
    }
}

impl Address {
    fn parse(text: &str) -> Result<Self, String> {
        let (scheme, rest) =
            text.split_once("://").ok_or("it needs the form https://example.com/*")?;
        let schemes: &[&str] = match scheme.to_ascii_lowercase().as_str() {
            "*" | "http*" => WEB,
            "http" => &["http"],
            "https" => &["https"],
            "file" => &["file"],
            _ => return Err("its scheme must be http, https, file or *".into()),
        };
        let (authority, path) = rest.find('/').map_or((rest, "/*"), |slash| rest.split_at(slash));
        let (host, port) = match (schemes, authority) {
            (["file"], "" | "*") => (String::new(), None),
            (["file"], _) => return Err("it needs the form file:///folder/*".into()),
            _ => split_authority(authority)?,
        };
        Ok(Self { schemes, host, port, path: encode(path) })
    }

    fn domain(&self) -> &str {
        self.host.strip_prefix("*.").unwrap_or(&self.host)
    }

    /// None for subdomains, since a glob's `*` would run on into the path.
    fn globs(&self) -> Vec<String> {
        let glob = |scheme: &&str| {
            let port = self.port.filter(|port| *port != default_port(scheme));
            let port = port.map(|port| format!(":{port}")).unwrap_or_default();
            format!("{scheme}://{}{port}{}", self.domain(), self.path)
        };
        self.schemes.iter().filter(|_| self.host != "*").map(glob).collect()
    }

    fn regex(&self) -> String {
        let host = match self.host.strip_prefix("*.") {
            Some(domain) => format!(r"([^/]*\.)?{}", wildcards(domain, "")),
            None => wildcards(&self.host, r"([^/:]*|\[[^/]*\])"),
        };
        let origin = |scheme: &&str| match self.port {
            None => format!(r"{scheme}://{host}(:\d+)?"),
            Some(port) if port == default_port(scheme) => format!("{scheme}://{host}"),
            Some(port) => format!("{scheme}://{host}:{port}"),
        };
        let origins: Vec<_> = self.schemes.iter().map(origin).collect();
        format!("^({}){}(#.*)?$", origins.join("|"), wildcards(&self.path, "[^#]*"))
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
