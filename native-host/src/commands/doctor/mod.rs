//! `tabmux doctor`: a round trip over each link from an MCP client to a page.

pub mod launch;
mod servers;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, anyhow};
use serde::Serialize;
use tabmux_protocol::{
    Origin, VERSION,
    host::{HostRequest, PROTOCOL, PageProbe},
    script::{Listing, ScriptRequest},
    socket::Greeting,
    stored::Damage,
};
use tabmux_setup::{Registration, RegistrationState};

use super::exit_code;
use crate::{
    browsers::{Browser, Browsers, HostConnection},
    output, paths,
};

const ROUND_TRIP_LIMIT: Duration = Duration::from_secs(10);
const INSTALL: &str = "Run `tabmux install`.";
const RELOAD: &str = "Reload Tabmux on the browser's extensions page, or restart the browser.";

/// Test each link from an MCP client to a page, and say how to mend the first broken one
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 if a link is broken.

Examples:
  tabmux doctor
  tabmux doctor --user-data-dir ~/profiles/work --json")]
pub struct Doctor {
    /// Check the host's registration in this profile folder, as given to `tabmux install`
    #[arg(long, value_name = "DIR")]
    user_data_dir: Option<PathBuf>,
    /// Print a JSON array of checks
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Ok,
    /// Worth knowing, but in nobody's way.
    Note,
    Broken,
}

#[derive(Serialize)]
struct Check {
    link: &'static str,
    status: Status,
    detail: String,
    fix: Option<String>,
}

impl Check {
    fn ok(link: &'static str, detail: String) -> Self {
        Self { link, status: Status::Ok, detail, fix: None }
    }

    fn broken(link: &'static str, detail: String, fix: &str) -> Self {
        Self { link, status: Status::Broken, detail, fix: Some(fix.to_owned()) }
    }

    fn note(link: &'static str, detail: String, fix: &str) -> Self {
        Self { status: Status::Note, ..Self::broken(link, detail, fix) }
    }
}

impl Doctor {
    pub async fn run(self) -> Result<ExitCode> {
        let browsers = Browsers::watch()?;
        browsers.settle().await;
        let running: Vec<_> = browsers.roster().all().map(Running::of).collect();

        let mut checks = vec![check_server().await];
        checks.extend(check_hosts(self.user_data_dir.as_deref(), !running.is_empty()).await?);
        if running.is_empty() {
            let detail =
                format!("No browser is connected (sockets: {}).", paths::socket_dir()?.display());
            let fix = "Open the browser, and load or switch on the Tabmux extension. If you set \
                       TABMUX_HOME, the browser must be started with the same value.";
            checks.push(Check::broken("extension", detail, fix));
        }
        let mut answering = None;
        for browser in running {
            let extension = browser.check_extension().await;
            let answers = extension.status != Status::Broken;
            checks.push(extension);
            if answers {
                checks.extend(browser.check_the_rest().await);
                answering = Some(browser.connection);
            }
        }
        checks.extend(servers::check(answering.as_deref()).await?);

        if self.json {
            output::json(&checks)?;
        } else {
            print(&checks)?;
        }
        Ok(exit_code(checks.iter().all(|check| check.status != Status::Broken)))
    }
}

fn print(checks: &[Check]) -> Result<()> {
    for Check { link, status, detail, fix } in checks {
        let (mark, advice) = match status {
            Status::Ok => ("ok", ""),
            Status::Note => ("note", fix.as_deref().unwrap_or_default()),
            Status::Broken => ("BROKEN", ""),
        };
        output::line(format!("{mark:6}  {link:12}  {detail} {advice}").trim_end())?;
    }
    let first_broken = checks.iter().find(|check| check.status == Status::Broken);
    match first_broken.and_then(|check| check.fix.as_ref()) {
        Some(fix) => Ok(output::line(&format!("\nFix: {fix}"))?),
        None => Ok(output::line("\nNothing is broken.")?),
    }
}

pub async fn in_time<T>(round_trip: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| anyhow!("no answer in {} s", ROUND_TRIP_LIMIT.as_secs());
    tokio::time::timeout(ROUND_TRIP_LIMIT, round_trip).await.map_err(silent)?
}

async fn check_server() -> Check {
    match in_time(launch::mcp_server()).await {
        Ok(tools) => Check::ok(
            "mcp",
            format!("`tabmux mcp` {VERSION} lists {}.", output::count(tools, "tool")),
        ),
        Err(error) => Check::broken(
            "mcp",
            format!("`tabmux mcp` failed: {error:#}."),
            "Install tabmux again.",
        ),
    }
}

/// One working way to a browser is enough: the user may never use the other browsers found.
async fn check_hosts(user_data_dir: Option<&Path>, is_connected: bool) -> Result<Vec<Check>> {
    let registrations = tabmux_setup::registrations(&paths::config_dir()?, user_data_dir)?;
    let mut checks = Vec::new();
    for registration in registrations {
        checks.push(check_host(registration).await?);
    }
    if checks.is_empty() && !is_connected {
        let fix = "Start Chrome, Chromium, Edge, Brave, Vivaldi or Firefox once, and run `tabmux install`. \
                   For a profile folder of your own, add --user-data-dir DIR to both commands.";
        checks.push(Check::broken("registration", "No browser's profile was found.".into(), fix));
    }
    let has_working_host = checks.iter().any(|check| check.status != Status::Broken);
    for check in checks.iter_mut().filter(|check| check.status == Status::Broken) {
        let is_unused = has_working_host && check.link == "registration";
        if is_unused || (is_connected && user_data_dir.is_none()) {
            check.status = Status::Note;
        }
    }
    Ok(checks)
}

