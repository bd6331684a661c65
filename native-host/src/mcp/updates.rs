//! A running call's progress and log messages, passed on to the client that made it.

use std::time::Duration;

use rmcp::{
    ErrorData, RoleServer,
    model::{CustomNotification, ProgressNotificationParam, ProtocolVersion, ServerNotification},
    service::RequestContext,
};
use serde_json::json;
use tabmux_protocol::call::{Update, Wait};
use tokio::{sync::mpsc::UnboundedReceiver, time::sleep};

/// While a call waits, progress this often keeps a client's time-out from running out.
const REMINDER_INTERVAL: Duration = Duration::from_secs(1);
/// So small that the tool's own progress still rises above it.
const REMINDER_STEP: f64 = 1e-6;

/// From the least severe.
const LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// A log level's place among the others. An unknown one counts as `info`.
pub fn severity(level: &str) -> usize {
    LEVELS.iter().position(|known| *known == level).unwrap_or(1)
}

/// Runs a call to its end, or until the client cancels it. Every update goes out before the result.
pub async fn relay<T>(
    call: impl Future<Output = T>,
    mut updates: UnboundedReceiver<Update>,
    context: &RequestContext<RoleServer>,
    session_severity: usize,
) -> Result<T, ErrorData> {
    let mut relay = Relay { context, session_severity, progress: f64::NEG_INFINITY, wait: None };
    tokio::pin!(call);
    loop {
        tokio::select! {
            biased;
            Some(update) = updates.recv() => Box::pin(relay.send(update)).await,
            ended = &mut call => return Ok(ended),
            () = async { sleep(REMINDER_INTERVAL).await }, if relay.wait.is_some() => Box::pin(relay.remind()).await,
            () = context.ct.cancelled() => return Err(ErrorData::internal_error("Cancelled.", None)),
        }
    }
}

struct Relay<'a> {
    context: &'a RequestContext<RoleServer>,
    session_severity: usize,
    progress: f64,
    wait: Option<Wait>,
}

impl Relay<'_> {
    /// If the client has gone, the call is about to be cancelled.
    async fn send(&mut self, update: Update) {
        let peer = &self.context.peer;
        match update {
            Update::Progress { progress, total, message } => {
                self.report(progress, total, message).await;
            }
            Update::Waiting(wait) => {
                self.wait = wait;
                // A page is usually there in a moment, which is no news.
                if wait == Some(Wait::ForUser) {
                    self.remind().await;
                }
            }
            Update::Log { level, data } => {
                let severity = severity(&level);
                if self.least_severity().is_some_and(|least| severity >= least) {
                    let params = json!({ "level": LEVELS[severity], "data": data.parse::<serde_json::Value>().ok() });
                    let message = CustomNotification::new("notifications/message", Some(params));
                    peer.send_notification(ServerNotification::CustomNotification(message))
                        .await
                        .ok();
                }
            }
        }
    }

    async fn remind(&mut self) {
        let message = match self.wait {
            Some(Wait::ForUser) => "Waiting for the user's answer in the browser.",
            _ => "Waiting for the page.",
        };
        let progress = (self.progress + REMINDER_STEP).max(self.progress.next_up()).max(0.0);
        self.report(progress, None, Some(message.to_owned())).await;
    }

    async fn report(&mut self, progress: f64, total: Option<f64>, message: Option<String>) {
        // MCP requires progress to rise.
        if let Some(token) = self.context.meta.get_progress_token()
            && progress > self.progress
        {
            self.progress = progress;
            let mut notice = ProgressNotificationParam::new(token, progress);
            (notice.total, notice.message) = (total, message);
            self.context.peer.notify_progress(notice).await.ok();
        }
    }

    /// From 2026-07-28, each request asks for its own log messages, or gets none.
    fn least_severity(&self) -> Option<usize> {
        if self
            .context
            .protocol_version()
            .is_none_or(|revision| revision < ProtocolVersion::V_2026_07_28)
        {
            return Some(self.session_severity);
        }
        self.context.meta.get("io.modelcontextprotocol/logLevel")?.as_str().map(severity)
    }
}
