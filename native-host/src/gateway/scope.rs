//! Which part of the browsers' catalogs a command offers.

use tabmux_protocol::catalog::Listed;

use super::builtin;
use crate::origin;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Scope {
    /// Offer only this site, or the local server `server:KEY`. May be repeated
    #[arg(long = "site", value_name = "ORIGIN", value_parser = origin::parse)]
    pub sites: Vec<String>,
    /// Offer only tools of this name, Tabmux's or the page's; * matches any text. May be repeated
    #[arg(long = "tool", value_name = "PATTERN")]
    pub tools: Vec<String>,
    /// List at most N tools, counting the four built-in ones, which reach the rest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(builtin::NAMES.len() as i64..))]
    pub max_tools: Option<u32>,
    /// With one --site, keep the page's own names and resource URIs
    #[arg(long, requires = "sites")]
    pub plain_names: bool,
}

impl Scope {
    /// Ends the program, as clap does, if the options contradict each other.
    pub fn checked(self) -> Self {
        if self.plain_names && self.sites.len() > 1 {
            let message =
                "--plain-names takes exactly one --site, since two sites may use one name\n";
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
        }
        self
    }

    pub fn is_filtered(&self) -> bool {
        !self.sites.is_empty() || !self.tools.is_empty()
    }

    pub fn has_site(&self, origin: &str) -> bool {
        self.sites.is_empty() || self.sites.iter().any(|site| site == origin)
    }

    pub fn has_tool(&self, tool: &Listed) -> bool {
        let named =
            |pattern: &String| matches(pattern, &tool.name) || matches(pattern, &tool.own_name);
        self.has_site(&tool.origin) && (self.tools.is_empty() || self.tools.iter().any(named))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
    let find_each = |inner| {
        middle.split('*').try_fold(inner, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    inner.and_then(find_each).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_matches_any_text() {
        for pattern in ["add_to_cart", "*", "add*", "*cart", "a*to*t", "*_*_*", "add_to_cart*"] {
            assert!(matches(pattern, "add_to_cart"), "{pattern}");
        }
        for pattern in ["", "add", "*to", "*cart*add*", "add_to*to_cart", "*_*_*_*"] {
            assert!(!matches(pattern, "add_to_cart"), "{pattern}");
        }
    }
}
