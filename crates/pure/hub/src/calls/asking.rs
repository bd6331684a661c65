//! A call that waits for the user's yes.

use tabmux_protocol::{
    CallId, Json, Origin,
    call::{Failure, FailureKind},
    question::Subject,
};

use super::{Stage, Target};
use crate::{
    Effect, Hub, ProviderId,
    access::Ground,
    provider::Provider,
    questions::{Settlement, Waiter},
};

impl Hub {
    pub(super) fn ask(
        &mut self,
        id: CallId,
        ground: Ground,
        target: &Target,
        own_name: String,
        provider: Option<ProviderId>,
    ) -> Result<(), Failure> {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        let question = match ground {
            Ground::ChatWrites => {
                let question = self.questions.ask_in_chat(id);
                self.effects.push(Effect::Confirm(call.asker, question, Vec::new()));
                question
            }
            Ground::Rule => {
                let subject = Subject::Call {
                    caller: call.entry.caller.clone(),
                    origin: target.origin.clone(),
                    tool: own_name,
                    arguments: call
                        .operation
                        .arguments()
                        .cloned()
                        .unwrap_or_else(Json::empty_object),
                    annotations: target.tool().and_then(|tool| tool.definition.annotations.clone()),
                };
                self.questions.ask(subject, call.deadline, Waiter::Call(id)).map_err(|full| {
                    Failure::new(
                        FailureKind::Limit,
                        format!("{} The call did not run.", full.message()),
                    )
                })?
            }
        };
        call.stage = Stage::Asking { provider, question };
        Ok(())
    }

    pub(crate) fn settle_call(&mut self, id: CallId, settlement: Settlement, is_in_chat: bool) {
        let (deadline, limit) = (self.now + self.call_timeout_ms(), self.time_limit());
        let Some(call) = self.calls.open.get_mut(&id) else { return };
        let provider = match call.stage {
            Stage::Asking { provider, .. } => provider,
            Stage::Proposing(_) => return self.settle_proposal(id, settlement),
            Stage::Working(_) => return self.settle_work(id, settlement, is_in_chat),
            Stage::Requesting(_) => return self.settle_access_request(id, settlement),
            _ => return,
        };
        let message = match settlement {
            Settlement::Agreed { consent, always } => {
                // The time that the user took is not the tool's.
                (call.stage, call.deadline) = (Stage::Approved { provider, consent }, deadline);
                if let Some(Target { origin, .. }) =
                    call.target.clone().filter(|_| always && is_in_chat)
                {
                    self.trust_in_chat(&origin);
                }
                return;
            }
            Settlement::Unanswered => {
                format!("The user did not answer {limit}. The call did not run.")
            }
            Settlement::Declined | Settlement::Withdrawn => {
                "The user declined the call. It did not run. Do not try it again unless they ask."
                    .into()
            }
        };
        self.fail(id, FailureKind::Declined, &message);
    }

    pub(super) fn trust_in_chat(&mut self, origin: &Origin) {
        self.access.records.edit(origin).chat_trusted = true;
        self.site_changed(origin);
    }

    pub(super) fn void_if_gone(&mut self, id: CallId, provider: Option<ProviderId>) {
        if provider.is_some_and(|it| !self.registry.get(it).is_some_and(Provider::is_connected)) {
            let message = "The page went away before the user answered. The call did not run.";
            self.fail(id, FailureKind::Unavailable, message);
        }
    }
}
