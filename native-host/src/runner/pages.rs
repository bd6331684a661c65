//! Opens the run's pages, and waits for their tools.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use serde_json::json;
use tabmux_protocol::{
    Origin,
    catalog::Overview,
    host::HostRequest,
    tool::{Finding, Severity},
};
use tokio::time::{self, Instant};

use super::{
    LOOK_AGAIN, Setup,
    devtools::{Devtools, Tab},
};
use crate::{browsers::HostConnection, gateway::Gateway};

/// For a server to answer, and for a page that says that its tools are coming.
const LOAD_LIMIT: Duration = Duration::from_secs(30);
/// How long a loaded page may take to register its first tool.
pub const FIRST_TOOL_WAIT: Duration = Duration::from_secs(5);
/// The same, where the run has a use for a page without any.
const CURSORY_WAIT: Duration = Duration::from_millis(500);
/// Tools that are registered in one burst come closer together than this.
const QUIET: Duration = Duration::from_millis(300);
/// An image that never comes holds up the load event, but not the page's scripts.
const IS_LOADED: &str = "document.readyState === 'complete' || performance.now() - 2000 >
    (performance.getEntriesByType('navigation')[0]?.domContentLoadedEventEnd || Infinity)";

pub struct Pages<'a> {
    pub(super) devtools: &'a Devtools,
    /// Keeps the browser's last window open.
    pub(super) blank: Tab,
    pub(super) host: Arc<HostConnection>,
    pub(super) gateway: &'a Gateway,
    pub(super) setup: &'a Setup,
}

impl Pages<'_> {
    pub fn sites(&self) -> Vec<Origin> {
        self.setup.addresses.iter().map(|address| address.site.clone()).collect()
    }

    pub async fn open(&self) -> Result<()> {
        // The first comes last, so that it has the focus and takes the calls.
        for address in self.setup.addresses.iter().rev() {
            let loaded = time::timeout(LOAD_LIMIT, self.load(&address.url)).await;
            let loaded = loaded.with_context(|| format!("it took over {} s", LOAD_LIMIT.as_secs()));
            loaded.flatten().with_context(|| format!("cannot load {}", address.url))?;
        }
        Ok(())
    }

    async fn load(&self, url: &str) -> Result<()> {
        let tab = self.devtools.new_tab().await?;
        self.devtools.send_to(&tab, "Page.enable", json!({})).await?;
        self.devtools.navigate(&tab, url).await?;
        // The question fails while the page leads on to another.
        while !self.devtools.evaluate(&tab, IS_LOADED).await.is_ok_and(|loaded| loaded == true) {
            time::sleep(LOOK_AGAIN).await;
        }
        self.devtools.detach(&tab).await
    }

    pub async fn close_blank(&self) {
        if !self.setup.addresses.is_empty() {
            self.close(&self.blank.target).await;
        }
    }

    /// Closes every page. Unless the profile is kept, what they have stored goes too.
    pub async fn reset(&self) -> Result<()> {
        let mut sites: BTreeSet<_> =
            self.overview().tabs.into_iter().map(|tab| tab.origin).collect();
        sites.extend(self.sites());
        let all = self
            .devtools
            .send("Target.getTargets", json!({ "filter": [{ "type": "page" }] }))
            .await?;
        let targets = all["targetInfos"].as_array().into_iter().flatten();
        for target in targets.filter_map(|it| it["targetId"].as_str()) {
            if target != self.blank.target {
                self.close(target).await;
            }
        }
        while !self.overview().tabs.is_empty() {
            time::sleep(LOOK_AGAIN).await;
        }
        if self.setup.profile.is_none() {
            self.devtools.send("Storage.clearCookies", json!({})).await?;
            for site in sites {
                let everything = json!({ "origin": site.without_path(), "storageTypes": "all" });
                self.devtools
                    .send_to(&self.blank, "Storage.clearDataForOrigin", everything)
                    .await?;
            }
        }
        Ok(())
    }

    /// Chromium drops a close that meets a navigation, so this asks until the tab is unknown.
    async fn close(&self, target: &str) {
        while self.devtools.send("Target.closeTarget", json!({ "targetId": target })).await.is_ok()
        {
            time::sleep(LOOK_AGAIN).await;
        }
    }

    fn overview(&self) -> Overview {
        let roster = self.gateway.browsers.roster();
        roster.ready().next().map(|browser| browser.catalog.overview.clone()).unwrap_or_default()
    }

    /// Waits until each page has tools, and they have stopped changing. Says whether each has.
    pub async fn await_tools(&self) -> bool {
        let Setup { addresses, control, recipes, scripts, .. } = self.setup;
        let may_have_none = scripts.is_empty() && (*control || !recipes.is_empty());
        let patience = if may_have_none { CURSORY_WAIT } else { FIRST_TOOL_WAIT };
        let (loaded, mut changes) = (Instant::now(), self.gateway.browsers.changes());
        let (mut edition, mut changed) = (self.gateway.view().editions.tools, loaded);
        loop {
            let Overview { tabs, registering, .. } = self.overview();
            let with_tools = tabs.iter().filter(|tab| !tab.tools.is_empty()).map(|tab| &tab.tab);
            let has_all = with_tools.collect::<BTreeSet<_>>().len() >= addresses.len();
            if edition != self.gateway.view().editions.tools {
                (edition, changed) = (self.gateway.view().editions.tools, Instant::now());
            }
            let until = match has_all {
                _ if addresses.is_empty() => loaded,
                _ if !registering.is_empty() => loaded + LOAD_LIMIT,
                true => (changed + QUIET).min(loaded + LOAD_LIMIT),
                false => loaded + patience,
            };
            if time::timeout_at(until, changes.changed()).await.is_err() {
                return has_all || may_have_none;
            }
        }
    }

    /// Whatever may be why tools are missing.
    pub async fn troubles(&self) -> Vec<String> {
        let findings = self.host.request::<Vec<Finding>>(HostRequest::Lint { origin: None }).await;
        let errors =
            findings.into_iter().flatten().filter(|it| it.problem.severity == Severity::Error);
        let errors =
            errors.map(|it| format!("{} ({} on {})", it.problem.message, it.tool, it.origin));
        let waiting = self.overview().waiting.into_iter();
        errors
            .chain(
                waiting.map(|site| {
                    format!("{site} has tools, but is not allowed: give it as a --url.")
                }),
            )
            .collect()
    }
}
