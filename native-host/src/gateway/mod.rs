//! Picks the browser for each call of an MCP client or a command. It knows nothing of transports or
//! protocol revisions.

mod builtin;
mod control;
mod flags;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tabmux_protocol::{
    Json, Origin, RequestId, Scope, TabHandle,
    call::{Call, Failure, FailureKind, Label, Operation, Reply, Update},
    catalog::Listed,
    control::Upload,
    host::HostRequest,
    limits::PAYLOAD_BYTES,
    server::ServersStatus,
    text::shortened,
};
use tabmux_toolset::{
    View,
    builtin::NAMES,
    control::{self as page_control, is_control},
    view::Selection,
};
use tokio::{
    sync::mpsc::UnboundedSender,
    time::{self, Instant},
};

pub use self::flags::SelectionFlags;
use crate::{
    browsers::{Browsers, HostConnection},
    files::Folders,
    lock,
};

/// While a call waits for its browser to reconnect, how often to check that the browser still runs.
const LIVENESS_INTERVAL: Duration = Duration::from_millis(50);
const STATUS_WAIT: Duration = Duration::from_secs(1);
const PROMISED_WAIT: Duration = Duration::from_secs(30);

/// By origin, the tab that took a caller's last call.
pub type LastTabs = Mutex<HashMap<Origin, TabHandle>>;

/// Who makes a call, and how.
#[derive(Default)]
pub struct CallOptions {
    pub client: String,
    pub tab: Option<TabHandle>,
    pub last_tabs: Option<Arc<LastTabs>>,
    pub updates: Option<UnboundedSender<Update>>,
    pub files: Vec<Upload>,
    pub room: Option<usize>,
    pub traced: bool,
}

pub struct Gateway {
    pub browsers: Arc<Browsers>,
    selection: Selection,
    folders: Folders,
    /// With the roster's revision that it shows.
    view: Mutex<(Option<u64>, Arc<View>)>,
}

impl Gateway {
    pub fn new(browsers: Arc<Browsers>, selection: Selection) -> Self {
        Self { browsers, selection, folders: Folders::default(), view: Mutex::default() }
    }

    /// Where uploads may come from, and downloads go.
    pub fn with_folders(self, folders: Folders) -> Self {
        Self { folders, ..self }
    }

    pub fn scope(&self) -> &Scope {
        &self.selection.scope
    }

    pub fn view(&self) -> Arc<View> {
        let roster = self.browsers.roster();
        let mut cached = lock(&self.view);
        if cached.0 != Some(roster.revision()) {
            let catalogs: Vec<_> = roster.ready().map(|browser| &browser.catalog).collect();
            *cached = (
                Some(roster.revision()),
                Arc::new(View::after(&cached.1, &catalogs, &self.selection)),
            );
        }
        cached.1.clone()
    }

    /// The view, with every browser in it that is running by now.
    pub async fn settled_view(&self) -> Arc<View> {
        self.browsers.settle().await;
        self.view()
    }

