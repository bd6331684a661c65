//! The ways in which a call ends.

use std::mem;

use serde_json::{Value, json};
use tabmux_protocol::{
    CallId, Json,
    call::{Failure, FailureKind, Operation, Reply, UNKNOWN, is_cut_off},
    log::{Excerpt, LogEnd},
    provider::Outcome,
    site::Rule,
    stack,
};
use tabmux_schema::library;

use super::{AwaitedArrival, Call, Finished, Move, Running, Stage, clip};
use crate::{Effect, Hub, ProviderId, provider::Provider, visits::Purpose};

/// How long the browser may take to say why a frame's port closed.
const CAUSE_WAIT_MS: f64 = 250.0;
const LEFT: &str = "The page was being left during the call, which cuts off its requests.";

pub(super) fn unknown(cause: &str) -> Failure {
    Failure::new(FailureKind::OutcomeUnknown, format!("{cause} {UNKNOWN}"))
}

impl Hub {
    /// The only place where a call leaves the hub.
    pub(super) fn end(
        &mut self,
        id: CallId,
        outcome: Result<Finished, Failure>,
        notice: Option<String>,
    ) {
        let Some(mut call) = self.calls.open.remove(&id) else { return };
        if let Some(provider) = call.runner() {
            self.effects.push(Effect::Cancel(provider, id));
        }
        if let Some(question) = call.question() {
            self.questions.retract(question);
        }
        if let Stage::Working(work) = &call.stage {
            call.entry.arguments = work.logged_arguments();
        }
        if notice.is_some() {
            // The notice names tools, which the caller's list must have by then.
            self.publish();
        }
        let Call { asker, tab, mut notices, mut entry, trace, cause_for_user, mut sources, .. } =
            call;
        // One that was blocked meanwhile is not named, and nothing of it is in the reply.
        sources.retain(|site| self.access.records.site_rule(site) != Some(Rule::Block));
        notices.extend(notice);
        let notice = (!notices.is_empty()).then(|| notices.join(" "));
        let tab = tab.map(|tab| self.tab_handle(tab));
        let is_error = outcome.as_ref().map_or(true, |finished| finished.is_error);
        let shown_trace = is_error.then(|| trace.for_caller()).flatten();
        entry.end = Some(LogEnd {
            duration_ms: self.now - entry.started,
            tab: tab.clone(),
            outcome: outcome
                .as_ref()
                .map(|finished| Excerpt::of(&finished.result))
                .map_err(|failure| cause_for_user.unwrap_or_else(|| failure.clone())),
            is_error,
            notice: notice.clone(),
            stack: trace.stack,
            console: trace.console,
            requests: trace.requests.into_iter().map(|(_, request)| request).collect(),
        });
        let outcome = outcome.map(|finished| finished.result);
        let reply = Reply { id: asker.id, outcome, tab, notice, trace: shown_trace, sources };
        self.effects.push(Effect::Reply(asker.client, reply));
        self.effects.push(Effect::Log(Box::new(entry)));
    }

    pub(super) fn fail(&mut self, id: CallId, kind: FailureKind, message: &str) {
        self.end(id, Err(Failure::new(kind, message)), None);
    }

    /// Fails a call at whatever stage it is, and says what that means for its work.
    pub(super) fn cut_short(&mut self, id: CallId, kind: FailureKind, cause: &str) {
        let fate = match &self.calls.open[&id].stage {
            Stage::Proposing(proposing) => proposing.fate(),
            Stage::Working(work) => &work.fate(),
            Stage::Placing(_) => "It did not run.",
            Stage::Saving(saving) if saving.question.is_some() => "Nothing is stored.",
            Stage::Saving(_) => UNKNOWN,
            Stage::Waiting
            | Stage::Asking { .. }
            | Stage::Approved { .. }
            | Stage::Requesting(_) => "It did not run.",
            Stage::Opening | Stage::Running(_) | Stage::Lost { .. } | Stage::Navigating(_) => {
                UNKNOWN
            }
        };
        self.fail(id, kind, &format!("{cause} {fate}"));
    }

