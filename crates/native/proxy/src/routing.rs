//! Presents a user's workers, one for each browser and site, as a single set of tools.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures::future::join_all;
use serde_json::{Value, json};
use tabmux_events::Tool as EventTool;
use tabmux_protocol::{
    Json,
    call::UNKNOWN,
    halves,
    sdk::{STATUS_TOOL, TAB_ARGUMENT, TABS_TOOL, text_result},
};
use tabmux_schema::Arguments;
use tokio::{sync::oneshot, time::timeout};

use crate::{
    catalog::Catalog,
    switchboard::{Line, Question},
};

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
        let catalogs = join_all(self.0.iter().map(list)).await;
        let offered = catalogs.iter().flat_map(|catalog| catalog.listings());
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
        if name == STATUS_TOOL {
            let status = json!({ "connected": !self.0.is_empty(), "workers": self.0.len() });
            return Ok(text_result(&status.to_string(), false));
        }
        match (self.0.as_slice(), EventTool::named(name)) {
            ([], _) => {
                Err("None of this user's tabs is connected. Open the site and sign in.".into())
            }
            ([only], Some(_)) => call(only, name, &Json::of(arguments), limit).await,
            (_, Some(tool)) => {
                let filter = tool.filter(arguments)?;
                merged(self.gather(name, arguments).await, |lists| tool.merge(&filter, &lists))
            }
            _ if name == TABS_TOOL => merged(self.gather(name, arguments).await, |lists| {
                lists.iter().filter_map(Value::as_array).flatten().cloned().collect()
            }),
            _ => call_page_tool(self.owner(name, arguments).await, name, arguments, limit).await,
        }
    }

    /// The first worker with the tool, unless another has the named tab. If there is no such
    /// worker, the first of all gets to say so.
    async fn owner(&self, name: &str, arguments: &Value) -> &Line {
        if let [only] = self.0.as_slice() {
            return only;
        }
        if let Some(tab) = arguments[TAB_ARGUMENT].as_str() {
            let has_tab = |tabs: &Result<Value, String>| {
                let mut tabs = tabs.iter().filter_map(Value::as_array).flatten();
                tabs.any(|own| own[TAB_ARGUMENT] == tab)
            };
            if let Some(index) = self.gather(TABS_TOOL, &json!({})).await.iter().position(has_tab) {
                return &self.0[index];
            }
        }
        for worker in &self.0 {
            if catalog(worker).await.tool(name).is_some() {
                return worker;
            }
        }
        &self.0[0]
    }

    /// What each worker's built-in tool answers.
    async fn gather(&self, name: &str, arguments: &Value) -> Vec<Result<Value, String>> {
        let read = |result: Json| {
            let result: Value = result.parse().unwrap_or_default();
            let text = result["content"][0]["text"].as_str().unwrap_or("It gave no text.");
            let answer = serde_json::from_str(text).ok().filter(|_| result["isError"] != true);
            answer.ok_or_else(|| text.to_owned())
        };
        let arguments = Json::of(arguments);
        let calls = self.0.iter().map(|worker| call(worker, name, &arguments, PROMPT_ANSWER));
        join_all(calls).await.into_iter().map(|result| result.and_then(read)).collect()
    }
}

/// One result of the workers' answers, which says so if some are missing.
fn merged(
    answers: Vec<Result<Value, String>>,
    merge: impl FnOnce(Vec<Value>) -> Value,
) -> Result<Json, String> {
    let (all, failure) =
        (answers.len(), answers.iter().find_map(|one| one.as_ref().err().cloned()));
    let given: Vec<Value> = answers.into_iter().flatten().collect();
    let notice = match failure {
        Some(failure) if given.is_empty() => return Err(failure),
        Some(failure) => Some(format!("This covers {} of {all} browsers. {failure}", given.len())),
        None => None,
    };
    let texts = [merge(given).to_string()].into_iter().chain(notice);
    let content: Vec<_> = texts.map(|text| json!({ "type": "text", "text": text })).collect();
    Ok(Json::of(&json!({ "content": content, "isError": false })))
}

async fn list(worker: &Line) -> Arc<Catalog> {
    let listed = ask(worker, "tools/list", Json::empty_object(), PROMPT_ANSWER).await;
    let catalog = listed.ok().map(|listed| Arc::new(Catalog::read(&listed)));
    worker.listed().clone_from(&catalog);
    catalog.unwrap_or_default()
}

async fn catalog(worker: &Line) -> Arc<Catalog> {
    let known = worker.listed().clone();
    match known {
        Some(catalog) => catalog,
        None => list(worker).await,
    }
}

async fn call_page_tool(
    worker: &Line,
    name: &str,
    arguments: &Value,
    limit: Duration,
) -> Result<Json, String> {
    let (catalog, arguments) = (catalog(worker).await, Json::of(arguments));
    let Some(tool) = catalog.tool(name) else { return call(worker, name, &arguments, limit).await };
    let Arguments { json, notice } =
        tool.check_arguments(&arguments).map_err(|failure| failure.message)?;
    let returned = call(worker, &tool.definition.name, &json, limit).await?;
    let result = tool.result(&returned).map_err(|failure| failure.message)?.json;
    let mut result = result
        .parse()
        .map_err(|error| format!("The tool ran, but its result cannot be read: {error}."))?;
    halves::even_out(&mut result, notice.as_deref());
    Ok(Json::of(&result))
}

async fn call(
    worker: &Line,
    name: &str,
    arguments: &Json,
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
        .questions
        .try_send(Question { method, params: Some(params), reply })
        .map_err(|_| "The browser is too busy or has just left, so the call did not run.")?;
    timeout(limit, answer)
        .await
        .map_err(|_| format!("The browser did not answer in {} s. {UNKNOWN}", limit.as_secs()))?
        .map_err(|_| format!("The browser disconnected, or its user changed. {UNKNOWN}"))?
        .map_err(|error| error.message)
}
