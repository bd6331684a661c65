//! The four tools that are always listed. Through them, a client that never refreshes its list, or
//! that takes only a few tools, still reaches every page.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind, Reply},
    host::{HostRequest, OpenedPage},
};

use super::{Asker, Gateway, search, view::mcp_object};
use crate::{lock, origin, output};

pub const NAMES: [&str; 4] = ["list_tabs", "find_tools", "call_tool", "open_page"];

const DEFAULT_MATCHES: usize = 10;
const MOST_MATCHES: usize = 100;

pub fn definitions() -> [Value; 4] {
    [
        json!({
            "name": "list_tabs",
            "title": "List tabs",
            "description": "Lists the browser tabs that offer tools, most recently used first, \
                with the names of their tools, and the sites that wait for the user's approval.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": "find_tools",
            "title": "Find tools",
            "description": "Searches the tools of all open tabs, including those missing from your \
                tool list. Gives the best matches with their input schemas, to run with call_tool.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "query": {
                        "type": "string",
                        "description": "A few words for what you want to do, or a site or tool name.",
                    },
                    "limit": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": MOST_MATCHES,
                        "description": format!("How many matches to give; {DEFAULT_MATCHES} by default."),
                    },
                },
                "required": ["query"],
            },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": "call_tool",
            "title": "Call a tool",
            "description": "Runs a tool that find_tools or list_tabs has shown, even one missing \
                from your tool list, and can run it in a chosen tab.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "name": { "type": "string", "description": "The tool's full name." },
                    "arguments": {
                        "type": "object",
                        "additionalProperties": true,
                        "description": "As the tool's input schema describes them.",
                    },
                    "tab": {
                        "type": "string",
                        "description": "From list_tabs. By default, the most recently used tab \
                            that has the tool.",
                    },
                },
                "required": ["name"],
            },
        }),
        json!({
            "name": "open_page",
            "title": "Open a page",
            "description": "Opens a page in a new tab and gives the names of its tools. Works only \
                for sites that the user has allowed.",
            "inputSchema": {
                "type": "object",
                "properties": { "url": { "type": "string", "description": "An http or https URL." } },
                "required": ["url"],
            },
            "annotations": { "readOnlyHint": false, "destructiveHint": false },
        }),
    ]
}

pub(super) async fn call(
    gateway: &Gateway,
    name: &str,
    mut arguments: Map<String, Value>,
    asker: Asker,
) -> Result<Reply, Failure> {
    let mut reply = answer(gateway, name, &mut arguments, asker).await?;
    // Each key that a tool knows has been taken out.
    if let Some(key) = arguments.keys().next() {
        let key = json!(output::shortened(key, 80));
        let ignored = format!("The schema of {name} has no {key}, which was ignored.");
        reply.notice =
            Some(reply.notice.map_or(ignored.clone(), |more| format!("{ignored} {more}")));
    }
    Ok(reply)
}

async fn answer(
    gateway: &Gateway,
    name: &str,
    arguments: &mut Map<String, Value>,
    asker: Asker,
) -> Result<Reply, Failure> {
    let answer = match name {
        "list_tabs" => list_tabs(gateway).await,
        "find_tools" => {
            let query: String = required(arguments, "query")?;
            let limit = optional(arguments, "limit")?.unwrap_or(DEFAULT_MATCHES);
            find_tools(gateway, &query, limit.clamp(1, MOST_MATCHES)).await
        }
        "open_page" => open_page(gateway, required(arguments, "url")?, &asker).await?,
        _ => {
            let name: String = required(arguments, "name")?;
            let asker = Asker { tab: optional(arguments, "tab")?.or(asker.tab), ..asker };
            let inner = optional(arguments, "arguments")?.map(Inner::into_object).transpose()?;
            return Ok(Box::pin(gateway.call_tool(&name, inner.unwrap_or_default(), asker)).await);
        }
    };
    let text = answer.to_string();
    let result =
        json!({ "content": [{ "type": "text", "text": text }], "structuredContent": answer });
    Ok(Reply { id: 0, outcome: Ok(Json::of(&result)), tab: None, notice: None })
}

/// Models often write an object of no fixed shape as a JSON string.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an object")]
enum Inner {
    Object(Map<String, Value>),
    Text(String),
}

impl Inner {
    fn into_object(self) -> Result<Map<String, Value>, Failure> {
        match self {
            Self::Object(object) => Ok(object),
            Self::Text(text) => {
                serde_json::from_str(&text).map_err(|_| invalid("arguments", "expected an object"))
            }
        }
    }
}

fn optional<T: DeserializeOwned>(
    arguments: &mut Map<String, Value>,
    field: &str,
) -> Result<Option<T>, Failure> {
    let value = arguments.remove(field).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| invalid(field, &error.to_string()))
}

