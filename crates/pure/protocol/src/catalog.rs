//! What agents may see of one browser. Nothing here comes from a site that is not allowed, except
//! its origin in [`Overview::waiting`].

use serde::{Deserialize, Serialize};

use crate::{Delta, Json, Origin, Scope, TabHandle, recipe::RecipeCall};

/// A catalog is whole once a change has brought an overview.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogChange {
    /// Keyed by [`Listed::name`].
    pub tools: Delta<String, Listed>,
    pub libraries: Delta<Origin, SiteLibrary>,
    pub overview: Option<Overview>,
}

impl CatalogChange {
    /// The same change as messages of a bounded size, with the overview in the last.
    pub fn into_parts(mut self) -> Vec<Self> {
        let tools = self.tools.split_off_parts(Listed::byte_size).into_iter();
        let libraries = self.libraries.split_off_parts(SiteLibrary::byte_size).into_iter();
        let tools = tools.map(|tools| Self { tools, ..Self::default() });
        let libraries = libraries.map(|libraries| Self { libraries, ..Self::default() });
        tools.chain(libraries).chain([self]).collect()
    }
}

/// A tool, prompt, resource or resource template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// The stable name; for a resource or template, [`resource_uri`].
    pub name: String,
    pub origin: Origin,
    /// The name or URI that the page gave it.
    pub own_name: String,
    /// The MCP object, repaired so that every client takes it.
    pub mcp: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<RecipeCall>,
}

impl Listed {
    pub fn byte_size(&self) -> usize {
        self.name.len() + self.own_name.len() + self.mcp.text().len()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteLibrary {
    pub origin: Origin,
    pub resources: Vec<Listed>,
    pub templates: Vec<Listed>,
    pub prompts: Vec<Listed>,
}

impl SiteLibrary {
    pub fn items(&self) -> impl Iterator<Item = &Listed> {
        self.prompts.iter().chain(&self.resources).chain(&self.templates)
    }

    pub fn byte_size(&self) -> usize {
        self.items().map(Listed::byte_size).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// The browser's label, for telling profiles apart.
    pub browser: String,
    /// Most recently focused first.
    pub tabs: Vec<TabSummary>,
    /// Origins with tools that wait for the user's approval.
    pub waiting: Vec<Origin>,
    /// Allowed sites whose pages had tools, and have no tab now. Most recently seen first.
    pub closed: Vec<ClosedSite>,
    /// Allowed sites with a page that has said that more tools are coming.
    pub registering: Vec<Origin>,
    /// The user has stopped all page control.
    pub is_stopped: bool,
    /// Why tools of local servers are missing.
    pub servers: Vec<ServerNotice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerNotice {
    /// `None` if it names no server.
    pub origin: Option<Origin>,
    pub text: String,
}

impl Overview {
    pub fn server_notices<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a str> {
        let is_wanted = |notice: &&ServerNotice| match (&notice.origin, &scope.sites) {
            (Some(origin), _) => scope.has_site(origin),
            (None, sites) => sites.as_ref().is_none_or(|sites| sites.iter().any(Origin::is_server)),
        };
        self.servers.iter().filter(is_wanted).map(|notice| &*notice.text)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClosedSite {
    pub origin: Origin,
    /// The page's own names for the first few.
    pub tools: Vec<String>,
}

/// One site in one tab. A tab with frames of two sites has two of these, with one handle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TabSummary {
    pub tab: TabHandle,
    pub origin: Origin,
    pub url: String,
    pub title: String,
    pub state: TabState,
    /// Its Firefox container, unless that is the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// Stable names.
    pub tools: Vec<String>,
    /// Its page can be read and worked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TabState {
    Live,
    Frozen,
    Discarded,
    /// Its page is blocked, or its whole browser does not answer.
    Unresponsive,
}

const RESOURCE_SCHEME: &str = "tabmux://";

/// Two sites may use one URI, so a listed one is `tabmux://<site's label>/<own URI>`.
pub fn resource_uri(label: &str, own_uri: &str) -> String {
    format!("{RESOURCE_SCHEME}{label}/{own_uri}")
}

/// The site's label and its own URI.
pub fn split_resource_uri(uri: &str) -> Option<(&str, &str)> {
    uri.strip_prefix(RESOURCE_SCHEME)?.split_once('/')
}
