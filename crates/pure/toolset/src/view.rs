//! All browsers' catalogs as one, within a caller's scope, at one moment.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use serde_json::Value;
use tabmux_protocol::{
    Scope,
    catalog::{Listed, SiteLibrary, resource_uri, split_resource_uri},
    limits::NAME_LENGTH,
};

use crate::{
    Catalog, builtin, control,
    search::{self, Found, Index},
};

/// By the name or URI under which they are offered.
pub type Offers = BTreeMap<String, Arc<Listed>>;

/// What to offer, and under which names.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub scope: Scope,
    /// With the built-in ones.
    pub max_tools: Option<usize>,
    /// The pages' own names and URIs, in place of the stable ones.
    pub plain_names: bool,
    pub no_control: bool,
}

#[derive(Default)]
pub struct View {
    /// Every tool that can be called.
    pub tools: Offers,
    /// Those of them that fit under `--max-tools`.
    pub listed_tools: Offers,
    pub prompts: Offers,
    pub resources: Offers,
    pub templates: Offers,
    pub editions: Editions,
    plain_names: bool,
    /// Passed on from view to view.
    index: Arc<Mutex<Index>>,
}

/// Each rises whenever its list differs from the view before, so a list that changes and changes
/// back still counts as changed for a client that read it in between.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Editions {
    pub tools: u64,
    pub prompts: u64,
    pub resources: u64,
}

impl View {
    pub fn after(before: &Self, catalogs: &[&Catalog], selection: &Selection) -> Self {
        let Selection { scope, max_tools, plain_names, no_control } = selection;
        let mut view =
            Self { plain_names: *plain_names, index: before.index.clone(), ..Self::default() };

        let tools = catalogs.iter().flat_map(|catalog| catalog.tools.values());
        let tools = tools.filter(|tool| scope.has_tool(&tool.origin, &tool.name, &tool.own_name));
        // First, so that a page's tool of the same name takes the place.
        let control = control::tools().iter().filter(|it| !no_control && scope.has_name(&it.name));
        view.tools = control
            .chain(tools)
            .map(|tool| (view.tool_name(tool).to_owned(), tool.clone()))
            .collect();
        view.listed_tools = match max_tools {
            Some(most) => {
                let recent = by_recency(&view.tools, catalogs).take(most - builtin::NAMES.len());
                recent.map(|(name, tool)| (name.clone(), tool.clone())).collect()
            }
            None => view.tools.clone(),
        };

        let offers = |items: fn(&SiteLibrary) -> &Vec<Listed>| -> Offers {
            let libraries = catalogs.iter().flat_map(|catalog| catalog.libraries.values());
            let items = libraries.filter(|library| scope.has_site(&library.origin)).flat_map(items);
            let name = |item: &Listed| {
                if *plain_names { item.own_name.clone() } else { item.name.clone() }
            };
            items.map(|item| (name(item), Arc::new(item.clone()))).collect()
        };
        view.prompts = offers(|library| &library.prompts);
        view.resources = offers(|library| &library.resources);
        view.templates = offers(|library| &library.templates);

        let same_resources =
            view.resources == before.resources && view.templates == before.templates;
        view.editions = Editions {
            tools: before.editions.tools + u64::from(view.listed_tools != before.listed_tools),
            prompts: before.editions.prompts + u64::from(view.prompts != before.prompts),
            resources: before.editions.resources + u64::from(!same_resources),
        };
        view
    }

    /// The name to offer a tool under. Even with `--plain-names`, one that some client would
    /// refuse, or that a built-in tool has, gives way to the stable name.
    pub fn tool_name<'a>(&self, tool: &'a Listed) -> &'a str {
        let own = tool.own_name.as_str();
        let keeps_own = self.plain_names
            && own.len() <= NAME_LENGTH
            && own.starts_with(|first: char| first.is_ascii_alphabetic())
            && own.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
            && !builtin::NAMES.contains(&own);
        if keeps_own { own } else { &tool.name }
    }

    pub fn search(&self, query: &str) -> Found<'_> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        search::search(&self.tools, &mut index, query)
    }

    /// By offered name, or by the stable name that the browser's messages use.
    pub fn tool(&self, name: &str) -> Option<&Arc<Listed>> {
        let renamed = || self.tools.values().find(|tool| tool.name == name);
        self.tools.get(name).or_else(|| self.plain_names.then(renamed)?)
    }

    /// The offered names of those of these stable names that are in scope.
    pub fn offered_names(&self, stable_names: &[String]) -> Vec<&str> {
        let in_scope = stable_names.iter().filter_map(|name| self.tool(name));
        in_scope.map(|tool| self.tool_name(tool)).collect()
    }

    /// The resource, or else another of the site that a URI belongs to, and the URI as its browser
    /// knows it. A site may serve URIs that it does not list.
    pub fn resource(&self, uri: &str) -> Option<(&Arc<Listed>, String)> {
        if let Some(resource) = self.resources.get(uri) {
            return Some((resource, resource.name.clone()));
        }
        let mut all = self.templates.values().chain(self.resources.values());
        if let Some((label, _)) = split_resource_uri(uri) {
            let is_sibling = |item: &&Arc<Listed>| {
                split_resource_uri(&item.name).is_some_and(|(own, _)| own == label)
            };
            return Some((all.find(is_sibling)?, uri.to_owned()));
        }
        // A link in a result has the site's own URI, which will do if one site alone claims it.
        let mut claims = all.filter(|item| match item.own_name.split_once('{') {
            _ if self.plain_names => true,
            Some((fixed_start, _)) => !fixed_start.is_empty() && uri.starts_with(fixed_start),
            None => item.own_name == uri,
        });
        let claim =
            claims.next().filter(|first| claims.all(|other| other.origin == first.origin))?;
        Some((claim, resource_uri(split_resource_uri(&claim.name)?.0, uri)))
    }
}

/// The MCP object of an offer, whose `key` field has the offered name.
pub fn mcp_object(key: &str, name: &str, listed: &Listed) -> Option<Value> {
    let mut object: serde_json::Map<_, _> = listed.mcp.parse().ok()?;
    object.insert(key.to_owned(), name.into());
    Some(object.into())
}

/// Tools of the most recently focused tabs come first, then those with no tab, then page control.
pub fn by_recency<'a>(
    tools: &'a Offers,
    catalogs: &[&Catalog],
) -> impl Iterator<Item = (&'a String, &'a Arc<Listed>)> + use<'a> {
    let mut ranks = HashMap::new();
    let tabs = catalogs.iter().flat_map(|catalog| catalog.overview.tabs.iter().enumerate());
    for (rank, tab) in tabs {
        for name in &tab.tools {
            ranks.entry(name).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
        }
    }
    let mut ranked: Vec<_> = tools.iter().collect();
    ranked.sort_by_key(|(_, tool)| {
        let worth = control::NAMES.iter().position(|name| *name == tool.name);
        (worth, ranks.get(&tool.name).copied().unwrap_or(usize::MAX))
    });
    ranked.into_iter()
}
