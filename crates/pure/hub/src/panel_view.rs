//! The registry as the user sees it: every site, whatever its rule.

use std::collections::{BTreeMap, BTreeSet};

use tabmux_protocol::{
    Origin, TabId,
    panel::{SiteView, TabView, ToolView},
    text::shortened,
    tool::Finding,
};
use tabmux_schema::Tool;

use crate::{Effect, Hub, provider::Provider, tabs::Tab};

/// The list of tabs goes to each panel with every change.
const SHOWN_URL_CHARS: usize = 2_000;

impl Hub {
    /// The definition that counts for a name: that of the provider which a call would go to.
    pub(crate) fn leading(&self, name: &str) -> Option<(&Provider, &Tool)> {
        let (_, provider) = self.best(self.registry.having(name))?;
        Some((provider, provider.tools.get(name)?))
    }

    pub(crate) fn known_origins(&self) -> BTreeSet<&Origin> {
        let open = self.registry.all().map(|(_, provider)| &provider.origin);
        open.chain(self.access.records.all().map(|record| &record.origin)).collect()
    }

    pub(crate) fn tool_view(&self, name: &str) -> Option<ToolView> {
        let (provider, tool) = self.leading(name)?;
        let tabs: BTreeSet<TabId> =
            self.registry.having(name).filter_map(|(_, other)| other.tab()).collect();
        Some(ToolView {
            name: tool.name.clone(),
            origin: tool.origin.clone(),
            definition: tool.definition.clone(),
            mcp: tool.mcp().cloned(),
            rule: self.access.records.tool_rule(&tool.origin, &tool.definition.name),
            tabs: tabs.into_iter().collect(),
            problems: provider.problems_of(tool).collect(),
            changed_from: self.access.records.changed_from(&tool.origin, &tool.definition).cloned(),
        })
    }

    pub(crate) fn site_view(&self, origin: &Origin) -> Option<SiteView> {
        let record = self.access.records.get(origin);
        if record.is_none() && self.registry.of_site(origin).next().is_none() {
            return None;
        }
        Some(SiteView {
            origin: origin.clone(),
            rule: self.access.records.site_rule(origin),
            tool_rules: record.map(|record| record.tool_rules.clone()).unwrap_or_default(),
            pinned: record.is_some_and(|record| record.pin.is_some()),
            chat_trusted: record.is_some_and(|record| record.chat_trusted),
            control: record.is_some_and(|record| record.control),
            rejections: self.rejections(origin),
            library: self.library(origin).unwrap_or_default(),
            recipes: self.recipes.summaries(origin),
        })
    }

    pub(crate) fn rejections(&self, origin: &Origin) -> Vec<Finding> {
        let connected =
            self.registry.of_site(origin).filter(|(_, provider)| provider.is_connected());
        let by_tool: BTreeMap<_, _> =
            connected.flat_map(|(_, provider)| &provider.rejections).collect();
        let findings = by_tool.into_iter().map(|(tool, problem)| Finding {
            origin: origin.clone(),
            tool: tool.clone(),
            problem: problem.clone(),
        });
        findings.collect()
    }

    pub(crate) fn tab_views(&self) -> Vec<TabView> {
        let with_frames = |tab: &&Tab| self.registry.in_tab(tab.info.id).next().is_some();
        let view = |tab: &Tab| TabView {
            id: tab.info.id,
            handle: self.tab_handle(tab.info.id),
            url: shortened(&tab.info.url, SHOWN_URL_CHARS),
            title: tab.info.title.clone(),
            state: self.tab_state(tab),
        };
        self.tabs_by_focus().into_iter().filter(with_frames).map(view).collect()
    }

    pub(crate) fn badge(&self, tab: TabId) -> Effect {
        let providers = || self.registry.in_tab(tab).map(|(_, provider)| provider);
        let names: BTreeSet<&String> =
            providers().flat_map(|provider| provider.tools.keys()).collect();
        let awaits_approval =
            providers().any(|provider| self.access.records.site_rule(&provider.origin).is_none());
        Effect::Badge {
            tab,
            tools: names.len(),
            awaits_approval,
            is_agent_at_work: self.is_agent_at_work(),
        }
    }
}
