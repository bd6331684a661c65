//! What a server says unasked.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use rmcp::{
    ErrorData, RoleClient, Service,
    model::{
        ClientConfig, ClientResult, ErrorCode, Implementation, ProgressToken, ProtocolVersion,
        ServerNotification, ServerRequest,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::json;
use tabmux_protocol::{VERSION, call::Update, provider::Report, text::shortened};
use tokio::sync::Notify;

use super::{Emit, Event, progress::Progress};
use crate::log::Log;

const MESSAGE_CHARS: usize = 1_000;

/// Clones are one listener.
#[derive(Clone)]
pub struct Listener {
    pub emit: Emit,
    pub log: Log,
    pub tools_changed: Arc<Notify>,
    pub library_changed: Arc<Notify>,
    progress_tokens: Arc<Mutex<HashMap<ProgressToken, Progress>>>,
}

impl Listener {
    pub fn new(emit: Emit, log: Log) -> Self {
        Self {
            emit,
            log,
            tools_changed: Arc::default(),
            library_changed: Arc::default(),
            progress_tokens: Arc::default(),
        }
    }

    /// The calls in flight, by the token under which the server reports their progress.
    pub fn progress_tokens(&self) -> MutexGuard<'_, HashMap<ProgressToken, Progress>> {
        self.progress_tokens.lock().expect("nothing panics while it holds the tokens")
    }

    pub fn release_progress(&self, token: &ProgressToken) {
        self.pass_on(self.progress_tokens().get_mut(token).and_then(Progress::release));
    }

    fn pass_on(&self, report: Option<Report>) {
        report.into_iter().for_each(|report| (self.emit)(Event::Report(report)));
    }

    pub fn hear(&self, notification: ServerNotification) {
        match notification {
            ServerNotification::ToolListChangedNotification(_) => self.tools_changed.notify_one(),
            ServerNotification::ResourceListChangedNotification(_)
            | ServerNotification::PromptListChangedNotification(_) => {
                self.library_changed.notify_one()
            }
            ServerNotification::ProgressNotification(notification) => {
                let news = notification.params;
                if let Some(progress) = self.progress_tokens().get_mut(&news.progress_token) {
                    let message = news.message.map(|text| shortened(&text, MESSAGE_CHARS));
                    let update =
                        Update::Progress { progress: news.progress, total: news.total, message };
                    self.pass_on(progress.note(update));
                }
            }
            ServerNotification::LoggingMessageNotification(notification) => {
                let data = &json!(notification.params)["data"];
                self.log.push(&data.as_str().map_or_else(|| data.to_string(), str::to_owned));
            }
            _ => {}
        }
    }
}

impl Service<RoleClient> for Listener {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        match request {
            ServerRequest::PingRequest(_) => Ok(ClientResult::empty(())),
            _ => Err(ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                "Tabmux offers no sampling, roots or elicitation",
                None,
            )),
        }
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        self.hear(notification);
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        client_config()
    }
}

pub fn client_config() -> ClientConfig {
    ClientConfig::new(Default::default(), Implementation::new("tabmux", VERSION))
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
}
