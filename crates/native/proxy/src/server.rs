//! The listener's life, and its routes.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{
    Extension, Json, Router,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use serde_json::json;
use tokio::{
    net::TcpListener,
    time::{sleep, timeout},
};

use crate::{Proxy, connections, discovery, drain, endpoint, socket};

/// After its workers have gone, a proxy among many goes on for this long, so that the load
/// balancer notices and the last answers cross the bus.
const LAST_MOMENTS: Duration = Duration::from_secs(2);
/// What a drain may take beyond the calls in it.
const DRAIN_MARGIN: Duration = Duration::from_secs(10);

pub async fn serve(proxy: Arc<Proxy>, address: SocketAddr) -> Result<()> {
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    let (address, termination) = (listener.local_addr()?, drain::termination()?);
    eprintln!("tabmux proxy: workers at ws://{address}/, MCP clients at http://{address}/mcp");

    let most_unverified = proxy.limits.max_unauthenticated as usize;
    let patience = Duration::from_secs(proxy.limits.call_timeout.into()) + DRAIN_MARGIN;
    let drained = async {
        termination.await;
        eprintln!("tabmux proxy: draining");
        // A worker takes new calls for as long as an earlier one runs.
        timeout(2 * patience, proxy.drain.finish()).await.ok();
        if proxy.switchboard.has_bus {
            sleep(LAST_MOMENTS).await;
        }
    };
    let open_connections =
        connections::accept(listener, routes(&proxy), most_unverified, drained).await?;
    timeout(patience, open_connections.finish()).await.ok();
    Ok(())
}

fn routes(proxy: &Arc<Proxy>) -> Router {
    Router::new()
        .route("/", get(socket::upgrade))
        .route("/mcp", any(endpoint::handle))
        .route(discovery::PATH, get(discovery::metadata))
        .route(&format!("{}/{{*resource}}", discovery::PATH), get(discovery::metadata))
        .layer(Extension(Arc::new(endpoint::Endpoint::new(proxy.clone()))))
        .layer(middleware::from_fn_with_state(proxy.clone(), check_origin))
        .route("/health", get(health))
        .layer(middleware::map_response_with_state(proxy.clone(), hang_up_if_draining))
        .with_state(proxy.clone())
}

async fn health(State(proxy): State<Arc<Proxy>>) -> Response {
    let has_lost_bus = proxy.switchboard.has_lost_bus();
    let (code, status) = match (proxy.drain.has_begun(), has_lost_bus) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "draining"),
        (false, true) => (StatusCode::SERVICE_UNAVAILABLE, "degraded"),
        (false, false) => (StatusCode::OK, "ok"),
    };
    let mut health = json!({ "status": status });
    if proxy.switchboard.has_bus {
        health["bus"] = if has_lost_bus { "lost" } else { "connected" }.into();
    }
    (code, Json(health)).into_response()
}

/// A connection that is kept alive could be closed just as its next request is sent.
async fn hang_up_if_draining(State(proxy): State<Arc<Proxy>>, mut response: Response) -> Response {
    if proxy.drain.has_begun() && response.status() != StatusCode::SWITCHING_PROTOCOLS {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Only browsers send an `Origin`. A listed one also gets the CORS headers that it needs.
async fn check_origin(State(proxy): State<Arc<Proxy>>, request: Request, next: Next) -> Response {
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    if !origin.to_str().is_ok_and(|origin| proxy.origins.allows(origin)) {
        let advice = "This origin is not listed. Start the proxy with --allow-origin.";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    let mut response = match *request.method() {
        Method::OPTIONS => {
            let allowed = [(header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, *")];
            (StatusCode::NO_CONTENT, allowed).into_response()
        }
        _ => next.run(request).await,
    };
    response.headers_mut().extend([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*")),
        (header::VARY, HeaderValue::from_static("origin")),
    ]);
    response
}
