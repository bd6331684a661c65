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
    Catalog, View,
    answers::Sources,
    builtin::{self, LIST_TABS, OPEN_PAGE},
    control::{self, PROPOSE_SCRIPT, REQUEST_ACCESS},
    found,
    request::FindTools,
    search::{self, Index},
    view::{Offers, Selection, by_recency},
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
    /// No other tab may be used, even if the one in front has nothing to offer.
    is_for_one_tab: bool,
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
        Self { catalog, tools, front, tab, is_for_one_tab: *choice == Choice::Tab, scope }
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
                && (self.controls(site)
                    || site.tools.iter().any(|name| self.tools.contains_key(name)))
        };
        self.front.iter().find(is_the_page).map_or_else(String::new, |page| {
            let address =
                head(page.url.split(['?', '#']).next().unwrap_or_default(), SUMMARY_LENGTH);
            let tab = if self.controls(page) {
                format!(" It is tab \"{}\".", page.tab)
            } else {
                String::new()
            };
            // Or a title could close the `<context>` around it, and go on in the user's name.
            let title = json!(page.title).to_string().replace('<', "\\u003c");
            format!("The user is looking at {address}, titled {title}.{tab}")
        })
    }

    fn controls(&self, tab: &TabSummary) -> bool {
        tab.control
            && self.scope.has_site(&tab.origin)
            && (!self.is_for_one_tab || self.tab.as_ref() == Some(&tab.tab))
    }

    pub fn controlled_tabs(&self) -> impl Iterator<Item = &TabSummary> {
        self.catalog.overview.tabs.iter().filter(|tab| self.controls(tab))
    }

    /// The built-in tools that the choice allows.
    pub(crate) fn builtin_names(&self) -> impl Iterator<Item = &'static str> {
        let is_allowed = |name: &&str| match *name {
            REQUEST_ACCESS => self.tab.is_none(),
            LIST_TABS | OPEN_PAGE => !self.is_for_one_tab,
            _ => !self.is_for_one_tab || self.tab.is_some(),
        };
        let within_tab = control::NAMES.into_iter().filter(|name| *name != REQUEST_ACCESS);
        within_tab.chain([REQUEST_ACCESS, LIST_TABS, OPEN_PAGE]).filter(is_allowed)
    }

    /// Until a tab is under control, only the way to ask for one is worth its tokens.
    fn builtin_offers(&self) -> Vec<Value> {
        let has_control = self.controlled_tabs().next().is_some();
        let definition = |name| match control::tools().iter().find(|tool| tool.name == name) {
            Some(tool) => tool.mcp.parse().ok(),
            None => builtin::definition(name),
        };
        self.builtin_names()
            .filter(|name| has_control || *name == REQUEST_ACCESS)
            .filter_map(definition)
            .collect()
    }

    pub(crate) fn list_tabs(&self) -> String {
        let selection = Selection { scope: self.scope.clone(), ..Selection::default() };
        let view = View::after(&View::default(), &[self.catalog], &selection);
        let overviews = vec![(&self.catalog.overview, true)];
        Sources { view: &view, scope: &self.scope, overviews, trouble: None }
            .list_tabs()
            .to_string()
    }

    /// The site of the tab that a built-in tool's arguments name.
    pub(crate) fn site_of(&self, tab: &Value) -> Origin {
        let mut tabs = self.controlled_tabs();
        let named = tabs.find(|it| *tab == *it.tab || self.tab.is_some());
        named.map(|tab| tab.origin.clone()).unwrap_or_default()
    }

    /// A script is bound to no tab, so the choice of one confines it to that tab's sites.
    pub(crate) fn scope_for(&self, tool: &str) -> Scope {
        let sites = || Some(self.front.iter().map(|site| site.origin.clone()).collect());
        match tool == PROPOSE_SCRIPT && self.tab.is_some() {
            true => Scope { sites: sites(), ..Scope::default() },
            false => self.scope.clone(),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Listed> {
        self.tools.get(name).map(|tool| &**tool)
    }

    /// At most `limit` tools: the `wanted` ones (newest last), then those of recent tabs. If some
    /// are left out, `find_tools` reaches them.
    pub(crate) fn offers(&self, limit: usize, wanted: &[String]) -> Vec<Offer> {
        let mut tools: Vec<_> = by_recency(&self.tools, &[self.catalog]).collect();
        let mut builtin = self.builtin_offers();
        // A site's own tools come first, but an agent that works pages cannot do without these.
        builtin.retain(|_| self.controlled_tabs().next().is_some() || tools.len() < limit);
        let limit = limit.saturating_sub(builtin.len());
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
            .chain(builtin)
            .chain(builtin::definition(builtin::FIND_TOOLS).filter(|_| overflows))
            .map(offer)
            .collect()
    }

    /// The names of the best matches, and what the model is told. That lacks their schemas, since
    /// they join the next request's list.
    pub(crate) fn find(&self, request: &FindTools) -> (Vec<String>, String) {
        let found = search::search(&self.tools, &mut Index::default(), &request.query);
        let best = found.matches.iter().take(request.limit);
        let best: Vec<_> = best.filter_map(|it| it.tool.mcp.parse().ok()).map(offer).collect();
        if best.is_empty() {
            return (Vec::new(), "No tool matches. Try other words.".into());
        }
        let mut text = "You can now call these tools:".to_owned();
        for tool in &best {
            text += &format!("\n- {}: {}", tool.name, head(&tool.description, SUMMARY_LENGTH));
        }
        for (origin, tools) in found::others(&found, request.limit) {
            let names = found::names(&tools);
            text += &format!("\nSearch by name for another tool of {origin}: {names}");
        }
        (best.into_iter().map(|tool| tool.name).collect(), text)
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

fn offer(mut mcp: Value) -> Offer {
    let text = |field: &str| mcp[field].as_str().unwrap_or_default().to_owned();
    Offer {
        name: text("name"),
        description: text("description"),
        parameters: mcp["inputSchema"].take(),
    }
}
