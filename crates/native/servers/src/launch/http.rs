//! Reaches a server by URL.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use reqwest::{
    Client, StatusCode, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
    redirect::{Action, Attempt, Policy},
};
use rmcp::transport::{
    StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
};

use super::{MESSAGE_BYTES, legacy_sse::LegacySse, variables::expand};
use crate::config::Remote;

const CONCURRENT_REQUESTS: usize = 256;
const REDIRECTS: usize = 5;

pub struct Endpoint {
    client: Client,
    url: Url,
}

impl Endpoint {
    pub fn new(remote: &Remote) -> Result<Self> {
        let expand = |text| expand(text, &BTreeMap::new());
        let url = Url::parse(&expand(&remote.url)?).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.context("its \"url\" is not a web address that starts with http:// or https://")?;

        let mut headers = HeaderMap::new();
        for (name, value) in &remote.headers {
            let invalid =
                || format!("its header \"{name}\" has a character that HTTP does not allow");
            let value = HeaderValue::try_from(expand(value)?.trim()).with_context(invalid)?;
            headers.insert(HeaderName::try_from(name).with_context(invalid)?, value);
        }

        // This fails only if the provider is installed already.
        #[cfg(not(any(windows, target_os = "macos")))]
        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let mut client =
            Client::builder().default_headers(headers).redirect(Policy::custom(redirect));
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        Ok(Self { client: client.build()?, url })
    }

    pub fn streamable(&self) -> StreamableHttpClientTransport<Client> {
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        let mut config = config
            .max_concurrent_requests(CONCURRENT_REQUESTS)
            .max_sse_event_size(MESSAGE_BYTES)
            .max_json_response_size(MESSAGE_BYTES);
        // A server that has lost the session may have other tools now, so it is started afresh.
        config.reinit_on_expired_session = false;
        StreamableHttpClientTransport::with_client(self.client.clone(), config)
    }

    pub async fn legacy(&self) -> Result<LegacySse> {
        LegacySse::open(self.client.clone(), &self.url).await
    }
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

fn is_loopback(url: &Url) -> bool {
    tabmux_protocol::origin::is_loopback(&url.origin().ascii_serialization())
}
