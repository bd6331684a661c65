//! The handshake, in whichever revision and transport the server speaks.

use std::{fmt, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use rmcp::{
    RoleClient,
    model::ProtocolVersion,
    service::{
        ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
    },
    transport::Transport,
};
use tokio::time::timeout;

use super::{Server, listener::Listener};
use crate::{
    config::{Program, Remote, Target},
    launch::{self, Process},
    link::{self, Cause, Endpoint, Fault},
};

const GUESS_PATIENCE: Duration = Duration::from_secs(3);

pub type Connection = RunningService<RoleClient, Listener>;

#[derive(Debug)]
pub struct PointsAtTabmux;

impl fmt::Display for PointsAtTabmux {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("This entry is Tabmux itself, so it is left out.")
    }
}

/// Any process is left in `process`, for the caller to stop even if this fails or is dropped.
pub async fn connect(
    server: &Server,
    listener: &Listener,
    process: &mut Option<Process>,
) -> Result<Connection> {
    let connection = match &server.spec.target {
        Target::Program(program) => over_stdio(program, server, listener, process).await?,
        Target::Remote(remote) => over_http(remote, server, listener).await?,
        Target::Unusable(mistake) => bail!("servers.json, {mistake}"),
    };
    // Behind a wrapper script or a URL, only its name gives it away.
    let name =
        connection.peer_info().and_then(|info| Some(info.server_info.as_ref()?.name.clone()));
    ensure!(name.as_deref() != Some("tabmux"), PointsAtTabmux);
    Ok(connection)
}

/// `initialize` comes first: some older servers die of a request that they do not know.
fn lifecycles() -> [ClientLifecycleMode; 2] {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
}

async fn over_stdio(
    program: &Program,
    server: &Server,
    listener: &Listener,
    slot: &mut Option<Process>,
) -> Result<Connection> {
    ensure!(!launch::is_tabmux(program), PointsAtTabmux);
    let mut refusal = None;
    for lifecycle in lifecycles() {
        if let Some(process) = slot.take() {
            process.stop().await;
        }
        let (process, stdout, stdin) =
            launch::spawn(program, &server.surroundings, &server.log).await?;
        let (process, pipes) =
            (slot.insert(process), link::over_stdio(stdout, stdin, server.log.clone()));
        let outcome = tokio::select! {
            outcome = handshake(listener, pipes, lifecycle) => outcome,
            _ = process.exit() => break,
        };
        match outcome {
            Ok(connection) => return Ok(connection),
            Err(fault) if matches!(fault.cause, Cause::Broken | Cause::Unreachable) => break,
            Err(fault) => _ = refusal.get_or_insert(fault),
        }
    }
    Err(refusal.unwrap_or_else(Fault::closed)).context("its handshake failed")
}

async fn over_http(remote: &Remote, server: &Server, listener: &Listener) -> Result<Connection> {
    let endpoint = Endpoint::new(remote, server.bearer.clone(), server.log.clone())?;
    // After these, another revision or transport would fare no better.
    let is_final = |fault: &Fault| {
        matches!(fault.cause, Cause::NeedsSignIn | Cause::Throttled | Cause::Unreachable)
    };
    let mut refusal = None;
    for lifecycle in lifecycles().into_iter().filter(|_| !remote.legacy) {
        match handshake(listener, link::over_streamable_http(endpoint.clone()), lifecycle).await {
            Ok(connection) => return Ok(connection),
            Err(fault) if is_final(&fault) => return Err(fault.into()),
            Err(fault) => _ = refusal.get_or_insert(fault),
        }
    }
    // A server of a later kind may hold a GET open without a word.
    let patience = if remote.legacy { server.spec.timeout } else { GUESS_PATIENCE };
    let fault = match timeout(patience, link::over_legacy_sse(endpoint)).await {
        Ok(Ok(link)) => {
            return Ok(handshake(listener, link, ClientLifecycleMode::Initialize).await?);
        }
        Ok(Err(fault)) => fault,
        Err(_) => Fault::unreadable("names no endpoint for messages"),
    };
    Err(refusal.filter(|_| !is_final(&fault)).unwrap_or(fault).into())
}

async fn handshake(
    listener: &Listener,
    transport: impl Transport<RoleClient> + 'static,
    lifecycle: ClientLifecycleMode,
) -> Result<Connection, Fault> {
    let connection = serve_client_with_lifecycle(listener.clone(), transport, lifecycle).await;
    connection.map_err(|error| match error {
        ClientInitializeError::JsonRpcError(error) => error.into(),
        ClientInitializeError::ConnectionClosed(_)
        | ClientInitializeError::TransportError { .. } => Fault::closed(),
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            let revisions: Vec<_> = server_supported.iter().map(ProtocolVersion::as_str).collect();
            Fault::new(
                Cause::Refused,
                format!("it speaks only MCP {}, which Tabmux does not", revisions.join(", ")),
            )
        }
        _ => Fault::unreadable("is not the greeting of an MCP server"),
    })
}
