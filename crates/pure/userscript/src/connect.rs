//! `@connect`: the hosts that `GM_xmlhttpRequest` may reach.

use std::collections::BTreeSet;

use tabmux_protocol::origin::is_loopback;

use crate::pattern::{default_port, split_authority};

/// A host, `*` or `self`, and a port unless every one will do.
type Target = (String, Option<u16>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connects(BTreeSet<Target>);

impl Connects {
    /// Takes a host, or a URL or a wildcard for one.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), String> {
        let authority = text.split_once("://").map_or(text, |(_, rest)| rest);
        let (host, port) = split_authority(authority.split('/').next().unwrap_or_default())?;
        self.0.insert((host.trim_start_matches("*.").into(), port));
        Ok(())
    }

    pub fn allow_all(&self) -> bool {
        self.0.contains(&("*".into(), None))
    }

    /// Whether a script in a page of `page` may fetch from `origin`, both as the browser writes them.
    pub fn allow(&self, origin: &str, page: &str) -> bool {
        let Some((host, port)) = web_host(origin) else { return false };
        let allows = |(target, only_port): &Target| {
            let named = match target.as_str() {
                "*" => true,
                "self" => web_host(page).is_some_and(|(own, _)| own == host),
                _ => *target == host || is_subdomain(&host, target),
            };
            named && only_port.is_none_or(|only| only == port)
        };
        origin == page || self.0.iter().any(allows)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let name = |(host, port): &Target| match port {
            Some(port) => format!("{host}:{port}"),
            None => host.clone(),
        };
        self.0.iter().map(name).collect()
    }

    /// `self` counts as loopback: the script's patterns decide what it is.
    pub(crate) fn are_loopback(&self) -> bool {
        self.0.iter().all(|(host, _)| host == "self" || is_loopback(&format!("http://{host}")))
    }

    pub(crate) fn name_other_hosts(&self) -> bool {
        self.0.iter().any(|(host, _)| host != "self")
    }

    pub(crate) fn are_within(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }
}

fn web_host(origin: &str) -> Option<(String, u16)> {
    let (scheme @ ("http" | "https"), authority) = origin.split_once("://")? else { return None };
    let (host, port) = split_authority(authority).ok()?;
    Some((host, port.unwrap_or(default_port(scheme))))
}

/// A top-level domain has no subdomains here, and nor has the end of an IP address.
fn is_subdomain(host: &str, domain: &str) -> bool {
    let has_subdomains = domain == "localhost"
        || domain.rsplit_once('.').is_some_and(|(_, last)| last.parse::<u8>().is_err());
    has_subdomains && host.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
}
