//! The registry as an agent may see it. Each site and tool that is named here has its permit.

use std::collections::{BTreeMap, BTreeSet};

use tabmux_control::recipe::call_of;
use tabmux_protocol::{
    Origin, TabId,
    catalog::{Listed, Overview, SiteLibrary, TabSummary},
    limits::{TITLE_CHARS, URL_CHARS},
    mask,
    text::shortened,
};
use tabmux_schema::Tool;

use crate::{
    Hub, TabInfo,
    access::{Action, Party, Permit},
    tabs::Tab,
};

const NAMES_IN_A_NOTICE: usize = 40;

impl Hub {
    pub(crate) fn permit_tool(&self, party: Party, tool: &Tool) -> Option<Permit> {
        let permit = self.access.permit(party, Action::SeeTool(tool), &tool.origin);
        permit.filter(|_| tool.mcp().is_some())
    }

    pub(crate) fn listed_tool(&self, party: Party, name: &str) -> Option<Listed> {
        let (provider, tool) = self.leading(name)?;
        let recipe = self.recipe_of(provider, tool);
        Some(Listed {
            origin: self.permit_tool(party, tool)?.into_origin(),
            name: tool.name.clone(),
            own_name: tool.definition.name.clone(),
            mcp: tool.mcp()?.clone(),
            recipe: recipe.map(|recipe| call_of(recipe)),
        })
    }

    pub(crate) fn listed_library(&self, party: Party, origin: &Origin) -> Option<SiteLibrary> {
        self.library(self.access.permit(party, Action::SeeSite, origin)?.origin())
    }