    /// Takes the call's stage, so that ending it sends its provider no cancellation.
    pub(super) fn take_stage(&mut self, id: CallId) -> Option<Stage> {
        self.calls.open.get_mut(&id).map(|call| mem::replace(&mut call.stage, Stage::Waiting))
    }

    pub(super) fn set_stage(&mut self, id: CallId, stage: Stage) {
        self.calls.open.entry(id).and_modify(|call| call.stage = stage);
    }

    pub(crate) fn take_outcome(&mut self, provider: ProviderId, id: CallId, outcome: Outcome) {
        let Some(tab) = self.calls.run_by(provider, id).map(|call| call.tab) else { return };
        let Some(Stage::Running(running)) = self.take_stage(id) else { return };
        let has_result = !matches!(&outcome, Outcome::Returned(json) if json.text() == "null");
        let outcome = self.finish(id, &running, outcome);
        let outcome = self.doubt(id, &running, outcome, has_result);
        if let Some(moved) = running.moved {
            let awaited =
                AwaitedArrival::new(running.permit, moved, provider, outcome, has_result, self.now);
            return self.set_stage(id, Stage::Navigating(awaited));
        }
        let changed =
            self.registry.get(provider).is_some_and(|now| now.revision != running.revision);
        let notice = tab.filter(|_| changed).map(|tab| {
            format!(
                "The page's tools changed. {}",
                self.tools_sentence(self.calls.open[&id].party(), tab)
            )
        });
        self.end(id, outcome, notice);
    }

    /// A tool whose request was cut off knows nothing of its fate, whatever it says.
    fn doubt(
        &mut self,
        id: CallId,
        running: &Running,
        outcome: Result<Finished, Failure>,
        has_result: bool,
    ) -> Result<Finished, Failure> {
        let error = match &outcome {
            Err(failure) if failure.kind == FailureKind::Threw => Some(failure.message.clone()),
            Ok(finished) if finished.is_error && has_result => Some(finished.text()),
            Ok(_) if running.interrupted => None,
            _ => return outcome,
        };
        let may_write = running.tool.as_ref().is_some_and(|tool| !tool.definition.is_read_only());
        match error {
            Some(error) if running.interrupted => {
                Err(unknown(&format!("{LEFT} It then gave this error: {}.", json!(error))))
            }
            Some(error) if may_write && is_cut_off(&error) => Err(unknown(&format!(
                "A request got no answer, and may still have been carried out: {}.",
                json!(error)
            ))),
            None if may_write && has_result => {
                let notice =
                    format!("{LEFT} If the result tells of a failure, check what the tool did.");
                self.calls.open.entry(id).and_modify(|call| call.notices.push(notice));
                outcome
            }
            None if may_write && running.moved != Some(Move::NewDocument) => {
                Err(unknown(&format!("{LEFT} The tool gave no result.")))
            }
            _ => outcome,
        }
    }

    /// Makes a valid MCP result, or a failure, of what the provider gave.
    fn finish(
        &mut self,
        id: CallId,
        running: &Running,
        outcome: Outcome,
    ) -> Result<Finished, Failure> {
        let returned = match outcome {
            Outcome::Returned(returned) => returned,
            Outcome::Failed(failure) => {
                return Err(Failure::new(failure.kind, clip(&failure.message)));
            }
            Outcome::Threw { message, stack } => {
                let stack = stack.map(|stack| stack::of_page(&clip(&stack)));
                self.calls.open.entry(id).and_modify(|call| call.trace.stack = stack);
                return Err(Failure::new(
                    FailureKind::Threw,
                    format!("The tool failed: {}", clip(&message)),
                ));
            }
        };
        let Some(tool) = &running.tool else {
            let result = match self.calls.open[&id].operation {
                Operation::ReadResource { .. } => library::resource_result(&returned),
                _ => library::prompt_result(&returned),
            };
            return Ok(Finished { result: result?, is_error: false });
        };
        let result = tool.result(&returned)?;
        if let (Some(problem), Some(provider)) =
            (result.problem, self.registry.get_mut(running.provider))
        {
            provider.result_problems.insert(tool.name.clone(), problem);
            self.registry.stale.names.insert(tool.name.clone());
        }
        Ok(Finished { result: result.json, is_error: result.is_error })
    }