fn required<T: DeserializeOwned>(
    arguments: &mut Map<String, Value>,
    field: &str,
) -> Result<T, Failure> {
    optional(arguments, field)?.ok_or_else(|| invalid(field, "it is required"))
}

fn invalid(field: &str, why: &str) -> Failure {
    Failure::new(FailureKind::InvalidArguments, format!("Invalid argument \"{field}\": {why}."))
}

async fn list_tabs(gateway: &Gateway) -> Value {
    let view = gateway.settled_view().await;
    let roster = gateway.browsers.roster();
    let overviews = || roster.ready().map(|browser| &browser.mirror.overview);
    let mut in_a_tab = HashSet::new();
    let mut tabs = Vec::new();
    for overview in overviews() {
        for tab in overview.tabs.iter().filter(|tab| gateway.scope.has_site(&tab.origin)) {
            in_a_tab.extend(&tab.tools);
            let mut entry = json!(tab);
            entry["browser"] = json!(overview.browser);
            entry["tools"] = json!(view.offered_names(&tab.tools));
            tabs.push(entry);
        }
    }
    let mut tabless = BTreeMap::<_, Vec<_>>::new();
    for (name, tool) in view.tools.iter().filter(|(_, tool)| !in_a_tab.contains(&tool.name)) {
        tabless.entry(&tool.origin).or_default().push(name);
    }
    let tabless =
        tabless.into_iter().map(|(origin, tools)| json!({ "origin": origin, "tools": tools }));
    let mut answer = json!({ "tabs": tabs, "withoutTab": tabless.collect::<Vec<_>>() });
    drop(roster);
    explain_what_is_missing(gateway, &mut answer);
    answer
}

async fn find_tools(gateway: &Gateway, query: &str, limit: usize) -> Value {
    let view = gateway.settled_view().await;
    let tools = view.tools.iter().filter_map(|(name, tool)| mcp_object("name", name, tool));
    let mut matches = search::rank(query, tools.collect());
    let total = matches.len();
    matches.truncate(limit);
    let mut answer = json!({ "tools": matches, "matches": total, "searched": view.tools.len() });
    explain_what_is_missing(gateway, &mut answer);
    answer
}

/// Adds the sites that wait for approval, and what the user must do if they or the browser are wanted.
fn explain_what_is_missing(gateway: &Gateway, answer: &mut Value) {
    let roster = gateway.browsers.roster();
    let waiting = roster.ready().flat_map(|browser| &browser.mirror.overview.waiting);
    let mut waiting: Vec<_> = waiting.filter(|origin| gateway.scope.has_site(origin)).collect();
    waiting.sort();
    waiting.dedup();
    answer["waiting"] = json!(waiting);
    let approval = "The sites under \"waiting\" have tools that stay hidden until the user allows \
                    them in the Tabmux side panel.";
    if let Some(notice) = roster.absence().or((!waiting.is_empty()).then(|| approval.to_owned())) {
        answer["notice"] = json!(notice);
    }
}

/// Tries the browsers that have the site open first, and then any other, until one allows it.
async fn open_page(gateway: &Gateway, url: String, asker: &Asker) -> Result<Value, Failure> {
    let is_web = url::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    let site = origin::parse(&url).ok().filter(|_| is_web);
    let site = site.ok_or_else(|| invalid("url", "expected an http or https URL"))?;
    if !gateway.scope.has_site(&site) {
        let message = format!("{site} is not allowed: this server was started with --site.");
        return Err(Failure::new(FailureKind::NotAllowed, message));
    }
    gateway.browsers.settle().await;
    let (links, mut refusal) = {
        let roster = gateway.browsers.roster();
        let mut browsers: Vec<_> = roster.ready().collect();
        browsers.sort_by_key(|browser| {
            browser.mirror.overview.tabs.iter().all(|tab| tab.origin != site)
        });
        let links: Vec<_> = browsers.into_iter().map(|browser| browser.link.clone()).collect();
        (links, Failure::new(FailureKind::Unavailable, roster.absence().unwrap_or_default()))
    };
    for link in links {
        match link.request(HostRequest::OpenPage { url: url.clone() }).await {
            Ok(OpenedPage { tab, summary, tools }) => {
                let view = gateway.view();
                if let Some(last_tabs) = &asker.last_tabs {
                    // It may have been led to another site, or embed some.
                    let origins = tools
                        .iter()
                        .filter_map(|name| view.tool(name))
                        .map(|tool| tool.origin.clone());
                    lock(last_tabs)
                        .extend(origins.chain([site]).map(|origin| (origin, tab.clone())));
                }
                return Ok(
                    json!({ "tab": tab, "summary": summary, "tools": view.offered_names(&tools) }),
                );
            }
            Err(error) => refusal = Failure::new(FailureKind::NotAllowed, format!("{error:#}")),
        }
    }
    Err(refusal)
}
