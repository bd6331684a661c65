//! The HTTP+SSE transport of MCP 2024-11-05: one GET for all that the server says, and a POST for
//! each message to it.

use futures::{FutureExt, StreamExt};
use reqwest::header::ACCEPT;
use rmcp::model::ClientJsonRpcMessage;

use super::{Cause, Endpoint, Fault, duplex::Duplex, events, http::EVENT_STREAM};

pub async fn over_legacy_sse(endpoint: Endpoint) -> Result<Duplex, Fault> {
    let listen = endpoint.client.get(endpoint.url.clone()).header(ACCEPT, EVENT_STREAM);
    let mut events = events::of(endpoint.send(listen).await?).boxed();
    let unusable = |why| Fault::new(Cause::Unreadable, why);
    let path = loop {
        let event = events.next().await.ok_or(unusable("it named no endpoint for messages"))?;
        if event.name.as_deref() == Some("endpoint") {
            break String::from_utf8_lossy(&event.data.bytes).into_owned();
        }
    };
    let post_to = endpoint.url.join(path.trim()).ok();
    let post_to = post_to.filter(|url| url.origin() == endpoint.url.origin());
    let post_to = post_to.ok_or(unusable("it named an endpoint on another origin"))?;

    let log = endpoint.log.clone();
    let send = move |message: &ClientJsonRpcMessage| {
        let post = endpoint.client.post(post_to.clone()).json(message);
        let endpoint = endpoint.clone();
        async move { endpoint.send(post).await.map(drop) }.boxed()
    };
    Ok(Duplex::new(Box::new(send), events.map(|event| event.data).boxed(), log))
}
