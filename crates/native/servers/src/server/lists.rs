//! A server's tools, resources and prompts. They are read as plain JSON, so that one sloppy item
//! reaches the hub's repairs and spoils no other.

use std::{collections::HashSet, convert::Infallible, time::Duration};

use anyhow::{Context, Result};
use rmcp::{Peer, RoleClient, model::SubscriptionFilter};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json,
    provider::Library,
    tool::{Definition, Source},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{Event, calls::request, listener::Listener};
use crate::link::{Cause, Fault, result_of};

const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 10_000;
/// The rest after a listing doubles while the server keeps announcing changes, further if it has none.
const SHORTEST_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST_UNCHANGED: Duration = Duration::from_secs(10);

pub async fn tools(peer: &Peer<RoleClient>) -> Result<Vec<Definition>> {
    let tools = match list(peer, "tools/list", "tools", "name").await {
        // Asked all the same, since some servers forget to declare their tools.
        Err(fault) if !declares(peer, "tools") && lacks_method(&fault) => Vec::new(),
        tools => tools.context("it did not list its tools")?,
    };
    Ok(tools.iter().map(definition).collect())
}

fn lacks_method(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Error(_) | Cause::Refused)
}

/// Reports the resources and prompts, and then each change to them or to the tools.
pub async fn follow(peer: &Peer<RoleClient>, listener: &Listener, limit: Duration) -> Infallible {
    listener.library_changed.notify_one();
    let (never, _, ()) = tokio::join!(
        relist(&listener.tools_changed, || tools(peer), Event::Tools, listener, limit),
        relist(
            &listener.library_changed,
            || library(peer, listener),
            Event::Library,
            listener,
            limit
        ),
        subscribe(peer, listener),
    );
    never
}

async fn relist<T: Clone + PartialEq, Reading: Future<Output = Result<T>>>(
    changed: &Notify,
    read: impl Fn() -> Reading,
    report: fn(T) -> Event,
    listener: &Listener,
    limit: Duration,
) -> Infallible {
    let (mut last, mut rest) = (None, SHORTEST_REST);
    loop {
        if timeout(rest, changed.notified()).await.is_err() {
            rest = SHORTEST_REST;
            changed.notified().await;
        }
        let mut longest = LONGEST_REST_UNCHANGED;
        match timeout(limit, read()).await.ok().context("it did not answer for a list").flatten() {
            Ok(list) if last.as_ref() == Some(&list) => {}
            Ok(list) => {
                (listener.emit)(report(last.insert(list).clone()));
                longest = LONGEST_REST;
            }
            // The last list stays until there is a better one.
            Err(error) => {
                listener.log.push(&format!("Tabmux: {error:#}"));
                changed.notify_one();
            }
        }
        sleep(rest.min(longest)).await;
        rest = longest.min(2 * rest);
    }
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
        sleep(Duration::from_secs(30)).await;
    }
}

/// Fails only for a reason that may pass. Any other costs its own part alone.
async fn library(peer: &Peer<RoleClient>, listener: &Listener) -> Result<Library> {
    let part = async |capability, method, field, key| {
        if !declares(peer, capability) {
            return Ok(Vec::new());
        }
        match list(peer, method, field, key).await {
            Ok(items) => Ok(items.iter().map(Json::of).collect()),
            Err(fault)
                if matches!(fault.cause, Cause::Throttled | Cause::Failing | Cause::Broken) =>
            {
                Err(fault).context(format!("it did not answer {method}"))
            }
            Err(fault) => {
                listener.log.push(&format!("Tabmux: it did not answer {method}: {fault}"));
                Ok(Vec::new())
            }
        }
    };
    let (resources, templates, prompts) = tokio::join!(
        part("resources", "resources/list", "resources", "uri"),
        part("resources", "resources/templates/list", "resourceTemplates", "uriTemplate"),
        part("prompts", "prompts/list", "prompts", "name"),
    );
    Ok(Library { resources: resources?, templates: templates?, prompts: prompts? })
}

fn declares(peer: &Peer<RoleClient>, capability: &str) -> bool {
    peer.peer_info().is_some_and(|info| json!(info.capabilities).get(capability).is_some())
}

/// `key` is the field that tells one item from another.
async fn list(
    peer: &Peer<RoleClient>,
    method: &str,
    field: &str,
    key: &str,
) -> Result<Vec<Value>, Fault> {
    let (mut items, mut keys, mut cursors) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut params = json!({});
    while items.len() < MAX_ITEMS && cursors.len() < MAX_PAGES {
        let follows_blank = params["cursor"] == "";
        let mut page = match peer.send_request(request(method, params)).await.map_err(Fault::from) {
            // Many servers write an empty cursor for the end, and then refuse it.
            Err(fault) if follows_blank && lacks_method(&fault) => break,
            page => result_of(page?).parse::<Value>().unwrap_or_default(),
        };
        let more = match page.as_object_mut().map(|page| page.remove(field)) {
            Some(Some(Value::Array(more))) => more,
            Some(None | Some(Value::Null)) => Vec::new(),
            _ => return Err(Fault::unreadable(&format!("has no list of {field}"))),
        };
        let (before, is_empty) = (items.len(), more.is_empty());
        items.extend(more.into_iter().filter(|item| keys.insert(item[key].to_string())));
        let cursor = page["nextCursor"].take();
        let only_repeats = !is_empty && items.len() == before;
        if only_repeats
            || !(cursor.is_string() || cursor.is_number())
            || !cursors.insert(cursor.to_string())
        {
            break;
        }
        params = json!({ "cursor": cursor });
    }
    Ok(items)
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
