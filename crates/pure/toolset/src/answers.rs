//! What the built-in tools answer.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Scope, TabHandle,
    catalog::{Overview, TabState},
};

use crate::{View, request::FindTools, search};

const APPROVAL: &str = "The sites under \"waiting\" have tools that stay hidden until the user \
                        allows them in the Tabmux side panel.";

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

impl Sources<'_> {
    pub fn list_tabs(&self) -> Value {
        let (mut tabs, mut in_a_tab) = (Vec::new(), HashSet::new());
        for (overview, is_answering) in &self.overviews {
            for tab in overview.tabs.iter().filter(|tab| self.scope.has_site(&tab.origin)) {
                in_a_tab.extend(&tab.tools);
                let mut entry = json!(tab);
                entry["browser"] = json!(overview.browser);
                entry["tools"] = json!(self.view.offered_names(&tab.tools));
                if !is_answering {
                    entry["state"] = json!(TabState::Unresponsive);
                }
                tabs.push(entry);
            }
        }
        let mut tabless = BTreeMap::<_, Vec<_>>::new();
        for (name, tool) in self.view.tools.iter().filter(|(_, it)| !in_a_tab.contains(&it.name)) {
            tabless.entry(&tool.origin).or_default().push(name);
        }
        let tabless =
            tabless.into_iter().map(|(origin, tools)| json!({ "origin": origin, "tools": tools }));
        self.with_what_is_missing(
            json!({ "tabs": tabs, "withoutTab": tabless.collect::<Vec<_>>() }),
        )
    }

    pub fn find_tools(&self, request: &FindTools) -> Value {
        let mut matches = search::among(&self.view.tools, &request.query);
        let (total, searched) = (matches.len(), self.view.tools.len());
        matches.truncate(request.limit);
        self.with_what_is_missing(
            json!({ "tools": matches, "matches": total, "searched": searched }),
        )
    }

    /// Adds the sites that wait for approval, and what the user must do about them or a browser.
    fn with_what_is_missing(&self, mut answer: Value) -> Value {
        let waiting = self.overviews.iter().flat_map(|(overview, _)| &overview.waiting);
        let waiting: BTreeSet<_> = waiting.filter(|origin| self.scope.has_site(origin)).collect();
        answer["waiting"] = json!(waiting);
        if let Some(notice) = self.trouble.as_deref().or((!waiting.is_empty()).then_some(APPROVAL))
        {
            answer["notice"] = json!(notice);
        }
        answer
    }
}
