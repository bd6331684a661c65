//! Bounds the HTTP sessions that clients have left without a word.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method},
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use rmcp::transport::streamable_http_server::{
    SessionManager, session::local::LocalSessionManager,
};

use crate::lock;

const MOST_IDLE: usize = 200;

pub struct IdleSessions {
    manager: Arc<LocalSessionManager>,
    /// Each open response of a session holds a clone of its time of last use.
    uses: Mutex<HashMap<String, Arc<Mutex<Instant>>>>,
}

/// Marks its session as busy.
struct Use(Arc<Mutex<Instant>>);

impl Drop for Use {
    fn drop(&mut self) {
        *lock(&self.0) = Instant::now();
    }
}

impl IdleSessions {
    pub fn new(manager: Arc<LocalSessionManager>) -> Arc<Self> {
        Arc::new(Self { manager, uses: Mutex::default() })
    }

    /// Gives the session that must make room for the new one, if any.
    fn add(&self, id: String) -> Option<String> {
        let mut uses = lock(&self.uses);
        uses.insert(id, Arc::new(Mutex::new(Instant::now())));
        let idle: Vec<_> = uses.iter().filter(|(_, used)| Arc::strong_count(used) == 1).collect();
        let oldest =
            idle.iter().min_by_key(|(_, used)| *lock(used)).filter(|_| idle.len() > MOST_IDLE);
        let oldest = oldest?.0.clone();
        uses.remove(&oldest);
        Some(oldest)
    }
}

fn session_of(headers: &HeaderMap) -> Option<String> {
    Some(headers.get("mcp-session-id")?.to_str().ok()?.to_owned())
}

pub async fn track(
    State(sessions): State<Arc<IdleSessions>>,
    request: Request,
    next: Next,
) -> Response {
    let Some(id) = session_of(request.headers()) else {
        let response = next.run(request).await;
        if let Some(evicted) = session_of(response.headers()).and_then(|id| sessions.add(id)) {
            tracing::debug!("closed the longest idle session");
            sessions.manager.close_session(&evicted.into()).await.ok();
        }
        return response;
    };
    let in_use = match *request.method() {
        Method::DELETE => lock(&sessions.uses).remove(&id).map(Use),
        _ => lock(&sessions.uses).get(&id).cloned().map(Use),
    };
    let hold = move |_: &_| _ = &in_use;
    next.run(request).await.map(|body| Body::from_stream(body.into_data_stream().inspect(hold)))
}
