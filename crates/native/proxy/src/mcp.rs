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
use tokio::{sync::mpsc, time::timeout_at};

use crate::{
    Proxy,
    auth::{EXPIRED, Grant},
    routing::Workers,
    switchboard::Full,
};

pub struct Handler(pub Arc<Proxy>);

impl Handler {
    async fn workers(&self, grant: &Grant) -> Workers {
        Workers(self.0.switchboard.workers(&grant.user).await)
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
        let tools = self.workers(grant_of(&context)).await.tools().await;
        let tools = tools.into_iter().filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let grant = grant_of(&context);
        let workers = self.workers(grant).await;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let limit = Duration::from_secs(self.0.limits.call_timeout.into());
        let call = timeout_at(grant.expires, workers.call(&request.name, &arguments, limit));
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
        let mut watch = ToolWatch::open(self.0.clone(), grant_of(context).clone())
            .map_err(|message| ErrorData::invalid_request(message, None))?;
        while context.ct.run_until_cancelled(watch.changed()).await.flatten().is_some() {
            // Fails for a client that did not ask for this kind of notice.
            subscription.sink().notify_tool_list_changed().await.ok();
        }
        Ok(())
    }
}

/// Changes to a user's tools, for as long as the token lasts.
pub struct ToolWatch {
    proxy: Arc<Proxy>,
    grant: Grant,
    changes: mpsc::Receiver<()>,
}

impl ToolWatch {
    pub fn open(proxy: Arc<Proxy>, grant: Grant) -> Result<Self, String> {
        let changes = proxy.switchboard.watch(&grant.user).map_err(|Full| {
            format!("This user already has {} notification streams.", proxy.limits.max_per_user)
        })?;
        Ok(Self { proxy, grant, changes })
    }

    pub async fn changed(&mut self) -> Option<()> {
        timeout_at(self.grant.expires, self.changes.recv()).await.ok()?
    }
}

impl Drop for ToolWatch {
    fn drop(&mut self) {
        self.changes.close();
        self.proxy.switchboard.unwatch(&self.grant.user);
    }
}
