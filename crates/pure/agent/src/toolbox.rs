//! Which of the tools that the gate has let out go into a request.

use std::{cmp::Reverse, collections::BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Origin, Scope, TabHandle,
    catalog::{Listed, TabSummary},
    tool::Definition,
};
use tabmux_toolset::{
    Catalog, builtin,
    request::FindTools,
    search,
    view::{Offers, by_recency},
};

use crate::{conversation::Target, head};

const SUMMARY_LENGTH: usize = 200;

/// What the user has narrowed the chat to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    #[default]
    All,
    /// The tab that was in front when the message was sent.
    Tab,
    /// Sites and local servers.
    Sites(BTreeSet<Origin>),
}

/// A tool as a provider is told of it.
pub(crate) struct Offer {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

pub struct Toolbox<'a> {
    catalog: &'a Catalog,
    tools: Offers,
    /// One for each site in the tab that is in front.
    front: Vec<&'a TabSummary>,
    /// Where calls must go.
    pub(crate) tab: Option<TabHandle>,
    pub(crate) scope: Scope,
}

impl<'a> Toolbox<'a> {
    pub fn new(catalog: &'a Catalog, front: Option<&TabHandle>, choice: &Choice) -> Self {
        let (tab, sites) = match choice {
            Choice::All => (None, None),
            Choice::Tab => (front.cloned(), None),
            Choice::Sites(sites) => (None, Some(sites.clone())),
        };
        let scope = Scope { sites, ..Scope::default() };
        let front: Vec<_> =
            catalog.overview.tabs.iter().filter(|it| Some(&it.tab) == front).collect();
        let in_front: BTreeSet<_> = front.iter().flat_map(|site| &site.tools).collect();
        let mut tools = catalog.tools.clone();
        tools.retain(|name, tool| {
            scope.has_site(&tool.origin) && (*choice != Choice::Tab || in_front.contains(name))
        });
        Self { catalog, tools, front, tab, scope }
    }

    pub fn tools(&self) -> impl ExactSizeIterator<Item = &Listed> {
        self.tools.values().map(|tool| &**tool)
    }

    /// Tells the model which page "this page" is, if that page's own site has tools in here.
    pub fn describe_front(&self) -> String {
        // A frame whose page is kept from agents has no title.
        let is_the_page = |site: &&&TabSummary| {
            !site.title.is_empty()
                && Origin::of_url(&site.url).as_ref() == Some(&site.origin)
                && site.tools.iter().any(|name| self.tools.contains_key(name))
        };
        self.front.iter().find(is_the_page).map_or_else(String::new, |page| {
            let address =
                head(page.url.split(['?', '#']).next().unwrap_or_default(), SUMMARY_LENGTH);
            format!("The user is looking at {address}, titled {}.", json!(page.title))
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Listed> {
        self.tools.get(name).map(|tool| &**tool)
    }

    /// At most `limit` tools: the `wanted` ones (newest last), then those of recent tabs. If some
    /// are left out, `find_tools` reaches them.
    pub(crate) fn offers(&self, limit: usize, wanted: &[String]) -> Vec<Offer> {
        let mut tools: Vec<_> = by_recency(&self.tools, &[self.catalog]).collect();
        let overflows = tools.len() > limit;
        if overflows {
            tools
                .sort_by_cached_key(|(name, _)| Reverse(wanted.iter().rposition(|it| it == *name)));
            tools.truncate(limit.saturating_sub(1));
        }
        // An order that ignores focus keeps the provider's prompt cache valid.
        tools.sort_by_key(|(name, _)| *name);
        let listed = tools.into_iter().filter_map(|(_, tool)| tool.mcp.parse().ok());
        listed
            .chain(builtin::definition(builtin::FIND_TOOLS).filter(|_| overflows))
            .map(offer)
            .collect()
    }

    /// Best first.
    pub(crate) fn find(&self, request: &FindTools) -> Vec<Offer> {
        search::among(&self.tools, &request.query)
            .into_iter()
            .take(request.limit)
            .map(offer)
            .collect()
    }
}

pub(crate) fn target(tool: &Listed) -> Target {
    let mcp: Value = tool.mcp.parse().unwrap_or_default();
    let hinted =
        Definition { annotations: mcp.get("annotations").map(Json::of), ..Definition::default() };
    Target {
        origin: tool.origin.clone(),
        tool: tool.own_name.clone(),
        consequential: hinted.is_consequential(),
    }
}

/// Without their schemas, since they join the next request's list.
pub(crate) fn describe_matches(tools: &[Offer]) -> String {
    if tools.is_empty() {
        return "No tool matches. Try other words.".into();
    }
    let line =
        |tool: &Offer| format!("\n- {}: {}", tool.name, head(&tool.description, SUMMARY_LENGTH));
    format!("You can now call these tools:{}", tools.iter().map(line).collect::<String>())
}

fn offer(mut mcp: Value) -> Offer {
    let text = |field: &str| mcp[field].as_str().unwrap_or_default().to_owned();
    Offer {
        name: text("name"),
        description: text("description"),
        parameters: mcp["inputSchema"].take(),
    }
}
