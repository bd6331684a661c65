//! Which browser takes a call. Within a browser, the extension picks the tab.

use std::sync::Arc;

use tabmux_protocol::{
    TabHandle,
    call::{Failure, FailureKind},
    catalog::{Listed, SiteLibrary},
};

use super::{HostConnection, Roster, roster::Browser};

impl Roster {
    /// The browser that has `listed`: the one with `tab`, if the call names one.
    pub fn route(
        &self,
        listed: &Listed,
        tab: Option<&TabHandle>,
    ) -> Result<Arc<HostConnection>, Failure> {
        let offers = |browser: &&Browser| {
            let mut library = browser
                .catalog
                .libraries
                .get(&listed.origin)
                .into_iter()
                .flat_map(SiteLibrary::items);
            browser.catalog.tools.contains_key(&listed.name)
                || library.any(|item| item.name == listed.name)
        };
        let holders: Vec<_> = self.ready().filter(offers).collect();
        let has_tab = |browser: &&Browser| {
            browser.catalog.overview.tabs.iter().any(|open| Some(&open.tab) == tab)
        };
        match holders[..] {
            [] => Err(Failure::new(
                FailureKind::Unavailable,
                format!("{} has just left. Call list_tabs to see what is open.", listed.name),
            )),
            [only] => Ok(only.connection.clone()),
            // All browsers reach the same local server.
            [first, ..] if listed.origin.is_server() => Ok(first.connection.clone()),
            _ => match holders.iter().copied().find(has_tab) {
                Some(browser) => Ok(browser.connection.clone()),
                None => Err(name_a_tab(listed, &holders)),
            },
        }
    }
}

/// Two profiles may be two accounts, so Tabmux does not guess.
fn name_a_tab(listed: &Listed, holders: &[&Browser]) -> Failure {
    let choices = holders.iter().map(|browser| {
        let tabs = browser.catalog.overview.tabs.iter().filter(|tab| tab.origin == listed.origin);
        let tabs: Vec<_> = tabs.map(|tab| format!("\"{}\"", tab.tab)).collect();
        let tabs = if tabs.is_empty() { "no open tab".to_owned() } else { tabs.join(", ") };
        format!("{tabs} in {}", browser.label())
    });
    let message = format!(
        "{} is offered by {} browser profiles, which may be signed in to different accounts. Use \
         call_tool and name one tab: {}.",
        listed.name,
        holders.len(),
        choices.collect::<Vec<_>>().join("; ")
    );
    Failure::new(FailureKind::InvalidArguments, message)
}
