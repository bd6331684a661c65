//! The routes, and keeping out the origins that are not listed.

use std::{net::SocketAddr, sync::Arc};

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
use tokio::net::TcpListener;

use crate::{Proxy, connections, endpoint, socket};

pub async fn serve(proxy: Arc<Proxy>, address: SocketAddr) -> Result<()> {
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    eprintln!("tabmux proxy: workers at ws://{address}/, MCP clients at http://{address}/mcp");

    let most_unverified = proxy.limits.max_unauthenticated as usize;
    let router = Router::new()
        .route("/", get(socket::upgrade))
        .route("/mcp", any(endpoint::handle))
        .layer(Extension(Arc::new(endpoint::Endpoint::new(proxy.clone()))))
        .layer(middleware::from_fn_with_state(proxy.clone(), check_origin))
        .route("/health", get(async || Json(json!({ "status": "ok" }))))
        .with_state(proxy);
    connections::accept(listener, router, most_unverified).await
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
