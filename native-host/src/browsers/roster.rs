//! What is known of each browser, and of those that have just left.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tabmux_protocol::{
    TabHandle, VERSION,
    catalog::{CatalogChange, Listed},
    host::PROTOCOL,
    socket::{FromCommand, Greeting},
};
use tabmux_toolset::Catalog;
use tokio::time::Instant;

use super::{HostConnection, SILENCE};

/// How long a host that does not answer can hold up a list, once.
const FIRST_CATALOG_WAIT: Duration = Duration::from_secs(3);
/// How long a browser that still runs gets to restart its worker and hear from its pages again.
const RECONNECT_WAIT: Duration = Duration::from_secs(8);

const NO_BROWSER: &str = "No browser is connected. Open one that has the Tabmux extension. If one \
                          is open, run `tabmux doctor` in a terminal to find the broken link.";

pub struct Browser {
    pub connection: Arc<HostConnection>,
    pub greeting: Option<Greeting>,
    pub catalog: Catalog,
    /// When it was found, or last sent a part of its catalog.
    last_heard: Instant,
}

impl Browser {
    pub fn label(&self) -> String {
        self.catalog.overview.browser.clone()
    }

    /// A tab's handle begins with its profile's id.
    pub fn owns(&self, tab: &TabHandle) -> bool {
        let profile = tab.split_once('-').map(|(profile, _)| profile);
        self.greeting.as_ref().is_some_and(|it| Some(it.browser.profile_id.as_str()) == profile)
    }

    pub fn is_ready(&self) -> bool {
        self.catalog.is_whole() && self.mismatch().is_none()
    }

    /// The problem and what to update, if the extension, its host and this command cannot work together.
    pub fn mismatch(&self) -> Option<(String, &'static str)> {
        let Greeting { browser, host, .. } = self.greeting.as_ref()?;
        if (browser.protocol, host.protocol) == (PROTOCOL, PROTOCOL) {
            return None;
        }
        let fix = if browser.protocol > PROTOCOL || host.protocol > PROTOCOL {
            "Update tabmux, run `tabmux install`, and restart this command."
        } else if browser.protocol < PROTOCOL {
            "Update the extension: run `tabmux install`, then reload it on the extensions page."
        } else {
            "Update the host: run `tabmux install`, then restart the browser."
        };
        let problem = format!(
            "The extension ({}), its host ({}) and this command ({VERSION}) cannot work together.",
            browser.version, host.version
        );
        Some((problem, fix))
    }
}

/// The tools of a browser whose link closed, and which have not come back.
struct Departure {
    tools: BTreeMap<String, Arc<Listed>>,
    process: Option<u32>,
    until: Instant,
}

#[derive(Default)]
pub struct Roster {
    /// By socket, and so oldest first.
    browsers: BTreeMap<PathBuf, Browser>,
    departures: Vec<Departure>,
    clients: Vec<String>,
    revision: u64,
}

impl Roster {
    pub fn all(&self) -> impl Iterator<Item = &Browser> {
        self.browsers.values()
    }

    pub fn ready(&self) -> impl Iterator<Item = &Browser> {
        self.all().filter(|browser| browser.is_ready())
    }

    /// Rises whenever a catalog changes, comes or goes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Why no browser can be used, if none can.
    pub fn absence(&self) -> Option<String> {
        let advice = || match self.all().find_map(Browser::mismatch) {
            Some((problem, fix)) => format!("{problem} {fix}"),
            None if self.all().any(|it| it.last_heard.elapsed() >= FIRST_CATALOG_WAIT) => {
                format!("{SILENCE} Run `tabmux doctor` in a terminal.")
            }
            None => NO_BROWSER.to_owned(),
        };
        self.ready().next().is_none().then(advice)
    }

    fn expected_back(&self, now: Instant) -> impl Iterator<Item = &Departure> {
        self.departures.iter().filter(move |it| now < it.until && it.process.is_none_or(is_running))
    }

    /// The tools whose browser lost its link a moment ago, and may yet bring them back.
    pub fn returning(&self, now: Instant) -> impl Iterator<Item = &Arc<Listed>> {
        self.expected_back(now).flat_map(|departure| departure.tools.values())
    }

    pub fn expects_a_browser(&self, now: Instant) -> bool {
        let is_back = |process| {
            self.ready()
                .any(|it| it.greeting.as_ref().is_some_and(|it| it.browser_process == process))
        };
        self.expected_back(now).any(|departure| !is_back(departure.process))
    }

    pub(super) fn awaited_until(&self, now: Instant) -> Option<Instant> {
        let silent = self
            .all()
            .filter(|browser| !browser.catalog.is_whole() && browser.mismatch().is_none());
        silent
            .map(|browser| browser.last_heard + FIRST_CATALOG_WAIT)
            .filter(|until| now < *until)
            .max()
    }

    pub(super) fn knows(&self, socket: &Path) -> bool {
        self.browsers.contains_key(socket)
    }

    pub(super) fn add(&mut self, socket: PathBuf, connection: Arc<HostConnection>, found: Instant) {
        connection.send(FromCommand::Hello);
        if !self.clients.is_empty() {
            connection.send(FromCommand::Clients(self.clients.clone()));
        }
        let catalog = Catalog::default();
        self.browsers
            .insert(socket, Browser { connection, greeting: None, catalog, last_heard: found });
    }

    pub(super) fn greet(&mut self, socket: &Path, greeting: Greeting) {
        if let Some(browser) = self.browsers.get_mut(socket) {
            browser.greeting = Some(greeting);
        }
    }

    pub(super) fn apply(&mut self, socket: &Path, change: CatalogChange, now: Instant) {
        let Some(browser) = self.browsers.get_mut(socket) else { return };
        browser.last_heard = now;
        for departure in &mut self.departures {
            for tool in &change.tools.put {
                departure.tools.remove(&tool.name);
            }
        }
        browser.catalog.apply(change);
        self.revision += 1;
    }

    pub(super) fn remove(&mut self, socket: &Path, now: Instant) {
        self.departures.retain(|departure| now < departure.until);
        let Some(browser) = self.browsers.remove(socket).filter(Browser::is_ready) else { return };
        self.departures.push(Departure {
            tools: browser.catalog.tools,
            process: browser.greeting.and_then(|greeting| greeting.browser_process),
            until: now + RECONNECT_WAIT,
        });
        self.revision += 1;
    }

    pub(super) fn change_clients(&mut self, change: impl FnOnce(&mut Vec<String>)) {
        change(&mut self.clients);
        self.all().for_each(|browser| {
            browser.connection.send(FromCommand::Clients(self.clients.clone()))
        });
    }
}

#[cfg(unix)]
fn is_running(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(process.cast_signed()).is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Hosts on Windows name no process.
#[cfg(windows)]
fn is_running(_process: u32) -> bool {
    true
}
