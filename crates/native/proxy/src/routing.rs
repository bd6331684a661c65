//! Presents a user's workers, one for each browser and site, as a single set of tools.
//!
//! `Undelivered` comes out of here only while no tool has been run, so the caller may start over.

use std::{sync::Arc, time::Duration};

use futures::future::try_join_all;
use serde_json::{Value, json};
use tabmux_events::Tool as EventTool;
use tabmux_protocol::{
    Json, halves,
    sdk::{STATUS_TOOL, TAB_ARGUMENT, TABS_TOOL, text_result},
};
use tabmux_schema::Arguments;
use tokio::time::timeout;

use crate::{
    catalog::Catalog,
    line::{Line, Outcome, Question, Unanswered},
    names,
};

/// For questions that a worker answers itself. One that is silent must not hold up the rest.
const PROMPT_ANSWER: Duration = Duration::from_secs(5);
const NO_TAB: &str = "None of this user's tabs is connected. Open the site and sign in.";
const OUT_OF_REACH: &str = "Some of the site's proxies cannot be reached just now.";

/// What a built-in tool of each worker gave, or why it gave nothing.
type Gathered = Vec<Result<Value, String>>;

pub struct Workers {
    /// Most recently focused first.
    pub lines: Vec<Line>,
    /// The user may have more, on proxies that are out of reach.
    pub is_partial: bool,
}

impl Workers {
    pub async fn tools(&self) -> Result<Vec<Value>, Unanswered> {
        let status = json!({
            "description": "Whether the user has the site open. Its other tools exist only then.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true },
        });
        let catalogs = try_join_all(self.lines.iter().map(list)).await?;
        let own_names = catalogs.iter().flat_map(|catalog| catalog.own_names());
        let mut unlisted = names::listed(own_names.chain([STATUS_TOOL]));
        let offered = catalogs.iter().flat_map(|catalog| catalog.listings());
        let named = |(own, mut listing): (&str, Value)| {
            listing["name"] = unlisted.remove(own)?.into();
            Some(listing)
        };
        Ok([(STATUS_TOOL, status)].into_iter().chain(offered).filter_map(named).collect())
    }

    /// Gives an MCP `CallToolResult`.
    pub async fn call(&self, name: &str, arguments: &Value, limit: Duration) -> Outcome {
        match (self.lines.as_slice(), EventTool::named(name)) {
            ([], _) if self.is_partial => {
                Err(format!("{OUT_OF_REACH} The call did not run: try again.").into())
            }
            (lines, _) if name == STATUS_TOOL => {
                let status = json!({ "connected": !lines.is_empty(), "workers": lines.len() });
                Ok(text_result(&status.to_string(), false))
            }
            ([], _) => Err(NO_TAB.to_owned().into()),
            ([only], Some(_)) if !self.is_partial => {
                call(only, name, &Json::of(arguments), limit).await
            }
            (_, Some(tool)) => {
                let filter = tool.filter(arguments)?;
                self.merged(self.gather(name, arguments).await?, |lists| {
                    tool.merge(&filter, &lists)
                })
            }
            _ if name == TABS_TOOL => self.merged(self.gather(name, arguments).await?, |lists| {
                lists.iter().filter_map(Value::as_array).flatten().cloned().collect()
            }),
            _ => {
                // If no worker has the tool, the first gets to say so.
                let (worker, own_name) =
                    self.find(name).await?.unwrap_or((&self.lines[0], name.into()));
                let worker = self.with_named_tab(arguments).await?.unwrap_or(worker);
                call_page_tool(worker, &own_name, arguments, limit).await
            }
        }
    }

    /// The first worker with the tool, and the page's name for that.
    async fn find(&self, name: &str) -> Result<Option<(&Line, String)>, Unanswered> {
        let mut alike = Vec::new();
        for worker in &self.lines {
            for own in catalog(worker).await?.own_names() {
                if names::means_only(name, own) {
                    return Ok(Some((worker, own.into())));
                }
                if own.len() == name.len() && names::plain(own) == name {
                    alike.push((worker, own.to_owned()));
                }
            }
        }
        let is_one_tool = alike.iter().all(|(_, own)| *own == alike[0].1);
        Ok(alike.into_iter().next().filter(|_| is_one_tool))
    }

