//! The HTTP+SSE transport of MCP 2024-11-05: one GET for all that the server says, and a POST for
//! each message to it.

use std::io;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream::BoxStream};
use reqwest::{Client, Url, header::ACCEPT};
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use sse_stream::{Sse, SseStream};

use super::MESSAGE_BYTES;

pub struct LegacySse {
    client: Client,
    post_to: Url,
    events: BoxStream<'static, Result<Sse, sse_stream::Error>>,
}

impl LegacySse {
    pub async fn open(client: Client, url: &Url) -> Result<Self> {
        let response = client.get(url.clone()).header(ACCEPT, "text/event-stream").send().await?;
        ensure!(response.status().is_success(), "it answered HTTP {}", response.status());

        // The parser would buffer an endless line.
        let mut line_bytes = 0;
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(io::Error::other)?;
            line_bytes = if chunk.contains(&b'\n') { 0 } else { line_bytes + chunk.len() };
            if line_bytes > MESSAGE_BYTES {
                Err(io::Error::from(io::ErrorKind::FileTooLarge))
            } else {
                Ok(chunk)
            }
        });
        let mut events = SseStream::from_bytes_stream(chunks).boxed();
        let path = loop {
            let event = events.next().await.context("it named no endpoint for messages")??;
            if event.event.as_deref() == Some("endpoint") {
                break event.data.unwrap_or_default();
            }
        };
        let post_to = url.join(path.trim())?;
        ensure!(post_to.origin() == url.origin(), "it named an endpoint on another origin");
        Ok(Self { client, post_to, events })
    }
}

impl Transport<RoleClient> for LegacySse {
    type Error = reqwest::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = reqwest::Result<()>> + Send + 'static {
        let request = self.client.post(self.post_to.clone()).json(&message);
        async { request.send().await?.error_for_status().map(drop) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let data = self.events.next().await?.ok()?.data.unwrap_or_default();
            if let Ok(message) = serde_json::from_str(&data) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> reqwest::Result<()> {
        Ok(())
    }
}