async fn check_host(registration: Registration) -> Result<Check> {
    let Registration { browser, manifest, state, drawback } = registration;
    let unregistered = |why: String| {
        Ok(Check::broken(
            "registration",
            format!("{browser}: {why} ({}).", manifest.display()),
            INSTALL,
        ))
    };
    let binary = match state {
        RegistrationState::Current => std::env::current_exe()?,
        RegistrationState::OtherBinary(binary) => binary,
        RegistrationState::Missing => return unregistered("the host is not registered".into()),
        RegistrationState::Broken(why) => return unregistered(why),
    };
    let host = format!("{browser} starts {}", binary.display());
    Ok(match in_time(launch::native_host(&binary)).await {
        Ok(hello) if hello.protocol != PROTOCOL => Check::broken(
            "host",
            format!("{host}, version {}, which cannot work with {VERSION}.", hello.version),
            "Run `tabmux install` with the newer of the two, and remove the other.",
        ),
        Ok(hello) => match drawback {
            Some(why) => Check::note("host", format!("{host}, but {why}."), "Run `tabmux setup`."),
            None => Check::ok("host", format!("{host}, version {}.", hello.version)),
        },
        Err(error) => Check::broken(
            "host",
            format!("{host}, but {error:#}."),
            "Mend what the host reports, or run `tabmux install` to register this copy of it.",
        ),
    })
}

/// A host that listens, and what it has said.
struct Running {
    label: String,
    connection: Arc<HostConnection>,
    greeting: Option<Greeting>,
    mismatch: Option<(String, &'static str)>,
    waiting: Vec<Origin>,
}

impl Running {
    fn of(browser: &Browser) -> Self {
        Self {
            label: browser.label(),
            connection: browser.connection.clone(),
            greeting: browser.greeting.clone(),
            mismatch: browser.mismatch(),
            waiting: browser.catalog.overview.waiting.clone(),
        }
    }

    async fn check_the_rest(&self) -> Vec<Check> {
        let (stores, pages) = (self.check_stores().await, self.check_pages().await);
        stores.into_iter().chain(self.check_scripts().await).chain(pages).collect()
    }

    /// The switch matters only to those who have a script on.
    async fn check_scripts(&self) -> Option<Check> {
        let (link, request) = ("userscripts", HostRequest::Script(ScriptRequest::List));
        let Listing { scripts, blocked } = match in_time(self.connection.request(request)).await {
            Ok(listing) => listing,
            Err(error) => {
                return Some(Check::broken(link, format!("{}: {error:#}", self.label), RELOAD));
            }
        };
        let enabled =
            Some(scripts.iter().filter(|script| script.enabled).count()).filter(|it| *it > 0)?;
        let (browser, enabled) = (&self.label, output::count(enabled, "userscript"));
        Some(match blocked {
            Some(fix) => {
                Check::broken(link, format!("{browser} has {enabled} on, and runs none."), &fix)
            }
            None => Check::ok(link, format!("{browser} runs {enabled}.")),
        })
    }

    /// An extension that does not know the request stays silent, and has nothing to report.
    async fn check_stores(&self) -> Vec<Check> {
        let damage = in_time(self.connection.request::<Vec<Damage>>(HostRequest::Damage)).await;
        let note =
            |Damage { message, .. }| Check::note("extension", message, "See the side panel.");
        damage.into_iter().flatten().map(note).collect()
    }

    async fn check_extension(&self) -> Check {
        let link = "extension";
        if let Some((problem, fix)) = &self.mismatch {
            return Check::broken(link, problem.clone(), fix);
        }
        let Some(Greeting { browser, host, .. }) = &self.greeting else {
            return Check::broken(
                link,
                "A host runs, but it or its extension is silent.".into(),
                RELOAD,
            );
        };
        let versions = format!("extension {}, host {}", browser.version, host.version);
        let answers = format!("{} answers ({versions}).", self.label);
        match in_time(self.connection.request::<()>(HostRequest::Ping)).await {
            Ok(()) if browser.version == VERSION && host.version == VERSION => {
                Check::ok(link, answers)
            }
            Ok(()) => {
                Check::note(link, answers, &format!("They work with this command ({VERSION})."))
            }
            Err(error) => {
                Check::broken(link, format!("{} ({versions}): {error:#}.", self.label), RELOAD)
            }
        }
    }

    async fn check_pages(&self) -> Vec<Check> {
        let link = "page";
        let probes =
            match in_time(self.connection.request::<Vec<PageProbe>>(HostRequest::ProbePages)).await
            {
                Ok(probes) => probes,
                Err(error) => {
                    return vec![Check::broken(
                        link,
                        format!("{}: {error:#}.", self.label),
                        RELOAD,
                    )];
                }
            };
        let probed = probes.into_iter().map(|PageProbe { origin, answered }| match answered {
            true => Check::ok(link, format!("{origin} answers.")),
            false => Check::broken(
                link,
                format!("{origin} does not answer."),
                "Go to its tab: close any dialog, resume the debugger, or reload it.",
            ),
        });
        let waiting = self.waiting.iter().map(|origin| {
            let fix = format!("Allow it in the side panel, or run `tabmux sites allow {origin}`.");
            Check::note(link, format!("{origin} waits for approval."), &fix)
        });
        let mut checks: Vec<_> = probed.chain(waiting).collect();
        if checks.is_empty() {
            let detail = format!("{} has no awake page with tools.", self.label);
            checks.push(Check::note(link, detail, "Open one to test this link."));
        }
        checks
    }
}
