//! Presents a user's workers, one for each browser and site, as a single set of tools.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use serde_json::{Value, json};
use tabmux_events::Tool as EventTool;
use tabmux_protocol::{
    Json,
    sdk::{TAB_ARGUMENT, TABS_TOOL, text_result},
};
use tokio::{sync::oneshot, time::timeout};

use crate::switchboard::{Line, Question};

const STATUS_TOOL: &str = "client_status";
/// For questions that a worker answers itself. One that is silent must not hold up the rest.
const PROMPT_ANSWER: Duration = Duration::from_secs(5);

/// Most recently focused first.
pub struct Workers(pub Vec<Line>);

impl Workers {
    pub async fn tools(&self) -> Vec<Value> {
        let status = json!({
            "name": STATUS_TOOL,
            "description": "Whether the user has the site open. Its other tools exist only then.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true },
        });
        let offered = join_all(self.0.iter().map(tools_of)).await.into_iter().flatten();
        let mut names = HashSet::new();
        [status]
            .into_iter()
            .chain(offered)
            .filter(|tool| names.insert(tool["name"].to_string()))
            .collect()
    }

    /// An MCP `CallToolResult`, or why there is none.
    pub async fn call(
        &self,
        name: &str,
        arguments: &Value,
        limit: Duration,
    ) -> Result<Json, String> {
        let as_text = |answer: Value| Ok(text_result(&answer.to_string(), false));
        if name == STATUS_TOOL {
            return as_text(json!({ "connected": !self.0.is_empty(), "workers": self.0.len() }));
        }
        match (self.0.as_slice(), EventTool::named(name)) {
            ([], _) => {
                Err("None of this user's tabs is connected. Open the site and sign in.".into())
            }
            ([only], _) => call(only, name, arguments, limit).await,
            (_, Some(tool)) => {
                let filter = tool.filter(arguments)?;
                as_text(tool.merge(&filter, &self.gather(name, arguments).await))
            }
            _ if name == TABS_TOOL => {
                let lists = self.gather(name, arguments).await;
                as_text(lists.iter().filter_map(Value::as_array).flatten().cloned().collect())
            }
            _ => call(self.owner(name, arguments).await, name, arguments, limit).await,
        }
    }

    /// The first worker with the tool, unless another has the named tab. If there is no such
    /// worker, the first of all gets to say so.
    async fn owner(&self, name: &str, arguments: &Value) -> &Line {
        if let Some(tab) = arguments[TAB_ARGUMENT].as_str() {
            let has_tab = |tabs: &Value| {
                tabs.as_array().is_some_and(|tabs| tabs.iter().any(|own| own[TAB_ARGUMENT] == tab))
            };
            if let Some(index) = self.gather(TABS_TOOL, &json!({})).await.iter().position(has_tab) {
                return &self.0[index];
            }
        }
        for worker in &self.0 {
            if tools_of(worker).await.iter().any(|tool| tool["name"] == name) {
                return worker;
            }
        }
        &self.0[0]
    }

    /// What each worker's built-in tool answers; `null` where it fails.
    async fn gather(&self, name: &str, arguments: &Value) -> Vec<Value> {
        let read = |result: Result<Json, String>| {
            let result: Value = result.ok()?.parse().ok()?;
            serde_json::from_str(result["content"][0]["text"].as_str()?).ok()
        };
        let calls = self.0.iter().map(|worker| call(worker, name, arguments, PROMPT_ANSWER));
        join_all(calls).await.into_iter().map(|result| read(result).unwrap_or_default()).collect()
    }
}

async fn tools_of(worker: &Line) -> Vec<Value> {
    let listed = ask(worker, "tools/list", Json::empty_object(), PROMPT_ANSWER).await.ok();
    let listed = listed.and_then(|listed| listed.parse::<Value>().ok());
    listed.and_then(|listed| listed["tools"].as_array().cloned()).unwrap_or_default()
}

async fn call(
    worker: &Line,
    name: &str,
    arguments: &Value,
    limit: Duration,
) -> Result<Json, String> {
    ask(worker, "tools/call", Json::of(&json!({ "name": name, "arguments": arguments })), limit)
        .await
}

async fn ask(
    worker: &Line,
    method: &'static str,
    params: Json,
    limit: Duration,
) -> Result<Json, String> {
    let (reply, answer) = oneshot::channel();
    worker
        .try_send(Question { method, params: Some(params), reply })
        .map_err(|_| "The browser is too busy or has just left, so the call did not run.")?;
    timeout(limit, answer)
        .await
        .map_err(|_| format!("The browser did not answer in {} s.", limit.as_secs()))?
        .map_err(|_| "The browser disconnected during the call, which may or may not have run.")?
        .map_err(|error| error.message)
}
