//! The requests of a sign-in. A server chooses their URLs, so they must not reach further into the
//! user's network than that server is.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use reqwest::Url;
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
};

use crate::{link::Fault, web};

const PATIENCE: Duration = Duration::from_secs(15);
const ANSWER_BYTES: usize = 1 << 20;

pub struct Requests {
    policy: OAuthAddressPolicy,
}

impl Requests {
    pub async fn for_server(url: &Url) -> Self {
        let policy = OAuthAddressPolicy::new(url);
        let own = addresses(url).await;
        let is_inside = !own.is_empty() && own.iter().all(|it| !policy.allows_resolved_ip(it.ip()));
        Self { policy: if is_inside { policy.allowing_private_addresses() } else { policy } }
    }

    pub async fn send(&self, request: reqwest::Request) -> Result<http::Response<Vec<u8>>> {
        let url = request.url();
        ensure_secure(url)?;
        // With none, only a proxy can resolve the name.
        let found = addresses(url).await;
        ensure!(
            self.policy.allows_url(url)
                && found.iter().all(|it| self.policy.allows_resolved_ip(it.ip())),
            "{} is inside your network, and the server is not",
            url.origin().ascii_serialization()
        );
        let mut client = web::client(url).timeout(PATIENCE);
        if let Some(name) = url.domain().filter(|_| !found.is_empty()) {
            client = client.resolve_to_addrs(name, &found);
        }
        let response = client.build()?.execute(request).await.map_err(Fault::from)?;
        let mut answer = http::Response::new(Vec::new());
        (*answer.status_mut(), *answer.headers_mut()) =
            (response.status(), response.headers().clone());
        *answer.body_mut() = web::body(response, ANSWER_BYTES).await?;
        Ok(answer)
    }
}

impl OAuthHttpClient for Requests {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move { Ok(self.send(request.request.try_into()?).await?) })
    }
}

pub fn ensure_secure(url: &Url) -> Result<()> {
    let is_secure = url.scheme() == "https" || url.scheme() == "http" && web::is_loopback(url);
    let (scheme, host) = (url.scheme(), url.host_str().unwrap_or_default());
    ensure!(is_secure, "a sign-in needs HTTPS, and {scheme}://{host} does not use it");
    Ok(())
}

async fn addresses(url: &Url) -> Vec<SocketAddr> {
    let Some(name) = url.domain() else { return Vec::new() };
    let found = tokio::net::lookup_host((name, url.port_or_known_default().unwrap_or(443))).await;
    found.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is refused before any connection is made.
    #[tokio::test]
    async fn a_public_server_cannot_send_a_sign_in_inside_or_in_the_clear() {
        let policy = OAuthAddressPolicy::new(&"https://mcp.example/".parse().unwrap());
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        for host in ["127.0.0.1", "localhost"] {
            let url = format!("http://{host}:{port}/token").parse().unwrap();
            let sent =
                Requests { policy }.send(reqwest::Request::new(reqwest::Method::GET, url)).await;
            assert!(sent.unwrap_err().to_string().contains("inside your network"));
        }
        for url in ["http://auth.example/authorize", "javascript:alert(1)", "file:///etc"] {
            assert!(ensure_secure(&url.parse().unwrap()).is_err(), "{url}");
        }
    }
}
