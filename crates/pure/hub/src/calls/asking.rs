//! A call that waits for the user's yes.

use tabmux_protocol::{
    CallId, Json, Origin, QuestionId,
    call::{Failure, FailureKind},
    chat::Confirmation,
    question::Subject,
    site::Rule,
};
use tabmux_schema::Tool;

use super::{Stage, Target, clip};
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
        let call = &self.calls.open[&id];
        let tab = provider.and_then(|it| self.tabs.get(&self.registry.get(it)?.tab()?));
        let question = match ground {
            Ground::ChatWrites | Ground::ChatCarries => {
                self.ask_in_chat(id, &target.origin, Vec::new())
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
                    description: target.tool().map(|tool| clip(&tool.definition.description)),
                    tab: tab.map(|tab| clip(&tab.info.title)),
                };
                self.questions.ask(subject, call.deadline, Waiter::Call(id)).map_err(|full| {
                    Failure::new(
                        FailureKind::Limit,
                        format!("{} The call did not run.", full.message()),
                    )
                })?
            }
        };
        self.set_stage(id, Stage::Asking { provider, question });
        Ok(())
    }

    pub(super) fn ask_in_chat(
        &mut self,
        id: CallId,
        site: &Origin,
        steps: Vec<String>,
    ) -> QuestionId {
        let (question, call) = (self.questions.ask_in_chat(id), &self.calls.open[&id]);
        let carried_from = call.scope.carried_to(site);
        let confirmation = Confirmation { question, site: site.clone(), steps, carried_from };
        self.effects.push(Effect::Confirm(call.asker, confirmation));
        question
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
                match call.target.clone().filter(|_| always) {
                    Some(target) if is_in_chat => self.trust_in_chat(&target.origin),
                    Some(target) => {
                        target.tool().into_iter().for_each(|tool| self.allow_tool(tool))
                    }
                    None => {}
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

    fn allow_tool(&mut self, tool: &Tool) {
        let rules = &mut self.access.records.edit(&tool.origin).tool_rules;
        rules.insert(tool.definition.name.clone(), Rule::Allow);
        self.site_changed(&tool.origin);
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