    /// Calls any tool, built-in or not. Dropping the future cancels the call.
    pub async fn call_tool(&self, name: &str, arguments: Json, options: CallOptions) -> Reply {
        let outcome = if NAMES.contains(&name) {
            // Boxed, so that the common call does not carry the built-in tools' state.
            Box::pin(self.call_builtin(name, &arguments, options)).await
        } else {
            self.call_page_tool(name, arguments, options).await
        };
        outcome.unwrap_or_else(|failure| Reply::failed(RequestId::default(), failure))
    }

    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: Json,
        options: CallOptions,
    ) -> Result<Json, Failure> {
        let view = self.settled_view().await;
        let prompt = view.prompts.get(name).ok_or_else(|| self.not_found("prompt", name))?;
        let operation = Operation::GetPrompt { name: prompt.name.clone(), arguments };
        self.send(prompt, operation, options).await?.outcome
    }

    pub async fn read_resource(&self, uri: &str, options: CallOptions) -> Result<Json, Failure> {
        let view = self.settled_view().await;
        let (listed, uri) = view.resource(uri).ok_or_else(|| self.not_found("resource", uri))?;
        self.send(listed, Operation::ReadResource { uri }, options).await?.outcome
    }

    async fn call_page_tool(
        &self,
        name: &str,
        arguments: Json,
        options: CallOptions,
    ) -> Result<Reply, Failure> {
        if let Some(tool) = self.await_tool(name).await {
            if is_control(&tool) {
                return Box::pin(self.call_control(name, arguments, options)).await;
            }
            if let Some(recipe) = &tool.recipe {
                return Box::pin(self.call_recipe((&tool, recipe), arguments, options)).await;
            }
            let operation = Operation::CallTool { name: tool.name.clone(), arguments };
            return self.send(&tool, operation, options).await;
        }
        // The browser knows best why a name is missing, and its log should show the attempt. But it
        // cannot name the flags, and with two browsers there is no telling which one was meant.
        let only_browser = match self.browsers.roster().ready().collect::<Vec<_>>()[..] {
            [only] if self.scope().is_all() && !page_control::NAMES.contains(&name) => {
                Some(only.connection.clone())
            }
            _ => None,
        };
        let (connection, name) = match only_browser {
            Some(connection) => (connection, name.to_owned()),
            None => Box::pin(self.find_server(name))
                .await
                .ok_or_else(|| self.not_found("tool", name))?,
        };
        self.send_over(&connection, Operation::tool(name, arguments), &options, None).await
    }

    /// If the name is a local server's, a browser that can wait for that or say why it is away, and
    /// the stable name. All browsers have the same servers.
    async fn find_server(&self, name: &str) -> Option<(Arc<HostConnection>, String)> {
        let connection = self.browsers.roster().ready().next()?.connection.clone();
        let status =
            time::timeout(STATUS_WAIT, connection.request::<ServersStatus>(HostRequest::Servers));
        let servers = status.await.ok()?.ok()?.servers.into_iter();
        let mut keys =
            servers.map(|it| it.key).filter(|key| self.scope().has_site(&Origin::of_server(key)));
        let key = keys.find(|key| self.selection.plain_names || key.may_own(name))?;
        let name = if key.may_own(name) {
            name.to_owned()
        } else {
            format!("{}__{name}", key.tool_prefix())
        };
        let own_name = name.split_once("__").map_or(&*name, |(_, own_name)| own_name);
        self.scope()
            .has_tool(&Origin::of_server(&key), &name, own_name)
            .then_some((connection, name))
    }

    /// Waits for what a page may be about to register, and longer while one says that it will.
    pub async fn await_registration<T>(
        &self,
        patience: Duration,
        find: impl Fn() -> Option<T>,
    ) -> Option<T> {
        let (mut changes, started) = (self.browsers.changes(), Instant::now());
        loop {
            if let Some(found) = find() {
                return Some(found);
            }
            let is_promised = self
                .browsers
                .roster()
                .ready()
                .any(|it| !it.catalog.overview.registering.is_empty());
            let deadline = started + if is_promised { PROMISED_WAIT } else { patience };
            time::timeout_at(deadline, changes.changed()).await.ok()?.ok()?;
        }
    }

    /// Finds a tool, and waits for it only if its browser is in the middle of reconnecting.
    async fn await_tool(&self, name: &str) -> Option<Arc<Listed>> {
        let known = self.view();
        // A page's tool of the same name may be yet to come.
        let is_final = |tool: &&Arc<Listed>| !is_control(tool);
        if let Some(tool) = known.tool(name).filter(is_final) {
            return Some(tool.clone());
        }
        let is_it = |tool: &Arc<Listed>| {
            (tool.name == name || known.tool_name(tool) == name)
                && self.scope().has_tool(&tool.origin, &tool.name, &tool.own_name)
        };
        let mut changes = self.browsers.changes();
        loop {
            let found = self.settled_view().await.tool(name).cloned();
            if found.as_ref().filter(is_final).is_some()
                || !self.browsers.roster().returning(Instant::now()).any(is_it)
            {
                return found;
            }
            time::timeout(LIVENESS_INTERVAL, changes.changed()).await.ok();
        }
    }

    async fn send(
        &self,
        listed: &Listed,
        operation: Operation,
        options: CallOptions,
    ) -> Result<Reply, Failure> {
        let connection = self.browsers.roster().route(listed, options.tab.as_ref())?;
        let last_tabs =
            options.last_tabs.clone().filter(|_| matches!(operation, Operation::CallTool { .. }));
        let previous_tab =
            last_tabs.as_ref().and_then(|tabs| lock(tabs).get(&listed.origin).cloned());
        let reply = self.send_over(&connection, operation, &options, previous_tab).await?;
        if let (Some(last_tabs), Some(tab)) = (last_tabs, &reply.tab) {
            lock(&last_tabs).insert(listed.origin.clone(), tab.clone());
        }
        Ok(reply)
    }

    fn not_found(&self, kind: &str, name: &str) -> Failure {
        if let Some(advice) = self.browsers.roster().absence() {
            return Failure::new(FailureKind::Unavailable, advice);
        }
        let filters = if self.scope().is_all() { "" } else { " within --site and --tool" };
        let mut message = format!(
            "There is no {kind} named \"{}\"{filters}. Its tab may be closed, or its site not \
             allowed: list_tabs and find_tools show what there is.",
            shortened(name, 200)
        );
        if let Some(browser) = self.browsers.roster().ready().next() {
            let notices = browser.catalog.overview.server_notices(self.scope());
            notices.for_each(|notice| message += &format!(" {notice}"));
        }
        Failure::new(FailureKind::NotFound, message)
    }

    async fn send_over(
        &self,
        connection: &HostConnection,
        operation: Operation,
        options: &CallOptions,
        previous_tab: Option<TabHandle>,
    ) -> Result<Reply, Failure> {
        if operation.arguments().is_some_and(|arguments| arguments.text().len() > PAYLOAD_BYTES) {
            return Err(oversized_arguments());
        }
        // A resource's URI is as private as an argument.
        let name = operation.arguments().map(|_| shortened(operation.target(), 80));
        let call = Call {
            tab: options.tab.clone(),
            previous_tab,
            caller: Label::Client(options.client.clone()),
            scope: self.scope().clone(),
            files: options.files.clone(),
            room: options.room,
            traced: options.traced,
            ..Call::of(operation)
        };
        let reply = connection.call(call, options.updates.clone()).await;
        let failure = reply.outcome.as_ref().err().map(|failure| failure.kind);
        tracing::debug!(id = reply.id.0, ?name, ?failure, "a call has ended");
        Ok(reply)
    }
}

pub fn oversized_arguments() -> Failure {
    let limit = PAYLOAD_BYTES >> 20;
    let message = format!("The arguments pass the limit of {limit} MB. The tool did not run.");
    Failure::new(FailureKind::Limit, message)
}
