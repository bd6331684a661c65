//! A server's tools, resources and prompts. They are read as plain JSON, so that one sloppy item
//! reaches the hub's repairs and spoils no other.

use std::convert::Infallible;

use anyhow::{Context, Result, bail};
use rmcp::{Peer, RoleClient, model::SubscriptionFilter};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json,
    provider::Library,
    tool::{Definition, Source},
};

use super::{Event, calls::request, listener::Listener};

const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 10_000;

pub async fn tools(peer: &Peer<RoleClient>) -> Result<Vec<Definition>> {
    let tools = match list(peer, "tools/list", "tools").await {
        // Asked all the same, since some servers forget to declare their tools.
        Err(_) if !declares(peer, "tools") => Vec::new(),
        tools => tools.context("it did not list its tools")?,
    };
    Ok(tools.iter().map(definition).collect())
}

/// Reports the resources and prompts, and then each change to them or to the tools.
pub async fn follow(peer: &Peer<RoleClient>, listener: &Listener) -> Infallible {
    let follow_tools = async {
        loop {
            listener.tools_changed.notified().await;
            match tools(peer).await {
                Ok(tools) => (listener.emit)(Event::Tools(tools)),
                Err(error) => listener.log.push(&format!("Tabmux: {}", super::explain(&error))),
            }
        }
    };
    let follow_library = async {
        loop {
            (listener.emit)(Event::Library(library(peer).await));
            listener.library_changed.notified().await;
        }
    };
    let (never, _, ()): (Infallible, Infallible, ()) =
        tokio::join!(follow_tools, follow_library, subscribe(peer, listener));
    never
}

/// From 2026-07-28 on, a server tells of changes only when asked to.
async fn subscribe(peer: &Peer<RoleClient>, listener: &Listener) {
    if peer.peer_info().is_some_and(|info| info.protocol_version.has_initialize()) {
        return;
    }
    let filter = SubscriptionFilter::builder()
        .tools_list_changed()
        .prompts_list_changed()
        .resources_list_changed()
        .build();
    while let Ok(mut subscription) = peer.listen(filter.clone()).await {
        // The lists may have changed while nobody listened.
        listener.tools_changed.notify_one();
        listener.library_changed.notify_one();
        while let Ok(Some(notification)) = subscription.next().await {
            listener.hear(notification);
        }
        tokio::time::sleep(std::time::Duration::from_secs(30)).await;
    }
}

async fn library(peer: &Peer<RoleClient>) -> Library {
    let part = async |capability, method, field| {
        if !declares(peer, capability) {
            return Vec::new();
        }
        list(peer, method, field).await.unwrap_or_default().iter().map(Json::of).collect()
    };
    let (resources, templates, prompts) = tokio::join!(
        part("resources", "resources/list", "resources"),
        part("resources", "resources/templates/list", "resourceTemplates"),
        part("prompts", "prompts/list", "prompts"),
    );
    Library { resources, templates, prompts }
}

fn declares(peer: &Peer<RoleClient>, capability: &str) -> bool {
    peer.peer_info().is_some_and(|info| json!(info.capabilities).get(capability).is_some())
}

async fn list(peer: &Peer<RoleClient>, method: &str, field: &str) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    let mut params = json!({});
    for _ in 0..MAX_PAGES {
        let mut page = json!(peer.send_request(request(method, params)).await?);
        if let Some(Value::Array(more)) = page.get_mut(field) {
            items.append(more);
        }
        match page["nextCursor"].as_str() {
            Some(cursor) if items.len() < MAX_ITEMS => params = json!({ "cursor": cursor }),
            _ => return Ok(items),
        }
    }
    bail!("the list has more than {MAX_PAGES} pages")
}

fn definition(tool: &Value) -> Definition {
    let text = |field| tool[field].as_str().map(str::to_owned);
    let document = |field| tool.get(field).filter(|value| !value.is_null()).map(Json::of);
    Definition {
        name: text("name").unwrap_or_default(),
        title: text("title"),
        description: text("description").unwrap_or_default(),
        input_schema: document("inputSchema"),
        output_schema: document("outputSchema"),
        annotations: document("annotations"),
        source: Source::Server,
    }
}
