//! One call to a server.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rmcp::{
    Peer, RoleClient,
    model::{ClientRequest, CustomRequest, ErrorCode},
    service::PeerRequestOptions,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabmux_protocol::{
    CallId, Json, ServerKey,
    call::{Failure, FailureKind, Operation, UNKNOWN},
    provider::{Outcome, Run},
};
use tokio::{sync::oneshot, time::sleep};

use super::{
    listener::Listener,
    progress::{Progress, RELEASE_INTERVAL},
};
use crate::link::{Cause, Fault, result_of};

/// How often a server may ask for its request again, with the state that it gives.
const ROUNDS: u32 = 20;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(20);

pub fn request(method: &str, params: Value) -> ClientRequest {
    ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)))
}

/// Gives `None` if the sender of `cancelled` is dropped first.
pub async fn perform(
    run: &Run,
    peer: &Peer<RoleClient>,
    listener: &Listener,
    mut cancelled: oneshot::Receiver<()>,
) -> Option<Result<Outcome, Fault>> {
    let refuse = |kind, message: String| Some(Ok(failed(kind, message)));
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    if now.as_secs_f64() * 1000.0 > run.deadline {
        return refuse(
            FailureKind::TimedOut,
            "The call reached its server too late, and did not run.".into(),
        );
    }
    let mut state = None;
    for round in 0..ROUNDS {
        let request = match request_for(&run.operation, state) {
            Ok(request) => request,
            Err(error) => {
                return refuse(FailureKind::Limit, format!("Unreadable arguments: {error}."));
            }
        };
        let result = match exchange(run.call, request, peer, listener, &mut cancelled).await? {
            Ok(result) => result,
            Err(fault) => return Some(Err(fault)),
        };
        state = match Unfinished::of(&result) {
            None => return Some(Ok(Outcome::Returned(result))),
            Some(unfinished) if unfinished.can_go_on() => unfinished.request_state,
            Some(unfinished) => return refuse(FailureKind::Threw, unfinished.explain()),
        };
        tokio::select! {
            () = sleep(PAUSE_PER_ROUND * round) => {}
            _ = &mut cancelled => return None,
        }
    }
    let message =
        format!("The server asked for the call again {ROUNDS} times, and never finished it.");
    refuse(FailureKind::OutcomeUnknown, format!("{message} {UNKNOWN}"))
}

async fn exchange(
    call: CallId,
    request: ClientRequest,
    peer: &Peer<RoleClient>,
    listener: &Listener,
    cancelled: &mut oneshot::Receiver<()>,
) -> Option<Result<Json, Fault>> {
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
    let Ok(mut sent) = sent else {
        return Some(Err(Fault::new(Cause::Unreachable, "it has stopped")));
    };
    listener.progress_tokens().insert(sent.progress_token.clone(), Progress::new(call));
    let answer = loop {
        tokio::select! {
            answer = &mut sent.rx => break Some(answer),
            _ = &mut *cancelled => break None,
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
    Some(answer?.map_or_else(|_| Err(Fault::closed()), |answer| Ok(result_of(answer?))))
}

fn request_for(operation: &Operation, state: Option<String>) -> serde_json::Result<ClientRequest> {
    let (method, mut params) = match operation {
        Operation::CallTool { name, .. } => ("tools/call", json!({ "name": name })),
        Operation::GetPrompt { name, .. } => ("prompts/get", json!({ "name": name })),
        Operation::ReadResource { uri } => ("resources/read", json!({ "uri": uri })),
    };
    if let Some(arguments) = operation.arguments() {
        params["arguments"] = arguments.parse()?;
    }
    if let Some(state) = state {
        params["requestState"] = state.into();
    }
    Ok(request(method, params))
}

/// A result of the type `input_required`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Unfinished {
    result_type: String,
    request_state: Option<String>,
    input_requests: Option<Map<String, Value>>,
}

impl Unfinished {
    const TYPE: &str = "input_required";

    fn of(result: &Json) -> Option<Self> {
        let read = result.text().contains(Self::TYPE).then(|| result.parse::<Self>().ok())?;
        read.filter(|read| read.result_type == Self::TYPE)
    }

    fn can_go_on(&self) -> bool {
        self.request_state.is_some() && self.input_requests.as_ref().is_none_or(Map::is_empty)
    }

    fn explain(&self) -> String {
        let requests = self.input_requests.iter().flat_map(Map::values);
        let asked =
            requests.filter_map(|it| it["params"]["message"].as_str().or(it["method"].as_str()));
        let asked: String = asked.map(|question| format!(" It asks: {question}")).collect();
        format!("The server needs more input to finish the call, which Tabmux cannot give.{asked}")
    }
}

/// What the caller is told of a fault.
pub fn outcome_of(fault: &Fault, operation: &Operation, key: &ServerKey) -> Outcome {
    let is_missing = fault.code == Some(ErrorCode::RESOURCE_NOT_FOUND.0);
    let is_invalid = fault.code == Some(ErrorCode::INVALID_PARAMS.0);
    let reads = matches!(operation, Operation::ReadResource { .. });
    let (kind, consequence) = match fault.cause {
        Cause::Error(_) | Cause::Refused if reads && (is_missing || is_invalid) => {
            (FailureKind::NotFound, "There is no such resource.")
        }
        Cause::Error(_) | Cause::Refused if is_invalid => {
            (FailureKind::InvalidArguments, "Mend the call, and try again.")
        }
        Cause::Error(_) => return Outcome::Threw { message: fault.text.clone(), stack: None },
        Cause::Throttled => {
            (FailureKind::Unavailable, "The call did not run. Wait, and try again.")
        }
        Cause::Refused | Cause::NeedsSignIn | Cause::Unreachable => {
            (FailureKind::Unavailable, "The call did not run.")
        }
        Cause::TooLarge => (FailureKind::Limit, "The tool ran. Ask for less."),
        Cause::Failing | Cause::Broken | Cause::Unreadable => {
            (FailureKind::OutcomeUnknown, UNKNOWN)
        }
    };
    failed(kind, format!("The server \"{key}\" gave no result: {fault}. {consequence}"))
}

fn failed(kind: FailureKind, message: String) -> Outcome {
    Outcome::Failed(Failure::new(kind, message))
}
