//! The registry as agents may see it, and as the user sees it.

use std::collections::{BTreeMap, BTreeSet};

use tabmux_protocol::{
    catalog::{Listed, Overview, SiteLibrary, TabSummary},
    mask,
    origin::site_of_url,
    panel::{Question, SiteView, TabId, TabView, ToolView},
    tool::Finding,
};
use tabmux_schema::Tool;

use crate::{Effect, Hub, policy::shows, provider::Provider, tabs::Tab, visits::public_origin};

impl Hub {
    /// The definition that counts for a name: that of the provider which a call would go to.
    pub(crate) fn leading(&self, name: &str) -> Option<(&Provider, &Tool)> {
        let (_, provider) = self.best(self.registry.having(name))?;
        Some((provider, provider.tools.get(name)?))
    }

    pub(crate) fn is_visible(&self, tool: &Tool) -> bool {
        shows(self.policy.tool_rule(&tool.origin, &tool.definition.name)) && tool.mcp().is_some()
    }

    pub(crate) fn known_origins(&self) -> BTreeSet<&str> {
        let open = self.registry.all().map(|(_, provider)| provider.origin.as_str());
        open.chain(self.policy.records().map(|record| record.origin.as_str())).collect()
    }

    pub(crate) fn waiting_origins(&self) -> Vec<String> {
        let offering = self.registry.all().filter(|(_, provider)| provider.offers_anything());
        let origins = offering.map(|(_, provider)| provider.origin.as_str());
        let waiting =
            origins.filter(|origin| self.policy.site_rule(origin).is_none()).map(public_origin);
        waiting.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    pub(crate) fn listed_tool(&self, name: &str) -> Option<Listed> {
        let (_, tool) = self
            .leading(name)
            .filter(|(provider, tool)| provider.is_shared() && self.is_visible(tool))?;
        Some(Listed {
            name: tool.name.clone(),
            origin: tool.origin.clone(),
            own_name: tool.definition.name.clone(),
            mcp: tool.mcp()?.clone(),
        })
    }

    pub(crate) fn listed_library(&self, origin: &str) -> Option<SiteLibrary> {
        if !shows(self.policy.site_rule(origin)) {
            return None;
        }
        self.library(origin, Provider::is_shared)
    }

    pub(crate) fn overview(&self) -> Overview {
        let browser = match self.settings.browser_label.trim() {
            "" => format!("{} {}", self.profile.browser_name, self.profile.id),
            label => label.to_owned(),
        };
        let tabs = self.tabs_by_focus().into_iter().flat_map(|tab| self.summaries(tab)).collect();
        Overview { browser, tabs, waiting: self.waiting_origins() }
    }

    fn summaries(&self, tab: &Tab) -> Vec<TabSummary> {
        let mut sites: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (_, provider) in self.registry.in_tab(tab.info.id) {
            if provider.offers_anything() && shows(self.policy.site_rule(&provider.origin)) {
                let visible = provider.tools.values().filter(|tool| self.is_visible(tool));
                sites
                    .entry(&provider.origin)
                    .or_default()
                    .extend(visible.map(|tool| tool.name.as_str()));
            }
        }
        // An allowed frame must not give away the page that embeds it.
        let page_shows =
            site_of_url(&tab.info.url).is_some_and(|site| shows(self.policy.site_rule(&site)));
        let summary = |(origin, tools): (&str, BTreeSet<&str>)| TabSummary {
            tab: self.tab_handle(tab.info.id),
            origin: origin.to_owned(),
            url: if page_shows { mask::url(&tab.info.url) } else { origin.to_owned() },
            title: if page_shows { mask::title(&tab.info.title) } else { String::new() },
            state: self.tab_state(tab),
            container: tab.info.container.clone(),
            tools: tools.into_iter().map(str::to_owned).collect(),
        };
        sites.into_iter().map(summary).collect()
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
            rule: self.policy.tool_rule(&tool.origin, &tool.definition.name),
            tabs: tabs.into_iter().collect(),
            problems: provider.problems_of(tool).collect(),
            changed_from: self.policy.changed_from(&tool.origin, &tool.definition).cloned(),
        })
    }

    pub(crate) fn site_view(&self, origin: &str) -> Option<SiteView> {
        let record = self.policy.record(origin);
        if record.is_none() && self.registry.of_site(origin).next().is_none() {
            return None;
        }
        Some(SiteView {
            origin: origin.to_owned(),
            rule: self.policy.site_rule(origin),
            tool_rules: record.map(|record| record.tool_rules.clone()).unwrap_or_default(),
            pinned: record.is_some_and(|record| record.pin.is_some()),
            chat_trusted: record.is_some_and(|record| record.chat_trusted),
            rejections: self.rejections(origin),
            library: self.library(origin, |_| true).unwrap_or_default(),
        })
    }

    pub(crate) fn rejections(&self, origin: &str) -> Vec<Finding> {
        let connected =
            self.registry.of_site(origin).filter(|(_, provider)| provider.is_connected());
        let by_tool: BTreeMap<_, _> =
            connected.flat_map(|(_, provider)| &provider.rejections).collect();
        let findings = by_tool.into_iter().map(|(tool, problem)| Finding {
            origin: origin.to_owned(),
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
            url: tab.info.url.clone(),
            title: tab.info.title.clone(),
            state: self.tab_state(tab),
        };
        self.tabs_by_focus().into_iter().filter(with_frames).map(view).collect()
    }

    pub(crate) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.calls.questions().chain(self.pending.questions())
    }

    pub(crate) fn badge(&self, tab: TabId) -> Effect {
        let providers = || self.registry.in_tab(tab).map(|(_, provider)| provider);
        let names: BTreeSet<&String> =
            providers().flat_map(|provider| provider.tools.keys()).collect();
        let awaits_approval =
            providers().any(|provider| self.policy.site_rule(&provider.origin).is_none());
        Effect::Badge { tab, tools: names.len(), awaits_approval }
    }
}
