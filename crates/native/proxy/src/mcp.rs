//! The MCP server that a user's clients see.

use std::{sync::Arc, time::Duration};

use axum::http::request::Parts;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
    },
    service::{RequestContext, SubscriptionContext},
};
use serde_json::Value;
use tabmux_protocol::{VERSION, call::UNKNOWN, sdk::text_result};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout_at},
};

use crate::{
    Proxy,
    auth::{EXPIRED, Grant},
    drain::Hold,
    line::Unanswered,
    routing::Workers,
    switchboard::{Full, Held},
};

/// Each is made with a roster that the one before has corrected.
const ATTEMPTS: usize = 4;

pub struct Handler(pub Arc<Proxy>);

impl Handler {
    /// Starts over if a worker turns out to have left or moved before anything reached it.
    async fn with_workers<T, Work: Future<Output = Result<T, Unanswered>>>(
        &self,
        grant: &Grant,
        work: impl Fn(Workers) -> Work,
    ) -> Result<T, String> {
        for _ in 0..ATTEMPTS {
            match work(self.0.switchboard.workers(grant.user).await).await {
                Ok(done) => return Ok(done),
                Err(Unanswered::Failed(reason)) => return Err(reason),
                Err(Unanswered::Undelivered) => {}
            }
        }
        Err("The browser could not be reached, so the call did not run.".into())
    }
}

fn grant_of(context: &RequestContext<RoleServer>) -> &Grant {
    let grant = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
    grant.expect("the endpoint passes on only requests with a grant")
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("tabmux-proxy", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let list = |workers: Workers| async move { workers.tools().await };
        let tools = self.with_workers(grant_of(&context), list).await;
        let tools = tools.map_err(|reason| ErrorData::internal_error(reason, None))?;
        let tools = tools.into_iter().filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let grant = grant_of(&context);
        let (name, arguments) =
            (&*request.name, &Value::Object(request.arguments.unwrap_or_default()));
        let limit = Duration::from_secs(self.0.limits.call_timeout.into());
        let call = |workers: Workers| async move { workers.call(name, arguments, limit).await };
        let call = timeout_at(grant.expires, self.with_workers(grant, call));
        let outcome = match context.ct.run_until_cancelled(call).await {
            Some(Ok(outcome)) => outcome,
            Some(Err(_)) => Err(format!("{EXPIRED} {UNKNOWN}")),
            None => Err(format!("The call was cancelled. {UNKNOWN}")),
        };
        let result = outcome.and_then(|result| {
            result
                .parse()
                .map_err(|error| format!("The tool ran, but its result is not valid MCP: {error}."))
        });
        let result: CallToolResult = result.unwrap_or_else(|message| {
            text_result(&message, true).parse().expect("a text result is valid")
        });
        Ok(result.into())
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let context = subscription.request_context();
        let mut watch = ToolWatch::open(&self.0, grant_of(context))
            .await
            .map_err(|message| ErrorData::invalid_request(message, None))?;
        while context.ct.run_until_cancelled(watch.changed()).await.flatten().is_some() {
            // Fails for a client that did not ask for this kind of notice.
            subscription.sink().notify_tool_list_changed().await.ok();
        }
        Ok(())
    }
}

/// Changes to a user's tools, until the token expires or the proxy drains.
pub struct ToolWatch {
    changes: Held<mpsc::Receiver<()>>,
    expires: Instant,
    hold: Hold,
}

impl ToolWatch {
    pub async fn open(proxy: &Proxy, grant: &Grant) -> Result<Self, String> {
        // To learn of the workers on other proxies is no change.
        if proxy.switchboard.has_bus {
            proxy.switchboard.workers(grant.user).await;
        }
        let changes = proxy.switchboard.watch(grant.user).map_err(|Full| {
            format!("This user already has {} notification streams.", proxy.limits.max_per_user)
        })?;
        Ok(Self { changes, expires: grant.expires, hold: proxy.drain.hold() })
    }

    pub async fn changed(&mut self) -> Option<()> {
        tokio::select! {
            change = timeout_at(self.expires, self.changes.receiver.recv()) => change.ok()?,
            () = self.hold.drain_begins() => None,
        }
    }
}
