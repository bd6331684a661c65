//! The tools that the chat may use at one moment. All that a model learns of the browser passes
//! through here, and a site that is not allowed never gets in.

use std::{cmp::Reverse, collections::BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabmux_protocol::{
    mask,
    panel::{SiteView, TabId, TabView, ToolView},
    site::Rule,
};

use crate::{conversation::Target, head};

/// Offered when the tools do not all fit. No stable name can equal it.
pub(crate) const FIND_TOOLS: &str = "find_tools";
const MATCHES: usize = 8;
const SUMMARY_LENGTH: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    #[default]
    All,
    /// The tab that was in front when the message was sent.
    Tab,
    /// Origins of sites and local servers.
    Sites(BTreeSet<String>),
}

/// A tool as a provider is told of it.
pub(crate) struct Offer {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

pub struct Toolbox<'a> {
    /// Those of recently focused tabs first.
    tools: Vec<&'a ToolView>,
    trusted: BTreeSet<&'a str>,
    front: Option<&'a TabView>,
    only_front: bool,
}

impl<'a> Toolbox<'a> {
    /// `tabs` come most recently focused first.
    pub fn new(
        tools: impl IntoIterator<Item = &'a ToolView>,
        sites: impl IntoIterator<Item = &'a SiteView>,
        tabs: &'a [TabView],
        front: Option<TabId>,
        scope: &Scope,
    ) -> Self {
        let allowed = |tool: &&ToolView| tool.mcp.is_some() && tool.rule > Some(Rule::Block);
        let in_scope = |tool: &&ToolView| match scope {
            Scope::All => true,
            Scope::Tab => front.is_some_and(|tab| tool.tabs.contains(&tab)),
            Scope::Sites(origins) => origins.contains(&tool.origin),
        };
        let mut tools: Vec<_> = tools.into_iter().filter(allowed).filter(in_scope).collect();
        tools.sort_by_cached_key(|tool| {
            tabs.iter().position(|tab| tool.tabs.contains(&tab.id)).unwrap_or(tabs.len())
        });
        let trusted = sites.into_iter().filter(|site| site.chat_trusted);
        Self {
            tools,
            trusted: trusted.map(|site| site.origin.as_str()).collect(),
            front: tabs.iter().find(|tab| Some(tab.id) == front),
            only_front: *scope == Scope::Tab,
        }
    }

    pub fn tools(&self) -> &[&'a ToolView] {
        &self.tools
    }

    /// Tells the model which page "this page" is, if that page's own site has tools in here.
    pub fn describe_front(&self) -> String {
        let is_page_of = |tab: &TabView, tool: &ToolView| {
            let rest = tab.url.strip_prefix(&tool.origin);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
        };
        let front = self.front.filter(|tab| self.tools.iter().any(|tool| is_page_of(tab, tool)));
        front.map_or_else(String::new, |tab| {
            let address = tab.url.split(['?', '#']).next().unwrap_or_default();
            let (address, title) = (mask::url(address), mask::title(&tab.title));
            let [address, title] = [&address, &title].map(|text| head(text, SUMMARY_LENGTH));
            format!("The user is looking at {address}, titled {}.", json!(title))
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a ToolView> {
        self.tools.iter().copied().find(|tool| tool.name == name)
    }

    /// The handle of the tab that calls must go to.
    pub(crate) fn tab(&self) -> Option<String> {
        self.front.filter(|_| self.only_front).map(|tab| tab.handle.clone())
    }

    /// Under `ask` the service worker confirms the call, and once is enough.
    pub(crate) fn must_confirm(&self, tool: &ToolView) -> bool {
        let harmless = tool.definition.is_read_only();
        !harmless && tool.rule == Some(Rule::Allow) && !self.trusted.contains(tool.origin.as_str())
    }

    /// At most `limit` tools, with the `wanted` ones (newest last) ahead of the rest.
    pub(crate) fn offers(&self, limit: usize, wanted: &[String]) -> Vec<Offer> {
        let mut tools = self.tools.clone();
        let overflows = tools.len() > limit;
        if overflows {
            tools.sort_by_cached_key(|tool| {
                Reverse(wanted.iter().rposition(|name| *name == tool.name))
            });
            tools.truncate(limit.saturating_sub(1));
        }
        // An order that ignores focus keeps the provider's prompt cache valid.
        tools.sort_by_key(|tool| &tool.name);
        let offers = tools.into_iter().filter_map(offer);
        offers.chain(overflows.then(find_tools)).collect()
    }

    /// The best matches for the words of `query`, best first.
    pub(crate) fn find(&self, query: &str) -> Vec<&'a ToolView> {
        let query = head(query, SUMMARY_LENGTH).to_lowercase();
        let words = query.split(|letter: char| !letter.is_alphanumeric());
        let words: BTreeSet<_> = words.filter(|word| !word.is_empty()).collect();
        let score = |tool: &ToolView| -> usize {
            let name = format!("{} {}", tool.origin, tool.definition.name).to_lowercase();
            let description = tool.definition.description.to_lowercase();
            let weigh = |word: &&str| {
                2 * usize::from(name.contains(word)) + usize::from(description.contains(word))
            };
            words.iter().map(weigh).sum()
        };
        let mut scored: Vec<_> = self.tools.iter().map(|tool| (score(tool), *tool)).collect();
        scored.retain(|(score, _)| *score > 0);
        scored.sort_by_key(|(score, _)| Reverse(*score));
        scored.into_iter().take(MATCHES).map(|(_, tool)| tool).collect()
    }
}

pub(crate) fn target(tool: &ToolView) -> Target {
    Target {
        origin: tool.origin.clone(),
        tool: tool.definition.name.clone(),
        consequential: tool.definition.is_consequential(),
    }
}

pub(crate) fn describe_matches(tools: &[&ToolView]) -> String {
    if tools.is_empty() {
        return "No tool matches. Try other words.".into();
    }
    let line = |tool: &&ToolView| {
        format!("\n- {}: {}", tool.name, head(&tool.definition.description, SUMMARY_LENGTH))
    };
    format!("You can now call these tools:{}", tools.iter().map(line).collect::<String>())
}

fn offer(tool: &ToolView) -> Option<Offer> {
    let mut mcp: Value = tool.mcp.as_ref()?.parse().ok()?;
    Some(Offer {
        name: tool.name.clone(),
        description: mcp["description"].as_str().unwrap_or_default().into(),
        parameters: mcp["inputSchema"].take(),
    })
}

fn find_tools() -> Offer {
    Offer {
        name: FIND_TOOLS.into(),
        description: "The user has more tools than are listed here. Search all of them by keyword \
                      or site; those found are added to your list."
            .into(),
        parameters: json!({
            "type": "object",
            "properties": { "query": { "type": "string", "description": "A few keywords" } },
            "required": ["query"],
        }),
    }
}
