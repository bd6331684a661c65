//! The handshake, in whichever revision and transport the server speaks.

use std::fmt;

use anyhow::{Context, Error, Result, anyhow, ensure};
use rmcp::{
    RoleClient,
    model::ProtocolVersion,
    service::{
        ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
    },
    transport::{Transport, streamable_http_client::StreamableHttpError},
};

use super::{Server, listener::Listener, session::Closed};
use crate::{
    config::{Program, Remote, Target},
    launch::{self, Endpoint, Process},
};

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
        Target::Remote(remote) => over_http(remote, listener).await?,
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
        let (process, pipes) = launch::spawn(program, &server.surroundings, &server.log).await?;
        let process = slot.insert(process);
        let outcome = tokio::select! {
            outcome = handshake(listener, pipes, lifecycle) => outcome,
            _ = process.exit() => break,
        };
        match outcome {
            Ok(connection) => return Ok(connection),
            Err(
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            ) => break,
            Err(error) => {
                refusal = refusal.or(Some(Error::new(error).context("its handshake failed")))
            }
        }
    }
    Err(refusal.unwrap_or_else(|| anyhow!(Closed)))
}

async fn over_http(remote: &Remote, listener: &Listener) -> Result<Connection> {
    let endpoint = Endpoint::new(remote)?;
    let mut refusal = None;
    if !remote.legacy {
        for lifecycle in lifecycles() {
            match handshake(listener, endpoint.streamable(), lifecycle).await {
                Ok(connection) => return Ok(connection),
                Err(error) => refusal = refusal.or(Some(http_error(error))),
            }
        }
    }
    let legacy = async {
        let transport = endpoint.legacy().await?;
        handshake(listener, transport, ClientLifecycleMode::Initialize).await.map_err(http_error)
    };
    legacy.await.map_err(|error| refusal.unwrap_or(error)).context("cannot connect")
}

fn http_error(error: ClientInitializeError) -> Error {
    match error {
        _ if error.is_authorization_required() => {
            anyhow!("it answered HTTP 401; put a valid token in its \"headers\"")
        }
        ClientInitializeError::TransportError { error, .. } => match error.error.downcast() {
            // rmcp does not pass on the cause, such as a refused connection.
            Ok(error) => match *error {
                StreamableHttpError::<reqwest::Error>::Client(cause) => cause.into(),
                error => error.into(),
            },
            Err(error) => Error::from_boxed(error),
        },
        error => error.into(),
    }
}

async fn handshake(
    listener: &Listener,
    transport: impl Transport<RoleClient> + 'static,
    lifecycle: ClientLifecycleMode,
) -> Result<Connection, ClientInitializeError> {
    serve_client_with_lifecycle(listener.clone(), transport, lifecycle).await
}
