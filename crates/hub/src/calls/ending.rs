//! The ways in which a call ends.

use std::mem;

use serde_json::json;
use tabmux_protocol::{
    Json,
    call::{Failure, FailureKind, Operation, Reply},
    log::{Excerpt, LogEnd},
    provider::{CallId, Order, Outcome},
};
use tabmux_schema::library;

use super::{Call, Finished, Landing, Navigation, Running, Stage, clip};
use crate::{Effect, Hub, ProviderId, provider::Provider};

/// How long the browser may take to say why a frame's port closed.
const CAUSE_WAIT_MS: f64 = 250.0;
/// How long a page that a tool navigated to may take, once loaded, to show that it has tools.
const LANDING_GRACE_MS: f64 = 300.0;
const LANDING_LIMIT_MS: f64 = 4_000.0;
const ROUTE_CHANGE_LIMIT_MS: f64 = 1_000.0;
const UNKNOWN: &str = "The outcome is unknown: check what it did before calling again.";

impl Hub {
    /// The only place where a call leaves the hub.
    pub(super) fn end(
        &mut self,
        id: CallId,
        outcome: Result<Finished, Failure>,
        notice: Option<String>,
    ) {
        let Some(call) = self.calls.open.remove(&id) else { return };
        if let Some(provider) = call.runner() {
            self.effects.push(Effect::Order(provider, Order::Cancel(id)));
        }
        if notice.is_some() {
            // The notice names tools, which the caller's list must have by then.
            self.publish();
        }
        let Call { asker, tab, mut entry, trace, .. } = call;
        let tab = tab.map(|tab| self.tab_handle(tab));
        entry.end = Some(LogEnd {
            duration_ms: self.now - entry.started,
            tab: tab.clone(),
            outcome: outcome
                .as_ref()
                .map(|finished| Excerpt::of(&finished.result))
                .map_err(Failure::clone),
            is_error: outcome.as_ref().map_or(true, |finished| finished.is_error),
            notice: notice.clone(),
            stack: trace.stack,
            console: trace.console,
            requests: trace.requests.into_iter().map(|(_, request)| request).collect(),
        });
        let outcome = outcome.map(|finished| finished.result);
        self.effects
            .push(Effect::Reply(asker.client, Reply { id: asker.id, outcome, tab, notice }));
        self.effects.push(Effect::Log(Box::new(entry)));
    }

    pub(super) fn fail(&mut self, id: CallId, kind: FailureKind, message: &str) {
        self.end(id, Err(Failure::new(kind, message)), None);
    }

    /// Takes the call's stage, so that ending it sends its provider no cancellation.
    fn take_stage(&mut self, id: CallId) -> Option<Stage> {
        self.calls.open.get_mut(&id).map(|call| mem::replace(&mut call.stage, Stage::Waiting))
    }

    fn set_stage(&mut self, id: CallId, stage: Stage) {
        self.calls.open.entry(id).and_modify(|call| call.stage = stage);
    }

    pub(crate) fn take_outcome(&mut self, provider: ProviderId, id: CallId, outcome: Outcome) {
        let Some(tab) = self.calls.run_by(provider, id).map(|call| call.tab) else { return };
        let Some(Stage::Running(running)) = self.take_stage(id) else { return };
        let outcome = self.finish(id, &running, outcome);
        let (leaving, limit) = match running.navigation {
            Some(Navigation::NewDocument) => (Some(provider), LANDING_LIMIT_MS),
            Some(Navigation::SameDocument) => (None, ROUTE_CHANGE_LIMIT_MS),
            None => {
                let changed =
                    self.registry.get(provider).is_some_and(|now| now.revision != running.revision);
                let notice = tab
                    .filter(|_| changed)
                    .map(|tab| format!("The page's tools changed. {}", self.tools_sentence(tab)));
                return self.end(id, outcome, notice);
            }
        };
        self.set_stage(
            id,
            Stage::Landing(Landing { leaving, since: self.now, limit: self.now + limit, outcome }),
        );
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
                return Err(Failure::new(failure.kind, clip(failure.message)));
            }
            Outcome::Threw { message, stack } => {
                self.calls.open.entry(id).and_modify(|call| call.trace.stack = stack.map(clip));
                return Err(Failure::new(
                    FailureKind::Threw,
                    format!("The tool failed: {}", clip(message)),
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
            match (&url, running.navigation, running.tool) {
                (None, ..) => {
                    self.fail(
                        id,
                        FailureKind::OutcomeUnknown,
                        &format!("The tool's server stopped during the call. {UNKNOWN}"),
                    );
                }
                (_, Some(Navigation::NewDocument), Some(tool)) => {
                    let text = "The tool navigated its page before it returned a result.";
                    let content = json!({ "content": [{ "type": "text", "text": text }] });
                    // A client holds even this result to the tool's `outputSchema`.
                    let outcome = tool
                        .result(&Json::of(&content))
                        .map(|result| Finished { result: result.json, is_error: result.is_error });
                    let limit = self.now + LANDING_LIMIT_MS;
                    self.set_stage(
                        id,
                        Stage::Landing(Landing { leaving: None, since: self.now, limit, outcome }),
                    );
                }
                (Some(url), ..) => {
                    self.set_stage(id, Stage::Lost { since: self.now, url: url.clone() })
                }
            }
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
            self.fail(
                id,
                FailureKind::OutcomeUnknown,
                &format!("{cause} during the call. {UNKNOWN}"),
            );
        }
    }

    pub(super) fn land(&mut self, id: CallId) {
        let Some(Call { stage: Stage::Landing(landing), tab: Some(tab), .. }) =
            self.calls.open.get_mut(&id)
        else {
            return;
        };
        let tab = *tab;
        if landing
            .leaving
            .take_if(|old| !self.registry.get(*old).is_some_and(Provider::is_connected))
            .is_some()
        {
            landing.since = self.now;
        }
        let (has_left, since, limit) = (landing.leaving.is_none(), landing.since, landing.limit);
        let settles_at = self.settles_at(tab, since, LANDING_GRACE_MS).filter(|_| has_left);
        if self.is_due(settles_at.map_or(limit, |moment| moment.min(limit))) {
            self.end_landing(id);
        }
    }

    fn end_landing(&mut self, id: CallId) {
        let Some(tab) = self.calls.open[&id].tab else { return };
        let Some(Stage::Landing(landing)) = self.take_stage(id) else { return };
        self.drop_left_behind(tab);
        let pending = if landing.leaving.is_some() {
            "A navigation has begun but not arrived yet. "
        } else {
            ""
        };
        let notice = format!("{pending}{}", self.whereabouts(tab));
        self.end(id, landing.outcome, Some(notice));
    }

    pub(super) fn time_out(&mut self, id: CallId) {
        let limit =
            format!("within the limit of {} s (a setting)", self.settings.call_timeout_seconds);
        let (kind, message) = match self.calls.open[&id].stage {
            Stage::Landing(_) => return self.end_landing(id),
            Stage::Asking { .. } => (
                FailureKind::Declined,
                format!("The user did not answer {limit}. The call did not run."),
            ),
            Stage::Waiting | Stage::Approved { .. } => (
                FailureKind::Unavailable,
                format!("The page was not ready {limit}. The call did not run."),
            ),
            Stage::Running(_) | Stage::Lost { .. } => (
                FailureKind::TimedOut,
                format!("The tool did not answer {limit}, and was told to stop. {UNKNOWN}"),
            ),
        };
        self.fail(id, kind, &message);
    }
}