    pub(crate) fn waiting_origins(&self, party: Party) -> Vec<Origin> {
        let offering = self.registry.all().filter(|(_, provider)| provider.offers_anything());
        let waiting = offering.filter_map(|(_, provider)| {
            self.access.permit(party, Action::NameWaitingSite, &provider.origin)
        });
        waiting.map(Permit::into_origin).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(crate) fn overview(&self, party: Party) -> Overview {
        let browser = match self.settings.browser_label.trim() {
            "" => format!("{} {}", self.profile.browser_name, self.profile.id),
            label => label.to_owned(),
        };
        let tabs = self.tabs_by_focus().into_iter().flat_map(|tab| self.summaries(party, tab));
        let (waiting, is_stopped) = (self.waiting_origins(party), self.access.grants.is_stopped);
        Overview {
            browser,
            tabs: tabs.collect(),
            waiting,
            closed: self.closed_sites(party),
            registering: self.registering_sites(party),
            is_stopped,
            servers: self.server_notices(party),
        }
    }

    fn registering_sites(&self, party: Party) -> Vec<Origin> {
        let pages = self.registry.all().map(|(_, provider)| provider);
        let busy =
            pages.filter(|it| it.is_connected() && it.frame().is_some_and(|it| it.registering));
        let permits = busy.filter_map(|it| self.access.permit(party, Action::SeeSite, &it.origin));
        permits.map(Permit::into_origin).collect()
    }

    fn summaries(&self, party: Party, tab: &Tab) -> Vec<TabSummary> {
        let mut sites: BTreeMap<Origin, BTreeSet<&str>> = BTreeMap::new();
        for (_, provider) in self.registry.in_tab(tab.info.id) {
            if provider.offers_anything()
                && let Some(permit) = self.access.permit(party, Action::SeeSite, &provider.origin)
            {
                let tools = provider.tools.values();
                let visible = tools.filter(|tool| self.permit_tool(party, tool).is_some());
                let names = sites.entry(permit.into_origin()).or_default();
                names.extend(visible.map(|tool| tool.name.as_str()));
            }
        }
        let controlled = self.controlled_site(party, &tab.info);
        controlled.iter().for_each(|site| _ = sites.entry(site.clone()).or_default());
        // An allowed frame must not give away the page that embeds it.
        let page = self.page_of(party, &tab.info);
        let summary = |(origin, tools): (Origin, BTreeSet<&str>)| {
            let (url, title) = page.clone().unwrap_or_else(|| (origin.to_string(), String::new()));
            TabSummary {
                tab: self.tab_handle(tab.info.id),
                control: controlled.as_ref() == Some(&origin),
                origin,
                url,
                title,
                state: self.tab_state(tab),
                container: tab.info.container.clone(),
                tools: tools.into_iter().map(str::to_owned).collect(),
            }
        };
        sites.into_iter().map(summary).collect()
    }

    pub(crate) fn controlled_site(&self, party: Party, tab: &TabInfo) -> Option<Origin> {
        let permit =
            self.access.permit(party, Action::SeeControlled(tab.id), &Origin::of_url(&tab.url)?);
        permit.map(Permit::into_origin)
    }

    /// The tab's URL and title, if the party may see them.
    fn page_of(&self, party: Party, tab: &TabInfo) -> Option<(String, String)> {
        let sees_site =
            self.access.permit(party, Action::SeeSite, &Origin::of_url(&tab.url)?).is_some();
        (sees_site || self.controlled_site(party, tab).is_some()).then(|| address_and_title(tab))
    }

    /// The tab's address, as far as the party may know it.
    pub(crate) fn place_of(&self, party: Party, tab: &TabInfo) -> String {
        let waiting = || {
            let site = Origin::of_url(&tab.url)?;
            let permit = self.access.permit(party, Action::NameWaitingSite, &site)?;
            Some(format!("{}, which waits for the user's approval", permit.origin()))
        };
        let place = self.page_of(party, tab).map(|(url, _)| url).or_else(waiting);
        place.unwrap_or_else(|| "a page that agents may not see".into())
    }

    /// Where the tab is and which tools it has.
    pub(crate) fn whereabouts(&self, party: Party, id: TabId) -> String {
        let Some(tab) = self.tabs.get(&id) else { return "The tab has closed.".into() };
        let place = self.place_of(party, &tab.info);
        let loading = if tab.info.loading { " (still loading)" } else { "" };
        let tools = match self.controlled_site(party, &tab.info) {
            Some(_) if self.visible_tools(party, id).is_empty() => {
                "It has no tools: use page_read and page_act.".into()
            }
            None if self.visible_tools(party, id).is_empty()
                && self.page_of(party, &tab.info).is_some() =>
            {
                "No tools are available there yet: list_tabs shows any that come later.".into()
            }
            _ => self.tools_sentence(party, id),
        };
        format!("The tab is now at {place}{loading}. {tools}")
    }

    pub(crate) fn tools_sentence(&self, party: Party, tab: TabId) -> String {
        let names = self.visible_tools(party, tab);
        let shown: Vec<&str> = names.iter().copied().take(NAMES_IN_A_NOTICE).collect();
        match names.len() - shown.len() {
            _ if names.is_empty() => "No tools are available there.".into(),
            0 => format!("Tools there: {}.", shown.join(", ")),
            more => format!("Tools there: {}, and {more} more.", shown.join(", ")),
        }
    }

    pub(crate) fn visible_tools(&self, party: Party, tab: TabId) -> BTreeSet<&str> {
        let connected = self.registry.in_tab(tab).filter(|(_, provider)| provider.is_connected());
        let tools = connected.flat_map(|(_, provider)| provider.tools.values());
        let visible = tools.filter(|tool| self.permit_tool(party, tool).is_some());
        visible.map(|tool| tool.name.as_str()).collect()
    }
}

/// As an agent is told them.
pub(crate) fn address_and_title(tab: &TabInfo) -> (String, String) {
    // Masking needs to see a credential whole, but not megabytes after it.
    let cut = |text, mask: fn(&str) -> String, chars| {
        shortened(&mask(&shortened(text, 8 * chars)), chars)
    };
    (cut(&tab.url, mask::url, URL_CHARS), cut(&tab.title, mask::title, TITLE_CHARS))
}
