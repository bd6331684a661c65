//! Page control and recipes across browsers: the browser for a call, and the files that travel with it.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;
use tabmux_protocol::{
    Json, TabHandle,
    call::{Failure, FailureKind, Operation, Reply, Update},
    catalog::Listed,
    control::{DOWNLOADS, Downloaded},
    host::HostRequest,
    recipe::RecipeCall,
    step::{self, Verb},
};
use tabmux_toolset::{
    control::{NO_SUCH_TAB, PAGE_ACT, PROPOSE_SCRIPT, REQUEST_ACCESS, SAVE_TOOL},
    request::Arguments,
};
use tokio::{
    sync::mpsc,
    time::{self, Instant},
};

use super::{CallOptions, Gateway, LIVENESS_INTERVAL};
use crate::browsers::HostConnection;

impl Gateway {
    pub(super) async fn call_control(
        &self,
        name: &str,
        arguments: Json,
        options: CallOptions,
    ) -> Result<Reply, Failure> {
        let mut given = Arguments::of(&arguments)?;
        let tab = given.optional::<TabHandle>("tab")?.or(options.tab.clone());
        let connection = self.browser_for(tab.as_ref().filter(|_| name != REQUEST_ACCESS)).await?;
        let operation = Operation::tool(name, arguments);
        if [PROPOSE_SCRIPT, SAVE_TOOL].contains(&name) {
            let reply = self.send_over(&connection, operation, &options, None).await?;
            return Ok(Reply { outcome: reply.outcome.map(|it| self.as_offered(&it)), ..reply });
        }
        if name != PAGE_ACT {
            return self.send_over(&connection, operation, &options, None).await;
        }
        let steps = given.steps()?;
        let paths = steps
            .iter()
            .filter(|it| it.verb == Verb::Upload)
            .flat_map(|it| it.files.iter().flatten().cloned())
            .collect();
        let send = async |options| self.send_over(&connection, operation, &options, None).await;
        self.with_steps(steps.len(), paths, options, send).await
    }

    pub(super) async fn call_recipe(
        &self,
        (tool, recipe): (&Listed, &RecipeCall),
        arguments: Json,
        options: CallOptions,
    ) -> Result<Reply, Failure> {
        let paths = recipe.paths(&arguments);
        let operation = Operation::tool(&tool.name, arguments);
        // It picks its own tab, which says nothing of where the site's other tools should run.
        let send = async |options| {
            self.send(tool, operation, CallOptions { last_tabs: None, ..options }).await
        };
        self.with_steps(
            recipe.steps,
            paths.into_iter().map(|(_, path)| path).collect(),
            options,
            send,
        )
        .await
    }

    /// Sends the files along, places the downloads, and says how far a lost call had come.
    async fn with_steps<Sent: Future<Output = Result<Reply, Failure>>>(
        &self,
        steps: usize,
        paths: Vec<String>,
        options: CallOptions,
        send: impl FnOnce(CallOptions) -> Sent,
    ) -> Result<Reply, Failure> {
        let files = self.folders.read_all(paths.iter());
        let files = files.map_err(|why| {
            Failure::new(FailureKind::InvalidArguments, why + " No step was done.")
        })?;

        let (sender, mut updates) = mpsc::unbounded_channel();
        let listener = options.updates.clone();
        let act = send(CallOptions { updates: Some(sender), files, ..options });
        let count_steps = async {
            let mut done = 0;
            while let Some(update) = updates.recv().await {
                done += usize::from(matches!(update, Update::Progress { .. }));
                listener.iter().for_each(|listener| drop(listener.send(update.clone())));
            }
            done
        };
        let (reply, done) = tokio::join!(act, count_steps);
        let mut reply = reply?;
        match &mut reply.outcome {
            Ok(result) => *result = self.place_downloads(result, &mut reply.notice),
            Err(failure) => step::explain_loss(failure, done, steps),
        }
        Ok(reply)
    }

    /// The browser that has the tab or, with none, the one that the user has used last.
    async fn browser_for(&self, tab: Option<&TabHandle>) -> Result<Arc<HostConnection>, Failure> {
        let find = || {
            let roster = self.browsers.roster();
            let owners = roster.ready().filter(|browser| tab.is_none_or(|tab| browser.owns(tab)));
            owners.map(|browser| browser.connection.clone()).collect::<Vec<_>>()
        };
        let mut found = if tab.is_some() { find() } else { Vec::new() };
        if found.is_empty() {
            self.await_return(|| !find().is_empty()).await;
            found = find();
        }
        if found.len() > 1 {
            let uses =
                join_all(found.iter().map(|it| it.request::<f64>(HostRequest::LastUsed))).await;
            let latest = found
                .into_iter()
                .zip(uses)
                .max_by_key(|(_, used)| *used.as_ref().unwrap_or(&0.0) as u64);
            found = latest.into_iter().map(|(connection, _)| connection).collect();
        }
        found.pop().ok_or_else(|| match self.browsers.roster().absence() {
            Some(advice) => Failure::new(FailureKind::Unavailable, advice),
            None => Failure::new(FailureKind::NotAllowed, NO_SUCH_TAB),
        })
    }

    /// Waits only while a browser is in the middle of reconnecting.
    async fn await_return(&self, is_there: impl Fn() -> bool) {
        let mut changes = self.browsers.changes();
        loop {
            self.browsers.settle().await;
            if is_there() || !self.browsers.roster().expects_a_browser(Instant::now()) {
                return;
            }
            time::timeout(LIVENESS_INTERVAL, changes.changed()).await.ok();
        }
    }

    /// With each stable name that its text quotes as this server lists it.
    fn as_offered(&self, result: &Json) -> Json {
        let mut whole: Value = result.parse().unwrap_or_default();
        if let Some(Value::String(text)) = whole.pointer_mut("/content/0/text") {
            for (name, tool) in self.view().tools.iter().filter(|(name, it)| **name != it.name) {
                *text = text.replace(&format!("\"{}\"", tool.name), &format!("\"{name}\""));
            }
        }
        Json::of(&whole)
    }

    fn place_downloads(&self, result: &Json, notice: &mut Option<String>) -> Json {
        if !result.text().contains(DOWNLOADS) {
            return result.clone();
        }
        let mut whole: Value = result.parse().unwrap_or_default();
        let meta = whole.get_mut("_meta").and_then(Value::as_object_mut);
        let Some(downloads) = meta.and_then(|meta| meta.remove(DOWNLOADS)) else {
            return result.clone();
        };
        let downloads: Vec<Downloaded> = serde_json::from_value(downloads).unwrap_or_default();
        let places = downloads.iter().map(|download| self.folders.place(download));
        // A recipe's text is its JSON.
        if whole.get("structuredContent").is_some() {
            *notice = Some(notice.take().into_iter().chain(places).collect::<Vec<_>>().join("\n"));
        } else if let Value::String(text) = &mut whole["content"][0]["text"] {
            places.for_each(|place| *text += &format!("\n{place}"));
        }
        Json::of(&whole)
    }
}
