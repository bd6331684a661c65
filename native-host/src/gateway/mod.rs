//! What agents and the command line are offered: the browsers' tools, prompts and resources within
//! a scope, and the built-in tools. It knows nothing of transports or protocol revisions.

pub mod builtin;
mod scope;
mod search;
pub mod view;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Map, Value};
use tabmux_protocol::{
    Json,
    call::{Call, Caller, Failure, FailureKind, Operation, Reply, Update},
    catalog::Listed,
    limits::PAYLOAD_BYTES,
};
use tokio::{
    sync::mpsc::UnboundedSender,
    time::{self, Instant},
};

pub use self::{scope::Scope, view::View};
use crate::{
    browsers::{Browsers, Link},
    lock, output,
};

/// While a call waits for its browser to reconnect, how often to check that the browser still runs.
const LIVENESS_INTERVAL: Duration = Duration::from_millis(50);
const REGISTRATION_WAIT: Duration = Duration::from_secs(2);

/// By origin, the tab that took a caller's last call.
pub type LastTabs = Mutex<HashMap<String, String>>;

/// Who makes a call, and how.
#[derive(Default)]
pub struct Asker {
    pub client: String,
    pub tab: Option<String>,
    pub last_tabs: Option<Arc<LastTabs>>,
    pub updates: Option<UnboundedSender<Update>>,
}

pub struct Gateway {
    pub browsers: Arc<Browsers>,
    scope: Scope,
    /// With the roster's revision that it shows.
    view: Mutex<(u64, Arc<View>)>,
}

impl Gateway {
    pub fn new(browsers: Arc<Browsers>, scope: Scope) -> Self {
        Self { browsers, scope, view: Mutex::default() }
    }

    pub fn view(&self) -> Arc<View> {
        let roster = self.browsers.roster();
        let mut cached = lock(&self.view);
        if cached.0 != roster.revision() {
            *cached = (roster.revision(), Arc::new(View::after(&cached.1, &roster, &self.scope)));
        }
        cached.1.clone()
    }

    /// The view, with every browser in it that is running by now.
    pub async fn settled_view(&self) -> Arc<View> {
        self.browsers.settle().await;
        self.view()
    }

    /// Calls any tool, built-in or not. Dropping the future cancels the call.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        asker: Asker,
    ) -> Reply {
        let outcome = if builtin::NAMES.contains(&name) {
            // Boxed, so that the common call does not carry the built-in tools' state.
            Box::pin(builtin::call(self, name, arguments, asker)).await
        } else {
            self.call_page_tool(name, Json::of(&arguments), asker).await
        };
        outcome.unwrap_or_else(|failure| Reply::failed(0, failure))
    }

    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: Json,
        asker: Asker,
    ) -> Result<Json, Failure> {
        let view = self.settled_view().await;
        let prompt = view.prompts.get(name).ok_or_else(|| self.not_found("prompt", name))?;
        let operation = Operation::GetPrompt { name: prompt.name.clone(), arguments };
        self.send(prompt, operation, asker).await?.outcome
    }

    pub async fn read_resource(&self, uri: &str, asker: Asker) -> Result<Json, Failure> {
        let view = self.settled_view().await;
        let (listed, uri) = view.resource(uri).ok_or_else(|| self.not_found("resource", uri))?;
        self.send(listed, Operation::ReadResource { uri }, asker).await?.outcome
    }

    async fn call_page_tool(
        &self,
        name: &str,
        arguments: Json,
        asker: Asker,
    ) -> Result<Reply, Failure> {
        if let Some(tool) = self.await_tool(name).await {
            let operation = Operation::CallTool { name: tool.name.clone(), arguments };
            return self.send(&tool, operation, asker).await;
        }
        // The browser knows best why a name is missing, and its log should show the attempt. But it
        // does not know the filters, and with two browsers there is no telling which one was meant.
        let only_browser = match self.browsers.roster().ready().collect::<Vec<_>>()[..] {
            [only] if !self.scope.is_filtered() => Some(only.link.clone()),
            _ => None,
        };
        let link = only_browser.ok_or_else(|| self.not_found("tool", name))?;
        send_over(&link, Operation::CallTool { name: name.to_owned(), arguments }, asker, None)
            .await
    }

    /// The offered name of a site's tool. The page may be about to register it, after a call that
    /// led there.
    pub async fn await_site_tool(&self, origin: &str, own_name: &str) -> Option<String> {
        let mut changes = self.browsers.changes();
        let deadline = Instant::now() + REGISTRATION_WAIT;
        loop {
            let view = self.view();
            let mut tools = view.tools.iter();
            if let Some((name, _)) =
                tools.find(|(_, tool)| tool.origin == origin && tool.own_name == own_name)
            {
                return Some(name.clone());
            }
            time::timeout_at(deadline, changes.changed()).await.ok()?.ok()?;
        }
    }

    /// Finds a tool, and waits for it only if its browser is in the middle of reconnecting.
    async fn await_tool(&self, name: &str) -> Option<Arc<Listed>> {
        let known = self.view();
        if let Some(tool) = known.tool(name) {
            return Some(tool.clone());
        }
        let is_it = |tool: &Arc<Listed>| {
            (tool.name == name || known.tool_name(tool) == name) && self.scope.has_tool(tool)
        };
        let mut changes = self.browsers.changes();
        loop {
            let found = self.settled_view().await.tool(name).cloned();
            if found.is_some() || !self.browsers.roster().returning(Instant::now()).any(is_it) {
                return found;
            }
            time::timeout(LIVENESS_INTERVAL, changes.changed()).await.ok();
        }
    }

    async fn send(
        &self,
        listed: &Listed,
        operation: Operation,
        asker: Asker,
    ) -> Result<Reply, Failure> {
        let link = self.browsers.roster().route(listed, asker.tab.as_deref())?;
        let last_tabs =
            asker.last_tabs.clone().filter(|_| matches!(operation, Operation::CallTool { .. }));
        let previous_tab =
            last_tabs.as_ref().and_then(|tabs| lock(tabs).get(&listed.origin).cloned());
        let reply = send_over(&link, operation, asker, previous_tab).await?;
        if let (Some(last_tabs), Some(tab)) = (last_tabs, &reply.tab) {
            lock(&last_tabs).insert(listed.origin.clone(), tab.clone());
        }
        Ok(reply)
    }

    fn not_found(&self, kind: &str, name: &str) -> Failure {
        if let Some(advice) = self.browsers.roster().absence() {
            return Failure::new(FailureKind::Unavailable, advice);
        }
        let filters = if self.scope.is_filtered() { " within --site and --tool" } else { "" };
        let message = format!(
            "There is no {kind} named \"{}\"{filters}. Its tab may be closed, or its site not \
             allowed: list_tabs and find_tools show what there is.",
            output::shortened(name, 200)
        );
        Failure::new(FailureKind::NotFound, message)
    }
}

async fn send_over(
    link: &Link,
    operation: Operation,
    asker: Asker,
    previous_tab: Option<String>,
) -> Result<Reply, Failure> {
    let arguments = operation.arguments().map_or(0, |arguments| arguments.text().len());
    if arguments > PAYLOAD_BYTES {
        let message = format!(
            "The arguments pass the limit of {} MB. The tool did not run.",
            PAYLOAD_BYTES >> 20
        );
        return Err(Failure::new(FailureKind::Limit, message));
    }
    let call = Call {
        id: 0,
        operation,
        tab: asker.tab,
        previous_tab,
        caller: Caller::Client(asker.client),
    };
    Ok(link.call(call, asker.updates).await)
}
