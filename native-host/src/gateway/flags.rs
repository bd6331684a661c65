//! Which part of the browsers' catalogs a command offers.

use tabmux_protocol::{Origin, Scope};
use tabmux_toolset::{builtin, view::Selection};

use crate::origin;

#[derive(Clone, Debug, clap::Args)]
pub struct SelectionFlags {
    /// Offer only this site, or the local server `server:KEY`. May be repeated
    #[arg(long = "site", value_name = "ORIGIN", value_parser = origin::parse)]
    sites: Vec<Origin>,
    /// Offer only tools of this name, Tabmux's or the page's; * matches any text. May be repeated
    #[arg(long = "tool", value_name = "PATTERN")]
    tools: Vec<String>,
    /// List at most N tools, counting the four built-in ones, which reach the rest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(builtin::NAMES.len() as i64..))]
    max_tools: Option<u32>,
    /// With one --site, keep the page's own names and resource URIs
    #[arg(long, requires = "sites")]
    plain_names: bool,
    /// Leave out the tools that read and work pages, request_access and propose_script
    #[arg(long)]
    no_control: bool,
}

impl SelectionFlags {
    /// Ends the program, as clap does, if the options contradict each other.
    pub fn checked(self) -> Selection {
        if self.plain_names && self.sites.len() > 1 {
            let message =
                "--plain-names takes exactly one --site, since two sites may use one name\n";
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
        }
        let sites = (!self.sites.is_empty()).then(|| self.sites.into_iter().collect());
        let max_tools = self.max_tools.map(|most| most as usize);
        Selection {
            scope: Scope { sites, tools: self.tools, ..Scope::default() },
            max_tools,
            plain_names: self.plain_names,
            no_control: self.no_control,
        }
    }
}
