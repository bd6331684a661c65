//! Runs the built-in tools across browsers.

use std::sync::Arc;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, RequestId,
    call::{Failure, FailureKind, Operation, Reply},
};
use tabmux_toolset::{
    answers::{self, OpenedPage, Sources},
    builtin::{FIND_TOOLS, LIST_TABS, OPEN_PAGE},
    request::{Arguments, CallTool, OpenPage},
};

use super::{CallOptions, Gateway};
use crate::{
    browsers::{HostConnection, SILENCE},
    lock, origin,
};

impl Gateway {
    pub(super) async fn call_builtin(
        &self,
        name: &str,
        arguments: &Json,
        options: CallOptions,
    ) -> Result<Reply, Failure> {
        let mut given = Arguments::of(arguments)?;
        let mut reply = match name {
            LIST_TABS => self.answer(&self.silent_browsers().await, |it| it.list_tabs()).await,
            FIND_TOOLS => {
                let request = given.find_tools()?;
                self.answer(&[], |sources| sources.find_tools(&request)).await
            }
            OPEN_PAGE => self.open_page(given.open_page(origin::normalise_url)?, options).await?,
            _ => {
                let CallTool { name, arguments, tab } = given.call_tool()?;
                let options = CallOptions { tab: tab.or(options.tab), ..options };
                Box::pin(self.call_tool(&name, arguments, options)).await
            }
        };
        let notices: Vec<_> = given.notice(name).into_iter().chain(reply.notice).collect();
        reply.notice = (!notices.is_empty()).then(|| notices.join(" "));
        Ok(reply)
    }

    /// A tab is called live only if its browser has just answered.
    async fn silent_browsers(&self) -> Vec<Arc<HostConnection>> {
        self.browsers.settle().await;
        let all: Vec<_> = self.browsers.roster().ready().map(|it| it.connection.clone()).collect();
        let if_silent = async |it: Arc<HostConnection>| (!it.is_answering().await).then_some(it);
        join_all(all.into_iter().map(if_silent)).await.into_iter().flatten().collect()
    }

    async fn answer(
        &self,
        silent: &[Arc<HostConnection>],
        ask: impl FnOnce(&Sources) -> Value,
    ) -> Reply {
        let view = self.settled_view().await;
        let roster = self.browsers.roster();
        let overviews = roster.ready().map(|browser| {
            let is_silent = silent.iter().any(|it| Arc::ptr_eq(it, &browser.connection));
            (&browser.catalog.overview, !is_silent)
        });
        let overviews: Vec<_> = overviews.collect();
        let is_any_silent = overviews.iter().any(|(_, is_answering)| !is_answering);
        let trouble = roster.absence().or(is_any_silent.then(|| SILENCE.into()));
        let answer = ask(&Sources { view: &view, scope: self.scope(), overviews, trouble });
        Reply::of(RequestId::default(), Ok(answers::result(&answer)))
    }

    /// Tries the browsers that have the site open first. Only a refusal by rule leads on to the next:
    /// after anything else the page may be open, and another profile may be another account.
    async fn open_page(&self, page: OpenPage, options: CallOptions) -> Result<Reply, Failure> {
        let OpenPage { url, origin } = page;
        if !self.scope().has_site(&origin) {
            let message = format!("{origin} is not allowed: this server was started with --site.");
            return Err(Failure::new(FailureKind::NotAllowed, message));
        }
        self.browsers.settle().await;
        let (connections, mut refusal) = {
            let roster = self.browsers.roster();
            let mut browsers: Vec<_> = roster.ready().collect();
            browsers
                .sort_by_key(|it| it.catalog.overview.tabs.iter().all(|tab| tab.origin != origin));
            let connections: Vec<_> =
                browsers.into_iter().map(|it| it.connection.clone()).collect();
            (
                connections,
                Failure::new(FailureKind::Unavailable, roster.absence().unwrap_or_default()),
            )
        };
        let operation = Operation::tool(OPEN_PAGE, Json::of(&json!({ "url": url })));
        for connection in connections {
            let reply = self.send_over(&connection, operation.clone(), &options, None).await?;
            let opened = match reply.outcome.clone() {
                Ok(result) => result,
                Err(failure) if failure.kind == FailureKind::NotAllowed => {
                    refusal = failure;
                    continue;
                }
                Err(_) => return Ok(reply),
            };
            let (mut page, view) = (read_page(&opened)?, self.view());
            if let Some(last_tabs) = &options.last_tabs {
                // It may have been led to another site, or embed some.
                let origins = page.tools.iter().filter_map(|name| view.tool(name));
                let origins = origins.map(|tool| tool.origin.clone()).chain([origin]);
                lock(last_tabs).extend(origins.map(|origin| (origin, page.tab.clone())));
            }
            page.tools = view.offered_names(&page.tools).into_iter().map(str::to_owned).collect();
            return Ok(Reply { outcome: Ok(answers::result(&page)), ..reply });
        }
        Err(refusal)
    }
}

fn read_page(result: &Json) -> Result<OpenedPage, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Opened {
        structured_content: OpenedPage,
    }
    let message =
        "The page was opened, but the browser's answer is not understood: run `tabmux doctor`.";
    let opened = result.parse::<Opened>().map_err(|_| Failure::new(FailureKind::Other, message))?;
    Ok(opened.structured_content)
}
