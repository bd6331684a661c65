//! `/mcp`: Streamable HTTP without sessions, so that a client carries on after a restart.
//!
//! rmcp answers the requests. Before the 2026 revision, change notices and cancellation need a
//! session there, so this provides them by the token instead.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Query, Request},
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;
use tabmux_protocol::sdk::{CANCELLED, Framing, Message, TOOLS_CHANGED};
use tokio::{sync::oneshot, time::Instant};
use uuid::Uuid;

use crate::{
    Proxy,
    auth::Grant,
    mcp::{Handler, ToolWatch},
    rate::RateByUser,
    unverified::UnverifiedSlot,
};

/// Only a label, which keeps the request ids of one user's clients apart. Any value is accepted.
const SESSION: &str = "mcp-session-id";

#[derive(Clone, PartialEq, Eq, Hash)]
struct RequestKey {
    user: String,
    session: Option<HeaderValue>,
    id: String,
}

pub struct Endpoint {
    proxy: Arc<Proxy>,
    service: StreamableHttpService<Handler, NeverSessionManager>,
    rate: RateByUser,
    cancellers: Mutex<HashMap<RequestKey, oneshot::Sender<()>>>,
}

pub async fn handle(
    Extension(endpoint): Extension<Arc<Endpoint>>,
    Extension(slot): Extension<UnverifiedSlot>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let verified = match token_of(&parts, endpoint.proxy.allows_token_in_url) {
        Ok(token) => endpoint.proxy.verifier.verify(&token).await,
        Err(reason) => Err(reason.into()),
    };
    let grant = match verified {
        Ok(grant) => grant,
        Err(reason) => {
            let headers = [(header::WWW_AUTHENTICATE, "Bearer"), (header::CONNECTION, "close")];
            return (StatusCode::UNAUTHORIZED, headers, reason).into_response();
        }
    };
    slot.release();
    if !endpoint.rate.admits(&grant.user, Instant::now()) {
        let reason = format!("More than {} requests a second.", endpoint.proxy.limits.max_rate);
        return (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], reason)
            .into_response();
    }
    match parts.method {
        Method::GET => endpoint.notices(grant),
        _ => endpoint.answer(grant, parts, body).await,
    }
}

fn token_of(parts: &Parts, allows_token_in_url: bool) -> Result<String, &'static str> {
    let in_header = parts.headers.get(header::AUTHORIZATION).and_then(|authorization| {
        let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().into())
    });
    let in_url =
        || Query::<HashMap<String, String>>::try_from_uri(&parts.uri).ok()?.remove("token");
    match in_header.ok_or_else(in_url) {
        Ok(token) => Ok(token),
        Err(Some(token)) if allows_token_in_url => Ok(token),
        Err(Some(_)) => Err("Send the token as `Authorization: Bearer TOKEN`. A token in the URL \
                             counts only if the proxy runs with --allow-token-in-url."),
        Err(None) => Err("Send a token: `Authorization: Bearer TOKEN`."),
    }
}

impl Endpoint {
    pub fn new(proxy: Arc<Proxy>) -> Self {
        // The host is whatever the site's TLS front calls itself; origin and token are checked.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(proxy.limits.max_message as usize);
        let shared = proxy.clone();
        let handler = move || Ok(Handler(shared.clone()));
        Self {
            service: StreamableHttpService::new(handler, Arc::default(), config),
            rate: RateByUser::per_second(proxy.limits.max_rate),
            cancellers: Mutex::default(),
            proxy,
        }
    }

    fn notices(&self, grant: Grant) -> Response {
        let watch = match ToolWatch::open(self.proxy.clone(), grant) {
            Ok(watch) => watch,
            Err(reason) => return (StatusCode::TOO_MANY_REQUESTS, reason).into_response(),
        };
        let notices = futures::stream::unfold(watch, |mut watch| async {
            watch.changed().await?;
            let notice = Message::notification(TOOLS_CHANGED).encode(Framing::McpFe);
            Some((Ok::<_, Infallible>(Event::default().data(notice)), watch))
        });
        Sse::new(notices).keep_alive(KeepAlive::default()).into_response()
    }

    async fn answer(&self, grant: Grant, mut parts: Parts, body: Body) -> Response {
        let limit = self.proxy.limits.max_message as usize;
        let Ok(body) = to_bytes(body, limit).await else {
            let reason = format!("A request is at most {limit} bytes.");
            return (StatusCode::PAYLOAD_TOO_LARGE, reason).into_response();
        };
        let message = str::from_utf8(&body).ok().and_then(Message::decode);
        let (user, session) = (grant.user.clone(), parts.headers.remove(SESSION));
        let key = |id| RequestKey { user, session, id };
        parts.extensions.insert(grant);
        let response = self.service.handle(Request::from_parts(parts, Body::from(body)));
        let response = async { response.await.into_response() };
        match message {
            Some((Message::Request { method, .. }, _)) if method == "initialize" => {
                ([(SESSION, Uuid::new_v4().to_string())], response.await).into_response()
            }
            Some((Message::Request { id, .. }, _)) => {
                let mut running = Running::new(self, key(id.text().into()));
                tokio::select! {
                    response = response => response,
                    Ok(()) = &mut running.cancelled => StatusCode::ACCEPTED.into_response(),
                }
            }
            Some((Message::Notification { method, params: Some(params) }, _))
                if method == CANCELLED =>
            {
                let id = params.parse::<Value>().unwrap_or_default()["requestId"].to_string();
                if let Some(canceller) = self.forget(&key(id)) {
                    canceller.send(()).ok();
                }
                response.await
            }
            _ => response.await,
        }
    }

    fn forget(&self, key: &RequestKey) -> Option<oneshot::Sender<()>> {
        self.cancellers.lock().expect("no holder panics").remove(key)
    }
}

/// A request that can be cancelled until this is dropped.
struct Running<'a> {
    endpoint: &'a Endpoint,
    key: RequestKey,
    cancelled: oneshot::Receiver<()>,
}

impl<'a> Running<'a> {
    fn new(endpoint: &'a Endpoint, key: RequestKey) -> Self {
        let (canceller, cancelled) = oneshot::channel();
        endpoint.cancellers.lock().expect("no holder panics").insert(key.clone(), canceller);
        Self { endpoint, key, cancelled }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.endpoint.forget(&self.key);
    }
}
