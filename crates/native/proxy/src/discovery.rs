//! Tells an MCP client where to sign in, by protected-resource metadata (RFC 9728).

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use reqwest::Url;
use serde_json::json;
use tabmux_protocol::origin::is_loopback;

use crate::Proxy;

pub const PATH: &str = "/.well-known/oauth-protected-resource";

pub struct Discovery {
    issuer: String,
    public_url: Option<Url>,
}

impl Discovery {
    /// Nobody can sign in at an issuer that is only a name.
    pub fn new(issuer: Option<&str>, public_url: Option<Url>) -> Option<Self> {
        let is_place = |url: Url| matches!(url.scheme(), "http" | "https");
        let issuer = issuer.filter(|issuer| Url::parse(issuer).is_ok_and(is_place))?;
        Some(Self { issuer: issuer.into(), public_url })
    }

    /// The address of `/mcp` as this client knows it. A forged header misleads only its sender.
    fn resource(&self, headers: &HeaderMap) -> Option<Url> {
        if self.public_url.is_some() {
            return self.public_url.clone();
        }
        let first = |name| Some(headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
        let host = first("x-forwarded-host").or_else(|| first("host"))?;
        let is_plain = first("x-forwarded-proto")
            .map_or_else(|| is_loopback(&format!("http://{host}")), |scheme| scheme == "http");
        let site =
            Url::parse(&format!("{}://{host}", if is_plain { "http" } else { "https" })).ok()?;
        Url::parse(&format!("{}/mcp", site.origin().ascii_serialization())).ok()
    }

    pub fn metadata_url(&self, headers: &HeaderMap) -> Option<String> {
        let resource = self.resource(headers)?;
        let (origin, path) = (resource.origin().ascii_serialization(), resource.path());
        Some(format!("{origin}{PATH}{}", path.trim_end_matches('/')))
            .filter(|url| !url.contains('"'))
    }
}

pub async fn metadata(State(proxy): State<Arc<Proxy>>, headers: HeaderMap) -> Response {
    let Some(discovery) = &proxy.discovery else { return StatusCode::NOT_FOUND.into_response() };
    let Some(resource) = discovery.resource(&headers) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let metadata = json!({
        "resource": resource.as_str(),
        "authorization_servers": [discovery.issuer],
        "bearer_methods_supported": ["header"],
    });
    ([(header::CACHE_CONTROL, "no-store")], Json(metadata)).into_response()
}
