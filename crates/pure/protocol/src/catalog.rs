//! What agents may see of one browser. Nothing here comes from a site that is not allowed, except
//! its origin in [`Overview::waiting`].

use serde::{Deserialize, Serialize};

use crate::Json;

/// A change to a keyed list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delta<T> {
    pub put: Vec<T>,
    pub remove: Vec<String>,
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self { put: Vec::new(), remove: Vec::new() }
    }
}

impl<T> Delta<T> {
    pub fn is_empty(&self) -> bool {
        self.put.is_empty() && self.remove.is_empty()
    }
}

/// The first change on a link holds everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogChange {
    /// Keyed by [`Listed::name`].
    pub tools: Delta<Listed>,
    /// Keyed by origin.
    pub libraries: Delta<SiteLibrary>,
    pub overview: Option<Overview>,
}

/// A tool, prompt, resource or resource template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// The stable name; for a resource or template, [`resource_uri`].
    pub name: String,
    /// A site's origin, a `file://` URL, or [`server_origin`].
    pub origin: String,
    /// The name or URI that the page gave it.
    pub own_name: String,
    /// The MCP object, repaired so that every client takes it.
    pub mcp: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteLibrary {
    pub origin: String,
    pub resources: Vec<Listed>,
    pub templates: Vec<Listed>,
    pub prompts: Vec<Listed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// The browser's label, for telling profiles apart.
    pub browser: String,
    /// Most recently focused first.
    pub tabs: Vec<TabSummary>,
    /// Origins with tools that wait for the user's approval.
    pub waiting: Vec<String>,
}

/// One site in one tab. A tab with frames of two sites has two of these, with one handle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TabSummary {
    /// Opaque, and unique across browsers.
    pub tab: String,
    pub origin: String,
    pub url: String,
    pub title: String,
    pub state: TabState,
    /// Its Firefox container, unless that is the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// Stable names.
    pub tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TabState {
    Live,
    Frozen,
    Discarded,
}

const SERVER_SCHEME: &str = "server:";
const RESOURCE_SCHEME: &str = "tabmux://";

/// What stands in place of an origin for the local server of this key.
pub fn server_origin(key: &str) -> String {
    format!("{SERVER_SCHEME}{key}")
}

pub fn server_key(origin: &str) -> Option<&str> {
    origin.strip_prefix(SERVER_SCHEME)
}

/// Two sites may use one URI, so a listed one is `tabmux://<site's label>/<own URI>`.
pub fn resource_uri(label: &str, own_uri: &str) -> String {
    format!("{RESOURCE_SCHEME}{label}/{own_uri}")
}

/// The site's label and its own URI.
pub fn split_resource_uri(uri: &str) -> Option<(&str, &str)> {
    uri.strip_prefix(RESOURCE_SCHEME)?.split_once('/')
}
