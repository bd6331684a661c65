//! `/mcp`: Streamable HTTP without sessions, so that a client carries on after a restart.
//!
//! rmcp answers the requests. Before the 2026 revision, change notices and cancellation need a
//! session there, so this provides them by the token instead.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::Arc,
    time::{Duration, SystemTime},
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
use futures::{StreamExt, stream};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;
use tabmux_protocol::sdk::{CANCELLED, Framing, Message, TOOLS_CHANGED};
use tokio::time::Instant;
use uuid::Uuid;

use crate::{
    Proxy,
    auth::Grant,
    ids::{RequestKey, digest},
    mcp::{Handler, ToolWatch},
    rate::RateByUser,
    unverified::UnverifiedSlot,
};

/// Only a label, which keeps one user's clients apart and says when it was made. Any value is accepted.
const SESSION: &str = "mcp-session-id";

/// The official client tries a lost stream twice, this long apart, and then never again. A lone
/// proxy needs time to restart; among many, the next one is ready.
const RETRY_ALONE: Duration = Duration::from_secs(10);
const RETRY_AMONG_MANY: Duration = Duration::from_secs(3);
/// A stream that opens later than this in its session replaces a lost one.
const FIRST_STREAM_WITHIN: Duration = Duration::from_secs(2);

pub struct Endpoint {
    proxy: Arc<Proxy>,
    service: StreamableHttpService<Handler, NeverSessionManager>,
    rate: RateByUser,
}

pub async fn handle(
    Extension(endpoint): Extension<Arc<Endpoint>>,
    Extension(slot): Extension<UnverifiedSlot>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let proxy = &endpoint.proxy;
    let grant = match token_of(&parts, proxy.allows_token_in_url) {
        Ok(token) => {
            proxy.verifier.verify(&token).await.map_err(|why| (why, Some("invalid_token")))
        }
        Err(reason) => Err((reason.into(), None)),
    };
    let grant = match grant {
        Ok(grant) => grant,
        Err((reason, error)) => {
            let challenge = [(header::WWW_AUTHENTICATE, challenge(proxy, &parts, error))];
            return (StatusCode::UNAUTHORIZED, challenge, [(header::CONNECTION, "close")], reason)
                .into_response();
        }
    };
    slot.release();
    if !endpoint.rate.admits(grant.user, Instant::now()) {
        let reason = format!("More than {} requests a second.", endpoint.proxy.limits.max_rate);
        return (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], reason)
            .into_response();
    }
    match parts.method {
        Method::GET => endpoint.notices(grant, parts.headers.get(SESSION)).await,
        _ => endpoint.answer(grant, parts, body).await,
    }
}

fn challenge(proxy: &Proxy, parts: &Parts, error: Option<&str>) -> String {
    let metadata = proxy.discovery.as_ref().and_then(|it| it.metadata_url(&parts.headers));
    let fields = [("error", error), ("resource_metadata", metadata.as_deref())];
    let fields = fields.into_iter().filter_map(|(name, it)| Some(format!(" {name}=\"{}\"", it?)));
    format!("Bearer{}", fields.collect::<Vec<_>>().join(","))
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
            proxy,
        }
    }

    async fn notices(&self, grant: Grant, session: Option<&HeaderValue>) -> Response {
        let may_have_missed =
            session.is_some_and(|it| age(it).is_none_or(|age| age > FIRST_STREAM_WITHIN));
        let watch = match ToolWatch::open(&self.proxy, &grant).await {
            Ok(watch) => watch,
            Err(reason) => return (StatusCode::TOO_MANY_REQUESTS, reason).into_response(),
        };
        let notice =
            || Event::default().data(Message::notification(TOOLS_CHANGED).encode(Framing::McpFe));
        let retry = if self.proxy.switchboard.has_bus { RETRY_AMONG_MANY } else { RETRY_ALONE };
        let first = [Event::default().retry(retry)].into_iter().chain(may_have_missed.then(notice));
        let later = stream::unfold(watch, move |mut watch| async move {
            watch.changed().await?;
            Some((notice(), watch))
        });
        let events = stream::iter(first).chain(later).map(Ok::<_, Infallible>);
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }

    async fn answer(&self, grant: Grant, mut parts: Parts, body: Body) -> Response {
        let limit = self.proxy.limits.max_message as usize;
        let Ok(body) = to_bytes(body, limit).await else {
            let reason = format!("A request is at most {limit} bytes.");
            return (StatusCode::PAYLOAD_TOO_LARGE, reason).into_response();
        };
        let message = str::from_utf8(&body).ok().and_then(Message::decode);
        let (user, session) = (grant.user, parts.headers.remove(SESSION));
        let session = session.as_ref().map(HeaderValue::as_bytes).unwrap_or_default();
        let key = |id: &str| RequestKey(digest(&[session, id.as_bytes()]));
        parts.extensions.insert(grant);
        let response = self.service.handle(Request::from_parts(parts, Body::from(body)));
        let response = async { response.await.into_response() };
        match message {
            Some((Message::Request { method, .. }, _)) if method == "initialize" => {
                ([(SESSION, Uuid::now_v7().to_string())], response.await).into_response()
            }
            Some((Message::Request { id, .. }, _)) => {
                let mut cancelled = self.proxy.switchboard.running(user, key(id.text()));
                // One that came during the drain must not prolong it.
                let _hold = (!self.proxy.drain.has_begun()).then(|| self.proxy.drain.hold());
                tokio::select! {
                    response = response => response,
                    Ok(()) = &mut cancelled.receiver => StatusCode::ACCEPTED.into_response(),
                }
            }
            Some((Message::Notification { method, params: Some(params) }, _))
                if method == CANCELLED =>
            {
                let id = params.parse::<Value>().unwrap_or_default()["requestId"].to_string();
                self.proxy.switchboard.cancel(user, key(&id));
                response.await
            }
            _ => response.await,
        }
    }
}

fn age(session: &HeaderValue) -> Option<Duration> {
    let (seconds, nanos) =
        Uuid::try_parse_ascii(session.as_bytes()).ok()?.get_timestamp()?.to_unix();
    Some(SystemTime::UNIX_EPOCH.elapsed().ok()?.saturating_sub(Duration::new(seconds, nanos)))
}
