//! The one way in for every caller: resolve, permit, validate, wake, ask, dispatch.

use std::rc::Rc;

use tabmux_protocol::{
    Json,
    call::{Caller, Failure, FailureKind, Operation},
    catalog::TabState,
    panel::{Question, Subject},
    provider::{CallId, Order, Run},
    site::Rule,
};
use tabmux_schema::{Arguments, Tool};

use super::{Call, Running, Stage};
use crate::{
    Client, Effect, Hub, ProviderId,
    policy::shows,
    provider::{Kind, Provider},
    visits::Purpose,
};

const WAKE_LIMIT_MS: f64 = 3_000.0;

pub(super) struct Route {
    pub provider: ProviderId,
    pub origin: String,
    own_name: String,
    pub tool: Option<Rc<Tool>>,
}

impl Hub {
    pub(super) fn admit(&mut self, id: CallId) {
        if let Err(failure) = self.try_admit(id) {
            self.end(id, Err(failure), None);
        }
    }

    fn try_admit(&mut self, id: CallId) -> Result<(), Failure> {
        let call = &self.calls.open[&id];
        let route = self.resolve(call).ok_or_else(|| self.not_found(call))?;
        self.log_start(id, &route);
        let call = &self.calls.open[&id];
        let rule = self.policy.tool_rule(&route.origin, &route.own_name);
        if !shows(rule) {
            return Err(self.refusal(call, &route));
        }
        let (operation, unknown_keys) = own_operation(&call.operation, &route)?;
        let approved = matches!(call.stage, Stage::Approved { .. });
        // The user's own click is the confirmation.
        let must_ask = rule == Some(Rule::Ask) && !approved && call.entry.caller != Caller::Panel;
        let other_tab = if approved { None } else { self.check_tab_choice(id, &route)? };
        if self.make_ready(route.provider)? {
            let notices = unknown_keys.filter(|_| !must_ask).into_iter().chain(other_tab);
            self.calls.open.entry(id).and_modify(|call| call.notices.extend(notices));
            match must_ask {
                true => self.ask(id, route),
                false => self.dispatch(id, route, operation),
            }
        }
        Ok(())
    }

    fn resolve(&self, call: &Call) -> Option<Route> {
        let named_tab = match &call.named_tab {
            Some(handle) => Some(self.tab_of_handle(handle)?),
            None => None,
        };
        let eligible = |(id, provider): &(ProviderId, &Provider)| match call.stage {
            // An approval holds for the document that the user saw, and no other.
            Stage::Approved { provider: approved } => *id == approved && provider.is_connected(),
            _ => {
                named_tab.is_none_or(|tab| provider.tab() == Some(tab))
                    && (provider.is_shared() || matches!(call.asker.client, Client::Panel(_)))
            }
        };
        let (provider, found, own_name, tool) = match &call.operation {
            Operation::CallTool { name, .. } => {
                let (id, found) = self.best(self.registry.having(name).filter(eligible))?;
                let tool = &found.tools[name];
                (id, found, tool.definition.name.as_str(), Some(tool.clone()))
            }
            operation => {
                let (id, found, own_name) =
                    self.librarian(self.registry.all().filter(eligible), operation)?;
                (id, found, own_name, None)
            }
        };
        Some(Route { provider, origin: found.origin.clone(), own_name: own_name.to_owned(), tool })
    }

    fn log_start(&mut self, id: CallId, route: &Route) {
        let Some(call) = self.calls.open.get_mut(&id).filter(|call| call.entry.origin.is_empty())
        else {
            return;
        };
        call.entry.origin.clone_from(&route.origin);
        call.entry.own_name.clone_from(&route.own_name);
        if self.publisher.has_panels() {
            self.effects.push(Effect::Log(Box::new(call.entry.clone())));
        }
    }

    fn not_found(&self, call: &Call) -> Failure {
        let place = call.named_tab.as_ref().map_or(String::new(), |tab| format!(" in tab {tab}"));
        let mut message = format!(
            "{} is not available{place}: its page is closed or no longer offers it, or its site is \
             not allowed. It did not run. Use list_tabs or find_tools to see what is there.",
            call.entry.name
        );
        let waiting = self.waiting_origins();
        if !waiting.is_empty() {
            message += &format!(
                " Waiting for the user's approval in the Tabmux panel: {}.",
                waiting.join(", ")
            );
        }
        Failure::new(FailureKind::NotFound, message)
    }

    /// To an agent, a tool that it may not see is like one that does not exist.
    fn refusal(&self, call: &Call, route: &Route) -> Failure {
        if call.entry.caller != Caller::Panel {
            return self.not_found(call);
        }
        let subject = if shows(self.policy.site_rule(&route.origin)) {
            &route.own_name
        } else {
            &route.origin
        };
        Failure::new(
            FailureKind::NotAllowed,
            format!("{subject} is not allowed. Allow it under Sites, then run it again."),
        )
    }