    async fn with_named_tab(&self, arguments: &Value) -> Result<Option<&Line>, Unanswered> {
        let Some(tab) = arguments[TAB_ARGUMENT].as_str().filter(|_| self.lines.len() > 1) else {
            return Ok(None);
        };
        let has_tab = |tabs: &Result<Value, String>| {
            let mut tabs = tabs.iter().filter_map(Value::as_array).flatten();
            tabs.any(|own| own[TAB_ARGUMENT] == tab)
        };
        let index = self.gather(TABS_TOOL, &json!({})).await?.iter().position(has_tab);
        Ok(index.map(|index| &self.lines[index]))
    }

    /// Only for tools that read.
    async fn gather(&self, name: &str, arguments: &Value) -> Result<Gathered, Unanswered> {
        let read = |result: Json| {
            let result: Value = result.parse().unwrap_or_default();
            let text = result["content"][0]["text"].as_str().unwrap_or("It gave no text.");
            let answer = serde_json::from_str(text).ok().filter(|_| result["isError"] != true);
            answer.ok_or_else(|| text.to_owned())
        };
        let arguments = &Json::of(arguments);
        let calls = self.lines.iter().map(|worker| async move {
            Ok(delivered(call(worker, name, arguments, PROMPT_ANSWER).await)?.and_then(read))
        });
        try_join_all(calls).await
    }

    /// One result of the workers' answers, which says so if some are missing.
    fn merged(&self, answers: Gathered, merge: impl FnOnce(Vec<Value>) -> Value) -> Outcome {
        let (all, failure) =
            (answers.len(), answers.iter().find_map(|one| one.as_ref().err().cloned()));
        let given: Vec<Value> = answers.into_iter().flatten().collect();
        let notice = match failure {
            Some(failure) if given.is_empty() => return Err(failure.into()),
            Some(failure) => {
                Some(format!("This covers {} of {all} browsers. {failure}", given.len()))
            }
            None => self.is_partial.then(|| format!("This may lack some browsers. {OUT_OF_REACH}")),
        };
        let texts = [merge(given).to_string()].into_iter().chain(notice);
        let content: Vec<_> = texts.map(|text| json!({ "type": "text", "text": text })).collect();
        Ok(Json::of(&json!({ "content": content, "isError": false })))
    }
}

/// Sets apart the failure of one worker, which the others' answers can outlive.
fn delivered(outcome: Outcome) -> Result<Result<Json, String>, Unanswered> {
    match outcome {
        Err(Unanswered::Failed(reason)) => Ok(Err(reason)),
        outcome => outcome.map(Ok),
    }
}

async fn list(worker: &Line) -> Result<Arc<Catalog>, Unanswered> {
    let listed = delivered(ask(worker, "tools/list", Json::empty_object(), PROMPT_ANSWER).await)?;
    let catalog = listed.ok().map(|listed| Arc::new(Catalog::read(&listed)));
    worker.listed().clone_from(&catalog);
    Ok(catalog.unwrap_or_default())
}

async fn catalog(worker: &Line) -> Result<Arc<Catalog>, Unanswered> {
    let known = worker.listed().clone();
    match known {
        Some(catalog) => Ok(catalog),
        None => list(worker).await,
    }
}

async fn call_page_tool(worker: &Line, name: &str, arguments: &Value, limit: Duration) -> Outcome {
    let (catalog, arguments) = (catalog(worker).await?, Json::of(arguments));
    let Some(tool) = catalog.tool(name) else { return call(worker, name, &arguments, limit).await };
    let Arguments { json, notice } =
        tool.check_arguments(&arguments).map_err(|failure| failure.message)?;
    let returned = call(worker, name, &json, limit).await?;
    let result = tool.result(&returned).map_err(|failure| failure.message)?.json;
    let mut result = result
        .parse()
        .map_err(|error| format!("The tool ran, but its result cannot be read: {error}."))?;
    halves::even_out(&mut result, notice.as_deref());
    Ok(Json::of(&result))
}

async fn call(worker: &Line, name: &str, arguments: &Json, limit: Duration) -> Outcome {
    ask(worker, "tools/call", Json::of(&json!({ "name": name, "arguments": arguments })), limit)
        .await
}

async fn ask(worker: &Line, method: &str, params: Json, limit: Duration) -> Outcome {
    let answer = timeout(limit, worker.ask(Question { method: method.into(), params })).await;
    answer.map_err(|_| {
        Unanswered::unknown(&format!("The browser did not answer in {} s.", limit.as_secs()))
    })?
}