    pub(crate) fn lose_calls_of(&mut self, provider: ProviderId) {
        let url = self
            .registry
            .get(provider)
            .and_then(Provider::frame)
            .map(|frame| frame.tab_url.clone());
        for id in self.calls.matching(|call| call.runner() == Some(provider)) {
            let Some(Stage::Running(running)) = self.take_stage(id) else { continue };
            let Some(url) = url.clone() else {
                self.end(id, Err(unknown("The tool's server stopped during the call.")), None);
                continue;
            };
            let (moved, outcome) = match (running.moved, running.tool) {
                (Some(moved @ Move::NewDocument), Some(tool)) => {
                    let text = "The tool navigated its page before it returned a result.";
                    let content = json!({ "content": [{ "type": "text", "text": text }] });
                    // A client holds even this result to the tool's `outputSchema`.
                    let result = tool.result(&Json::of(&content));
                    (
                        moved,
                        result.map(|result| Finished {
                            result: result.json,
                            is_error: result.is_error,
                        }),
                    )
                }
                (Some(moved @ Move::Suspected), _) => {
                    (moved, Err(unknown("The page navigated before the tool gave a result.")))
                }
                _ => {
                    self.set_stage(id, Stage::Lost { since: self.now, url });
                    continue;
                }
            };
            self.set_stage(
                id,
                Stage::Navigating(AwaitedArrival::new(
                    running.permit,
                    moved,
                    provider,
                    outcome,
                    false,
                    self.now,
                )),
            );
        }
    }

    pub(super) fn explain_loss(&mut self, id: CallId) {
        let Call { stage: Stage::Lost { since, ref url }, tab: Some(tab), .. } =
            self.calls.open[&id]
        else {
            return;
        };
        let cause = match self.tabs.get(&tab).map(|tab| &tab.info) {
            None => Some("The tab was closed"),
            Some(info) if info.discarded => Some("The browser discarded the tab"),
            Some(info) if info.loading && info.url == *url => Some("The page reloaded"),
            Some(info) if info.loading => Some("The tab navigated away"),
            Some(_) => None,
        };
        if cause.is_some() || self.is_due(since + CAUSE_WAIT_MS) {
            let cause = cause.unwrap_or("The page crashed, reloaded or was left");
            self.end(id, Err(unknown(&format!("{cause} during the call."))), None);
        }
    }

    pub(super) fn time_limit(&self) -> String {
        format!("within the limit of {} s (a setting)", self.settings.call_timeout_seconds)
    }

    pub(super) fn time_out(&mut self, id: CallId) {
        let limit = self.time_limit();
        let (kind, message) = match self.calls.open[&id].stage {
            Stage::Navigating(_) => return self.end_navigated(id),
            Stage::Opening => return self.cut_visit_short(&Purpose::OpenPage(id)),
            Stage::Proposing(_) | Stage::Working(_) | Stage::Requesting(_) => {
                return self.cut_short(
                    id,
                    FailureKind::TimedOut,
                    &format!("The call did not end {limit}."),
                );
            }
            Stage::Saving(_) => {
                (FailureKind::TimedOut, format!("The store did not answer {limit}. {UNKNOWN}"))
            }
            Stage::Waiting | Stage::Asking { .. } | Stage::Approved { .. } | Stage::Placing(_) => (
                FailureKind::Unavailable,
                format!("The page was not ready {limit}. The call did not run."),
            ),
            Stage::Running(ref running) if self.stalls.is_blocked(running.provider) => {
                return self.end_blocked(id);
            }
            Stage::Running(_) | Stage::Lost { .. } => (
                FailureKind::TimedOut,
                format!("The tool did not answer {limit}, and was told to stop. {UNKNOWN}"),
            ),
        };
        self.fail(id, kind, &message);
    }
}

impl Finished {
    fn text(&self) -> String {
        #[derive(Default, serde::Deserialize)]
        struct Said {
            content: Vec<Value>,
        }
        let said: Said = self.result.parse().unwrap_or_default();
        let blocks = said.content.iter();
        clip(&blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"))
    }
}
