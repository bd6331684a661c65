//! `tabmux serve`: MCP over Streamable HTTP, for programs on this machine that have the token.

use std::{borrow::Cow, io, net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use axum::{
    Extension, Json, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::TryStreamExt;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use serde_json::{Value, json};
use tabmux_protocol::{VERSION, batch::MAX_BATCH_BYTES};
use tabmux_proxy::{connections, unverified::UnverifiedSlot};
use tokio::net::TcpListener;

use super::{
    Options, Server, bulky,
    idle_sessions::{self, IdleSessions},
    intake,
    session::Session,
    token::Token,
};
use crate::{gateway, output};

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
/// Not every client starts over when its session has expired, so an idle one lasts long.
const IDLE_SESSION: Duration = Duration::from_secs(24 * 60 * 60);

/// Serve MCP over Streamable HTTP, on this machine only
#[derive(clap::Args)]
#[command(after_help = "\
Clients send `Authorization: Bearer TOKEN`. The token is TABMUX_TOKEN if set, else a stored one.

Examples:
  tabmux serve --port 3002
  tabmux serve --print-token")]
pub struct Serve {
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 3002)]
    port: u16,
    /// Print the bearer token and exit
    #[arg(long)]
    print_token: bool,
    #[command(flatten)]
    options: Options,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let token = Token::load()?;
        if self.print_token {
            return Ok(output::line(&token.secret)?);
        }
        let server = Server::start(self.options)?;
        let port = self.port;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
            match error.kind() {
                io::ErrorKind::AddrInUse => anyhow!(
                    "port {port} is in use by another program. Choose another with --port, or use \
                     `tabmux mcp`, which needs none."
                ),
                _ => anyhow!("cannot listen on port {port}: {error}"),
            }
        })?;
        output::line(&format!("Serving MCP at http://{}/mcp", listener.local_addr()?))?;
        eprintln!("Clients need the bearer token in {}.", token.source);
        connections::accept(
            listener,
            routes(server, token),
            most_unverified(),
            std::future::pending(),
        )
        .await?;
        Ok(())
    }
}

/// Connections that have shown no token may have half of the process's descriptors.
fn most_unverified() -> usize {
    const MOST: u64 = 4_096;
    #[cfg(unix)]
    let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(windows)]
    let descriptors = None::<u64>;
    descriptors.map_or(MOST, |count| MOST.min(count / 2)) as usize
}

fn routes(server: Arc<Server>, token: Token) -> Router {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    let sessions = Arc::new(sessions);
    let config = StreamableHttpServerConfig::default().with_max_request_body_bytes(MAX_BATCH_BYTES);
    let shared = server.clone();
    let mcp = StreamableHttpService::new(
        move || Ok(Session::new(shared.clone())),
        sessions.clone(),
        config,
    );
    Router::new()
        .route_service("/mcp", mcp)
        .route_layer(middleware::from_fn(convert_bodies))
        .route_layer(middleware::from_fn_with_state(
            IdleSessions::new(sessions),
            idle_sessions::track,
        ))
        .route_layer(middleware::from_fn_with_state(Arc::new(token), require_token))
        .route("/health", get(health))
        .layer(middleware::from_fn(refuse_web_pages))
        .with_state(server)
}

async fn health(State(server): State<Arc<Server>>) -> Json<Value> {
    let browsers = server.gateway.browsers.roster().ready().count();
    Json(json!({ "status": "ok", "version": VERSION, "browsers": browsers }))
}

async fn require_token(
    State(token): State<Arc<Token>>,
    Extension(slot): Extension<UnverifiedSlot>,
    request: Request,
    next: Next,
) -> Response {
    let authorization = request.headers().get(header::AUTHORIZATION);
    if authorization.and_then(|value| value.to_str().ok()).is_some_and(|value| token.admits(value))
    {
        slot.release();
        return next.run(request).await;
    }
    let advice = "Send `Authorization: Bearer TOKEN`. `tabmux serve --print-token` shows it.\n";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response()
}

/// Does for each message what the stdio transport does for each line.
async fn convert_bodies(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(message) = to_bytes(body, MAX_BATCH_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, gateway::oversized_arguments().message)
            .into_response();
    };
    let message = match intake::prepare(&message) {
        Cow::Borrowed(_) => message,
        Cow::Owned(prepared) => prepared.into(),
    };
    parts.headers.remove(header::CONTENT_LENGTH);
    let response = next.run(Request::from_parts(parts, message.into())).await;
    // rmcp writes each message as one chunk.
    let unfold = |chunk: axum::body::Bytes| bulky::unfold(&chunk).map_or(chunk, Into::into);
    response.map(|body| Body::from_stream(body.into_data_stream().map_ok(unfold)))
}

/// A page gives itself away by its `Origin`, or by its `Host` if it has rebound its name to loopback.
async fn refuse_web_pages(request: Request, next: Next) -> Response {
    if is_local(request.headers()) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "The Host or Origin header names another site.\n").into_response()
}

fn is_local(headers: &HeaderMap) -> bool {
    let loopback = |text: &[u8]| {
        let authority = Authority::try_from(text).ok()?;
        let is_loopback =
            LOOPBACK_NAMES.iter().any(|name| name.eq_ignore_ascii_case(authority.host()));
        (is_loopback && !text.contains(&b'@')).then_some(authority)
    };
    let Some(host) = headers.get(header::HOST).and_then(|host| loopback(host.as_bytes())) else {
        return false;
    };
    headers.get_all(header::ORIGIN).iter().all(|origin| {
        let origin = origin.as_bytes().strip_prefix(b"http://").and_then(loopback);
        origin.is_some_and(|origin| origin.port_u16() == host.port_u16())
    })
}
