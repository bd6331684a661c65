//! Which part of the browsers' catalogs a command offers.

use tabmux_protocol::catalog::Listed;

use super::builtin;
use crate::{origin, wildcard};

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
        let named = |pattern: &String| {
            [&tool.name, &tool.own_name].iter().any(|name| wildcard::matches(pattern, "*", name))
        };
        self.has_site(&tool.origin) && (self.tools.is_empty() || self.tools.iter().any(named))
    }
}
