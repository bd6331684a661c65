//! What every HTTP request of this crate has in common.

use anyhow::{Context, Result};
use reqwest::{
    Client, ClientBuilder, Response, StatusCode, Url,
    redirect::{Action, Attempt, Policy},
};
use tabmux_protocol::VERSION;

use crate::{config::Remote, launch::expand_alone, link::Fault};

const REDIRECTS: usize = 5;

pub fn url_of(remote: &Remote) -> Result<Url> {
    let url = Url::parse(&expand_alone(&remote.url)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("its \"url\" is not a web address that starts with http:// or https://")
}

/// For requests to the origin of this URL.
pub fn client(url: &Url) -> ClientBuilder {
    // This fails only if the provider is installed already.
    #[cfg(not(any(windows, target_os = "macos")))]
    #[expect(deprecated, reason = "the other provider takes minutes to build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    // Common firewall rules turn away a request with no `User-Agent`.
    let client = Client::builder().user_agent(format!("tabmux/{VERSION}"));
    let client = client.redirect(Policy::custom(redirect));
    if is_loopback(url) { client.no_proxy() } else { client }
}

/// The headers hold secrets, so they go to no other origin.
fn redirect(attempt: Attempt) -> Action {
    let keeps_body =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let same_origin = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_body && same_origin && attempt.previous().len() <= REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

pub fn is_loopback(url: &Url) -> bool {
    tabmux_protocol::origin::is_loopback(&url.origin().ascii_serialization())
}

pub async fn body(mut response: Response, most_bytes: usize) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > most_bytes {
            return Err(Fault::too_large());
        }
    }
    Ok(body)
}
