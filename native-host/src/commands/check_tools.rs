//! `tabmux tools --check`: what has changed since a saved list, for those who call its tools.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;
use tabmux_protocol::{Origin, Scope};
use tabmux_schema::breaking::{self, Break, Kind};

use crate::{input, output};

/// MCP objects, by site and the page's own name.
pub struct Tools(BTreeMap<(Origin, String), Value>);

#[derive(Serialize)]
struct Finding<'a> {
    origin: &'a Origin,
    tool: &'a str,
    #[serde(flatten)]
    change: Break,
}

impl Tools {
    /// Tabmux's own have no site, and are not the page's to keep.
    pub fn of(listed: impl Iterator<Item = Value>) -> Self {
        let keyed = |tool: Value| {
            let [origin, name] =
                ["tabmux/origin", "tabmux/name"].map(|it| tool["_meta"][it].as_str());
            Some(((Origin::from_key(origin?), name?.to_owned()), tool))
        };
        Self(listed.filter_map(keyed).collect())
    }

    pub fn read(file: &Path) -> Result<Self> {
        input::json(file, |text| {
            let is_tool = |it: &Value| it["name"].is_string() && it["inputSchema"].is_object();
            let listed = input::parse::<Value>(text)?;
            let listed = listed.as_array().filter(|tools| tools.iter().all(is_tool));
            let listed = listed.context("expected what `tabmux tools --json` prints")?;
            Ok(Self::of(listed.iter().cloned()))
        })
    }

    fn only_site(&self) -> Option<Origin> {
        let mut sites: BTreeSet<_> = self.0.keys().map(|(origin, _)| origin).collect();
        sites.pop_first().filter(|site| sites.is_empty() && !site.is_server()).cloned()
    }

    /// A list of one site may have been saved on another port, or on another copy of the site.
    fn moved_to(self, current: &Self) -> Self {
        let Some((from, to)) = self.only_site().zip(current.only_site()).filter(|it| it.0 != it.1)
        else {
            return self;
        };
        output::warn(&format!("Comparing {to} with the saved tools of {from}."));
        Self(self.0.into_iter().map(|((_, name), tool)| ((to.clone(), name), tool)).collect())
    }
}

/// Says whether nothing would break.
pub fn compare(saved: Tools, current: &Tools, scope: &Scope, json: bool) -> Result<bool> {
    let mut saved = saved.moved_to(current).0;
    saved.retain(|(origin, own), tool| {
        scope.has_tool(origin, tool["name"].as_str().unwrap_or(own), own)
    });
    ensure!(!saved.is_empty(), "nothing was checked: the saved list has no tool of a site");
    let mut findings = Vec::new();
    for (key @ (origin, tool), old) in &saved {
        let removed =
            || vec![Break { kind: Kind::RemovedTool, message: "the tool was removed".into() }];
        let changes = current.0.get(key).map_or_else(removed, |new| breaking::between(old, new));
        findings.extend(changes.into_iter().map(|change| Finding { origin, tool, change }));
    }
    if json {
        output::json(&findings)?;
        return Ok(findings.is_empty());
    }
    for Finding { origin, tool, change } in &findings {
        output::line(&output::printable(&format!("{tool} on {origin}: {}", change.message)))?;
    }
    let new = current.0.keys().filter(|key| !saved.contains_key(key)).count();
    let (checked, breaking) =
        (output::count(saved.len(), "tool"), output::count(findings.len(), "breaking change"));
    output::line(&format!("{checked} checked, {new} new, {breaking}"))?;
    Ok(findings.is_empty())
}
