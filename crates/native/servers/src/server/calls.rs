//! One call to a server.

use std::time::{SystemTime, UNIX_EPOCH};

use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{ClientRequest, CustomRequest, ServerResult},
    service::PeerRequestOptions,
};
use serde_json::{Value, json};
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind, Operation},
    limits::PAYLOAD_BYTES,
    provider::{Outcome, Run},
};
use tokio::{sync::oneshot, time::sleep};

use super::{
    listener::Listener,
    progress::{Progress, RELEASE_INTERVAL},
};

pub fn request(method: &str, params: Value) -> ClientRequest {
    ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)))
}

/// Gives `None` if the sender of `cancelled` is dropped first.
pub async fn perform(
    run: Run,
    peer: &Peer<RoleClient>,
    listener: &Listener,
    mut cancelled: oneshot::Receiver<()>,
) -> Option<Outcome> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    if now.as_secs_f64() * 1000.0 > run.deadline {
        return Some(failed(
            FailureKind::TimedOut,
            "The call reached its server too late, and did not run.",
        ));
    }
    let request = match request_for(&run.operation) {
        Ok(request) => request,
        Err(error) => {
            return Some(failed(FailureKind::Limit, format!("Unreadable arguments: {error}.")));
        }
    };
    let Ok(mut sent) =
        peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await
    else {
        return Some(failed(
            FailureKind::Unavailable,
            "The server has stopped, so the call did not run. Try again once it has restarted.",
        ));
    };
    listener.progress_tokens().insert(sent.progress_token.clone(), Progress::new(run.call));
    let answer = loop {
        tokio::select! {
            answer = &mut sent.rx => break Some(answer.unwrap_or(Err(ServiceError::TransportClosed))),
            _ = &mut cancelled => break None,
            () = sleep(RELEASE_INTERVAL) => listener.release_progress(&sent.progress_token),
        }
    };
    // Notifications are handled in tasks of their own: let those that came first go first.
    tokio::task::yield_now().await;
    listener.release_progress(&sent.progress_token);
    listener.progress_tokens().remove(&sent.progress_token);
    if answer.is_none() {
        sent.cancel(None).await.ok();
    }
    answer.map(outcome)
}

fn request_for(operation: &Operation) -> serde_json::Result<ClientRequest> {
    let with_arguments = |method, name: &str, arguments: &Json| {
        let mut params = json!({ "name": name });
        params["arguments"] = arguments.parse()?;
        Ok(request(method, params))
    };
    match operation {
        Operation::CallTool { name, arguments } => with_arguments("tools/call", name, arguments),
        Operation::GetPrompt { name, arguments } => with_arguments("prompts/get", name, arguments),
        Operation::ReadResource { uri } => Ok(request("resources/read", json!({ "uri": uri }))),
    }
}

fn outcome(answer: Result<ServerResult, ServiceError>) -> Outcome {
    match answer {
        Ok(ServerResult::InputRequiredResult(_)) => {
            failed(FailureKind::Threw, "The server asked for more input, which Tabmux cannot give.")
        }
        Ok(result) => Outcome::Returned(Json::of(&result)),
        Err(ServiceError::McpError(error)) => {
            Outcome::Threw { message: error.message.into_owned(), stack: None }
        }
        Err(ServiceError::ResponseTooLarge { .. }) => failed(
            FailureKind::Limit,
            format!(
                "The tool ran, but its result passed the limit of {} MB. Ask for less.",
                PAYLOAD_BYTES >> 20
            ),
        ),
        Err(error) => failed(
            FailureKind::OutcomeUnknown,
            format!(
                "The link to the server broke ({}), so the call may or may not have run. Check before trying again.",
                super::explain(&anyhow::Error::new(error))
            ),
        ),
    }
}

fn failed(kind: FailureKind, message: impl Into<String>) -> Outcome {
    Outcome::Failed(Failure::new(kind, message))
}
