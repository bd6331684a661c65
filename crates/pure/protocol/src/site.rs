//! What the user has decided, for each site and overall. These types are stored and exported, so
//! a new field needs a default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Origin, Timestamp, tool::Definition};

/// From strictest to loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    #[serde(alias = "Block", alias = "BLOCK")]
    Block,
    #[serde(alias = "Ask", alias = "ASK")]
    Ask,
    #[serde(alias = "Allow", alias = "ALLOW")]
    Allow,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SiteRecord {
    pub origin: Origin,
    /// `None` until the user decides. The field must be there, or losing it would lift a block.
    #[serde(deserialize_with = "Option::deserialize")]
    pub rule: Option<Rule>,
    /// By the page's name for the tool. They count only while the site is `allow` or `ask`.
    #[serde(default)]
    pub tool_rules: BTreeMap<String, Rule>,
    pub pin: Option<Pin>,
    /// Each tool as it was when first seen under `allow` or `ask`, or when last acknowledged.
    #[serde(default)]
    pub approved: BTreeMap<String, Definition>,
    /// When each of `approved` was last offered, so that the longest unseen make room.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub last_seen: BTreeMap<String, Timestamp>,
    /// The chat need not ask before this site's tools that are not read-only.
    #[serde(default)]
    pub chat_trusted: bool,
    /// Agents may read and work its pages, in every tab.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
}

/// What stays listed while a pinned site has no tab, and the page that a call reopens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub url: String,
    /// The Firefox container that the page was in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub tools: Vec<Definition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    /// From 1 to 3600.
    pub call_timeout_seconds: u32,
    pub mirror_to_console: bool,
    /// Empty for the browser's own name and this profile's id.
    pub browser_label: String,
    pub theme: Theme,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            // Under the 60 s that many clients wait, so that they hear why a call ended.
            call_timeout_seconds: 55,
            mirror_to_console: false,
            browser_label: String::new(),
            theme: Theme::System,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Theme {
    #[serde(alias = "System")]
    System,
    #[serde(alias = "Light")]
    Light,
    #[serde(alias = "Dark")]
    Dark,
}

/// The file that Settings exports and imports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backup {
    pub version: u32,
    pub settings: Settings,
    #[serde(default)]
    pub sites: Vec<SiteRecord>,
}

impl Backup {
    pub const VERSION: u32 = 1;
}
