//! The servers of `servers.json`.

use std::time::Duration;

use anyhow::Result;
use tabmux_protocol::{
    host::HostRequest,
    server::{ServerState, ServerStatus, ServersStatus, Standing},
};
use tokio::time::{Instant, sleep};

use super::{Check, in_time};
use crate::{browsers::HostConnection, paths};

const LINK: &str = "server";
const START_PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);
const LOG_LINES: usize = 5;
const MEND_FILE: &str = "Mend servers.json. Edits apply at once.";

/// With no browser no server runs, and only the file can be checked.
pub async fn check(browser: Option<&HostConnection>) -> Result<Vec<Check>> {
    let in_file = tabmux_servers::mistakes(&paths::config_dir()?);
    let status = match browser {
        Some(browser) => settled_status(browser).await.unwrap_or_default(),
        None => ServersStatus::default(),
    };
    // The host reads the file a moment after it is saved, and has the same to say by then.
    let is_news = |detail: &&String| {
        !in_file
            .iter()
            .any(|it| it.split_once("servers.json").is_some_and(|(_, it)| detail.contains(it)))
    };
    let of_host = status.config_error.iter().filter(is_news).cloned();
    let mut checks: Vec<_> = in_file
        .iter()
        .cloned()
        .chain(of_host)
        .map(|it| Check::broken(LINK, it, MEND_FILE))
        .collect();
    let servers =
        status.servers.iter().filter(|it| it.detail.as_ref().is_none_or(|it| is_news(&it)));
    checks.extend(servers.map(check_server));
    Ok(checks)
}

/// A server that keeps failing is starting for part of the time, so each is seen until it is not.
async fn settled_status(browser: &HostConnection) -> Result<ServersStatus> {
    let ask = || in_time(browser.request::<ServersStatus>(HostRequest::Servers));
    let (mut status, deadline) = (ask().await?, Instant::now() + START_PATIENCE);
    let is_starting = |server: &ServerStatus| server.state == ServerState::Starting;
    while status.servers.iter().any(is_starting) && Instant::now() < deadline {
        sleep(POLL).await;
        for latest in ask().await?.servers {
            let stale =
                status.servers.iter_mut().find(|it| it.key == latest.key && is_starting(it));
            stale.into_iter().for_each(|stale| stale.clone_from(&latest));
        }
    }
    Ok(status)
}

fn check_server(server: &ServerStatus) -> Check {
    let ServerStatus { key, target, state, shared, .. } = server;
    let name = format!("\"{key}\" ({target})");
    let detail = server.detail.as_deref().unwrap_or_default();
    let sign_in = format!("Run `tabmux login {key}`.");
    let needs_sign_in = server.sign_in == Some(Standing::Needed);
    let said = &server.log[server.log.len().saturating_sub(LOG_LINES)..];
    let said = if said.is_empty() {
        String::new()
    } else {
        format!(" Its last output: {}", said.join(" | "))
    };
    match state {
        ServerState::Failed if needs_sign_in => {
            Check::broken(LINK, format!("{name}: {detail}"), &sign_in)
        }
        ServerState::Failed => {
            let fix = format!(
                "Mend \"{key}\" or its entry in servers.json, or switch it off in the side panel."
            );
            Check::broken(LINK, format!("{name}: {detail}{said}"), &fix)
        }
        ServerState::Starting => Check::note(
            LINK,
            format!("{name} is still starting.{said}"),
            "Run this again in a moment.",
        ),
        ServerState::Off if detail.is_empty() => {
            Check::note(LINK, format!("{name} is switched off."), "Switch it on in the side panel.")
        }
        ServerState::Off => Check::note(LINK, format!("{name} is off."), detail),
        ServerState::Running if needs_sign_in => {
            Check::note(LINK, format!("{name} runs, but has refused a call."), &sign_in)
        }
        ServerState::Running if !shared => {
            let fix = "To let MCP clients use it, add \"share\": true to its entry.";
            Check::note(LINK, format!("{name} runs, but is not shared."), fix)
        }
        ServerState::Running => Check::ok(LINK, format!("{name} runs.")),
    }
}
