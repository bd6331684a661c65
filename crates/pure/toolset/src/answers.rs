//! What the built-in tools answer.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Scope, TabHandle,
    catalog::{ClosedSite, Listed, Overview, TabState, TabSummary},
};

use crate::{
    View,
    control::{self, PAGE_READ, REQUEST_ACCESS},
    found,
    request::FindTools,
    search::{self, Index},
};

const APPROVAL: &str = "The sites under \"waiting\" have tools that stay hidden until the user \
                        allows them in the Tabmux side panel.";

const REOPEN: &str = "These sites had tools, but no tab offers them now. Try open_page.";
const CLOSED_SITES: usize = 10;

const ASK: &str =
    "To read and work any other site, call request_access with its URL and control: true.";
const READ: &str = "A tab with \"control\" can be read with page_read and worked with page_act.";
pub const STOPPED: &str = "The user has stopped page control. Only they can resume it, in the Tabmux \
                           panel.";

/// What there is to answer from.
pub struct Sources<'a> {
    pub view: &'a View,
    pub scope: &'a Scope,
    /// Each browser's, with whether it answers now.
    pub overviews: Vec<(&'a Overview, bool)>,
    /// What keeps a browser out of reach, and how to mend that.
    pub trouble: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct OpenedPage {
    pub tab: TabHandle,
    /// Where the tab ended up and which tools are there, as far as the caller may know.
    pub summary: String,
    pub tools: Vec<String>,
}

/// An MCP result that has the answer as its text and as its structured content.
pub fn result(answer: &impl Serialize) -> Json {
    let text = Json::of(answer);
    Json::of(
        &json!({ "content": [{ "type": "text", "text": text.text() }], "structuredContent": answer }),
    )
}

fn with_closed(mut answer: Value, sites: impl Iterator<Item = Value>) -> Value {
    let sites: Vec<_> = sites.take(CLOSED_SITES).collect();
    if !sites.is_empty() {
        answer["closed"] = json!({ "sites": sites, "notice": REOPEN });
    }
    answer
}

impl Sources<'_> {
    pub fn list_tabs(&self) -> Value {
        let (mut tabs, mut in_a_tab) = (Vec::new(), HashSet::new());
        for (overview, is_answering) in &self.overviews {
            for tab in overview.tabs.iter().filter(|tab| self.shows(tab)) {
                in_a_tab.extend(&tab.tools);
                let mut entry = json!(TabSummary {
                    control: tab.control && self.offers(PAGE_READ),
                    ..tab.clone()
                });
                entry["browser"] = json!(overview.browser);
                entry["tools"] = json!(self.view.offered_names(&tab.tools));
                if !is_answering {
                    entry["state"] = json!(TabState::Unresponsive);
                }
                tabs.push(entry);
            }
        }
        let mut tabless = BTreeMap::<_, Vec<_>>::new();
        let of_sites = self.view.tools.iter().filter(|(_, tool)| !control::is_control(tool));
        for (name, tool) in of_sites.filter(|(_, it)| !in_a_tab.contains(&it.name)) {
            tabless.entry(&tool.origin).or_default().push(name);
        }
        let tabless =
            tabless.into_iter().map(|(origin, tools)| json!({ "origin": origin, "tools": tools }));
        let has_no_tools = self.view.tools.values().all(|tool| control::is_control(tool));
        let answer = json!({ "tabs": tabs, "withoutTab": tabless.collect::<Vec<_>>() });
        let closed = self.closed_sites().map(|site| json!(site.origin));
        self.with_what_is_missing(with_closed(answer, closed), has_no_tools)
    }

    pub fn find_tools(&self, request: &FindTools) -> Value {
        let FindTools { query, limit } = request;
        let found = self.view.search(query);
        let (tools, is_abridged) = found::definitions(&found, *limit);
        let (total, searched) = (found.matches.len(), self.view.tools.len());
        let mut answer = json!({ "tools": tools, "matches": total, "searched": searched });
        let others = found::others(&found, *limit);
        if !others.is_empty() {
            let of_site = |(origin, tools): (_, Vec<_>)| (origin, found::names(&tools));
            let sites = others.into_iter().map(of_site);
            answer["others"] =
                sites.map(|(origin, tools)| json!({ "origin": origin, "tools": tools })).collect();
        }
        if is_abridged {
            answer["abridged"] = true.into();
        }
        if is_abridged || answer.get("others").is_some() {
            answer["hint"] = found::BY_NAME.into();
        }

        let as_tool = |ClosedSite { origin, tools }| {
            let (name, own_name, mcp) = (origin.to_string(), tools.join(" "), Json::empty_object());
            (name.clone(), Arc::new(Listed { name, origin, own_name, mcp, recipe: None }))
        };
        let closed = self.closed_sites().map(as_tool).collect();
        let closed = search::search(&closed, &mut Index::default(), query).matches;
        let closed = closed.iter().take(*limit);
        let closed = closed.map(|it| json!({ "origin": it.name, "tools": it.tool.own_name }));
        self.with_what_is_missing(with_closed(answer, closed), total == 0)
    }

    fn closed_sites(&self) -> impl Iterator<Item = ClosedSite> {
        let overviews = || self.overviews.iter().map(|(overview, _)| overview);
        let mut named: HashSet<_> =
            overviews().flat_map(|it| &it.tabs).map(|tab| &tab.origin).collect();
        let sites = overviews().flat_map(|it| &it.closed);
        let sites =
            sites.filter(move |it| self.scope.has_site(&it.origin) && named.insert(&it.origin));
        sites.filter_map(|ClosedSite { origin, tools }| {
            let tools: Vec<_> =
                tools.iter().filter(|it| self.scope.has_name(it)).cloned().collect();
            (!tools.is_empty()).then(|| ClosedSite { origin: origin.clone(), tools })
        })
    }

    fn offers(&self, name: &str) -> bool {
        self.view.tools.get(name).is_some_and(|tool| control::is_control(tool))
    }

    fn shows(&self, tab: &TabSummary) -> bool {
        let is_for_control_alone = tab.control && tab.tools.is_empty();
        self.scope.has_site(&tab.origin)
            && (!is_for_control_alone || self.view.tools.values().any(|it| control::is_control(it)))
    }

    fn next_moves(&self) -> Vec<&'static str> {
        let overviews = || self.overviews.iter().map(|(overview, _)| overview);
        if self.offers(PAGE_READ) && overviews().any(|overview| overview.is_stopped) {
            return vec![STOPPED];
        }
        let has_control =
            overviews().flat_map(|it| &it.tabs).any(|it| it.control && self.shows(it));
        let read = (has_control && self.offers(PAGE_READ)).then_some(READ);
        read.into_iter().chain(self.offers(REQUEST_ACCESS).then_some(ASK)).collect()
    }

    /// Adds the sites that wait for approval, and what to do about them, a browser or an empty answer.
    fn with_what_is_missing(&self, mut answer: Value, is_empty: bool) -> Value {
        let waiting = self.overviews.iter().flat_map(|(overview, _)| &overview.waiting);
        let waiting: BTreeSet<_> = waiting.filter(|origin| self.scope.has_site(origin)).collect();
        answer["waiting"] = json!(waiting);
        let mut notices = match &self.trouble {
            Some(trouble) => vec![trouble.as_str()],
            None if !waiting.is_empty() => vec![APPROVAL],
            None if is_empty => self.next_moves(),
            None => Vec::new(),
        };
        // Browsers share their servers, so each says the same.
        let of_servers = self.overviews.iter().flat_map(|(it, _)| it.server_notices(self.scope));
        notices.extend(of_servers.collect::<BTreeSet<_>>());
        if !notices.is_empty() {
            answer["notice"] = json!(notices.join(" "));
        }
        answer
    }
}