    /// Whether the provider can take a call now. If not, starts whatever will make it so.
    fn make_ready(&mut self, id: ProviderId) -> Result<bool, Failure> {
        let Some(provider) = self.registry.get(id) else { return Ok(false) };
        if let Kind::Pin { url, container } = &provider.kind {
            self.start_visit(url.clone(), container.clone(), Purpose::Pin(provider.origin.clone()));
            return Ok(false);
        }
        let Some(tab) = provider.tab().and_then(|tab| self.tabs.get(&tab)) else { return Ok(true) };
        let (tab_id, woken_at) = (tab.info.id, tab.woken_at);
        let wake = match self.tab_state(tab) {
            TabState::Live => return Ok(provider.is_connected()),
            TabState::Frozen => Effect::Thaw(tab_id),
            TabState::Discarded => Effect::Reload(tab_id),
        };
        // An attempt that failed some time ago is worth repeating.
        let attempt =
            woken_at.filter(|at| self.now < at + 2.0 * WAKE_LIMIT_MS).unwrap_or_else(|| {
                self.effects.push(wake);
                self.now
            });
        self.tabs.entry(tab_id).and_modify(|tab| tab.woken_at = Some(attempt));
        if self.is_due(attempt + WAKE_LIMIT_MS) {
            let message = "The browser has put the tab to sleep and did not wake it. The call did \
                           not run. Ask the user to switch to that tab, then call again.";
            return Err(Failure::new(FailureKind::Unavailable, message));
        }
        Ok(false)
    }

    fn ask(&mut self, id: CallId, route: Route) {
        let Some(call) = self.calls.open.get_mut(&id) else { return };
        let subject = Subject::Call {
            caller: call.entry.caller.clone(),
            tool: route.own_name,
            arguments: call.operation.arguments().cloned().unwrap_or_else(Json::empty_object),
            annotations: route.tool.and_then(|tool| tool.definition.annotations.clone()),
        };
        let question =
            Box::new(Question { id, origin: route.origin, expires: call.deadline, subject });
        call.stage = Stage::Asking { provider: route.provider, question };
    }

    /// Whether `id` was a call's question.
    pub(crate) fn decide_call(&mut self, id: CallId, yes: bool) -> bool {
        let deadline = self.now + self.call_timeout_ms();
        let Some(call) = self.calls.open.get_mut(&id) else { return false };
        let Stage::Asking { provider, .. } = call.stage else { return false };
        if yes {
            // The time that the user took is not the tool's.
            (call.stage, call.deadline) = (Stage::Approved { provider }, deadline);
        } else {
            self.fail(id, FailureKind::Declined, "The user declined the call. It did not run.");
        }
        true
    }

    pub(super) fn void_if_gone(&mut self, id: CallId, provider: ProviderId) {
        if !self.registry.get(provider).is_some_and(Provider::is_connected) {
            let message = "The page went away before the user answered. The call did not run.";
            self.fail(id, FailureKind::Unavailable, message);
        }
    }

    fn dispatch(&mut self, id: CallId, route: Route, operation: Operation) {
        let (Some(call), Some(provider)) =
            (self.calls.open.get_mut(&id), self.registry.get(route.provider))
        else {
            return;
        };
        call.tab = provider.tab();
        call.stage = Stage::Running(Running {
            provider: route.provider,
            tool: route.tool,
            revision: provider.revision,
            moved: None,
            interrupted: false,
        });
        let mirror_as =
            self.settings.mirror_to_console.then(|| call.entry.caller.label().to_owned());
        let run = Run { call: id, operation, deadline: call.deadline, mirror_as };
        self.effects.push(Effect::Order(route.provider, Order::Run(run)));
    }

    /// The pinned page was opened, and these calls' tools did not appear.
    pub(crate) fn fail_calls_for_pin(&mut self, origin: &str, whereabouts: &str) {
        let waits_for_pin = |call: &Call| {
            let route = matches!(call.stage, Stage::Waiting).then(|| self.resolve(call)).flatten();
            let provider = route.and_then(|route| self.registry.get(route.provider));
            provider.is_some_and(|provider| {
                provider.origin == origin && matches!(provider.kind, Kind::Pin { .. })
            })
        };
        let message = format!(
            "The pinned page was reopened, but the tool did not appear; the user may have to sign \
             in. The call did not run. {whereabouts}"
        );
        for id in self.calls.matching(waits_for_pin) {
            self.fail(id, FailureKind::Unavailable, &message);
        }
    }

    /// Ends the calls that a changed rule no longer permits.
    pub(crate) fn revoke_calls(&mut self) {
        let is_revoked = |call: &Call| {
            !call.entry.origin.is_empty()
                && !shows(self.policy.tool_rule(&call.entry.origin, &call.entry.own_name))
        };
        for id in self.calls.matching(is_revoked) {
            self.cut_short(
                id,
                FailureKind::NotAllowed,
                "The user withdrew access during the call.",
            );
        }
    }
}

/// The operation in the provider's own terms, with checked arguments and any notice about those.
fn own_operation(
    operation: &Operation,
    route: &Route,
) -> Result<(Operation, Option<String>), Failure> {
    let name = route.own_name.clone();
    Ok(match (operation.arguments(), &route.tool) {
        (Some(arguments), Some(tool)) => {
            let Arguments { json, notice } = tool.check_arguments(arguments)?;
            (Operation::CallTool { name, arguments: json }, notice)
        }
        (Some(arguments), None) => {
            (Operation::GetPrompt { name, arguments: arguments.clone() }, None)
        }
        (None, _) => (Operation::ReadResource { uri: name }, None),
    })
}
