//! The one way in for every call: resolve, permit, validate, wake, ask, dispatch.

use std::rc::Rc;

use tabmux_protocol::{
    CallId, Origin, TabId,
    call::{Failure, FailureKind, Operation},
    catalog::TabState,
    provider::{Order, Run},
    recipe::Recipe,
};
use tabmux_schema::{Arguments, Tool, library};
use tabmux_toolset::{
    answers::STOPPED,
    builtin::OPEN_PAGE,
    control::{self, PROPOSE_SCRIPT, REQUEST_ACCESS},
};

use super::{Call, Running, Stage, Target, TargetKind};
use crate::{
    Client, Effect, Hub, Permit, ProviderId, Touch,
    access::{Action, Refusal, Verdict},
    provider::{Kind, Provider},
    servers::Prospect,
    visits::{NoTab, Purpose},
};

const WAKE_LIMIT_MS: f64 = 3_000.0;
const SERVER_START_LIMIT_MS: f64 = 5_000.0;

pub(super) struct Route {
    pub provider: ProviderId,
    pub own_name: String,
    pub target: Target,
    pub recipe: Option<Rc<Recipe>>,
}

/// Arguments that a tool has accepted. They may be huge, and a waiting call is tried at each event.
pub(super) struct Checked {
    by: Rc<Tool>,
    arguments: Arguments,
}

impl Hub {
    pub(super) fn admit(&mut self, id: CallId) {
        let operation = &self.calls.open[&id].operation;
        let mut own_tools = control::NAMES.into_iter().chain([OPEN_PAGE]);
        let admitted = match (own_tools.find(|name| *name == operation.target()), operation) {
            (Some(name), Operation::CallTool { arguments, .. }) => {
                let arguments = &arguments.clone();
                match name {
                    OPEN_PAGE => self.try_to_open_page(id, arguments),
                    REQUEST_ACCESS => self.request_access(id, arguments),
                    PROPOSE_SCRIPT => self.propose_script(id, arguments),
                    _ => self.start_work(id, name, arguments),
                }
            }
            _ => self.try_admit(id),
        };
        if let Err(failure) = admitted {
            self.end(id, Err(failure), None);
        }
    }

    fn try_admit(&mut self, id: CallId) -> Result<(), Failure> {
        let call = &self.calls.open[&id];
        let route = match self.resolve(call) {
            None if self.recipes.is_loading() => return Ok(()),
            None => return self.await_server(id),
            Some(route) => route,
        };
        route.recipe.iter().for_each(|recipe| self.mask_recipe_arguments(id, recipe));
        let verdict = self.judge(id, &route.target, &route.own_name);
        if let Verdict::Refuse(refusal) = verdict {
            let cause = cause_for_user(&route, refusal);
            self.calls.open.entry(id).and_modify(|call| call.cause_for_user = cause);
            return Err(self.refusal(&self.calls.open[&id], &route, refusal));
        }
        let (operation, unknown_keys) = self.own_operation(id, &route)?;
        let is_approved = matches!(self.calls.open[&id].stage, Stage::Approved { .. });
        let other_tab = if is_approved { None } else { self.check_tab_choice(id, &route)? };
        if !self.make_ready(id, route.provider)? {
            return Ok(());
        }
        let runs_now = matches!(verdict, Verdict::Permit(_));
        let notices = unknown_keys.filter(|_| runs_now).into_iter().chain(other_tab);
        self.calls.open.entry(id).and_modify(|call| call.notices.extend(notices));
        match verdict {
            Verdict::Permit(permit) => match (route.recipe.clone(), operation) {
                (Some(recipe), Operation::CallTool { arguments, .. }) => {
                    self.start_recipe(id, permit, recipe, arguments)?;
                }
                (_, operation) => self.dispatch(id, permit, route, operation),
            },
            Verdict::Ask(conditional) => {
                self.ask(
                    id,
                    conditional.ground,
                    &route.target,
                    route.own_name,
                    Some(route.provider),
                )?;
            }
            Verdict::Refuse(_) => {}
        }
        Ok(())
    }

    /// The gate's verdict on the call, with the user's yes counted in.
    pub(super) fn judge(&mut self, id: CallId, target: &Target, own_name: &str) -> Verdict {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        if call.target.replace(target.clone()).is_none() {
            (call.entry.origin, call.entry.own_name) = (target.origin.clone(), own_name.to_owned());
            self.effects.push(Effect::Log(Box::new(call.entry.clone())));
        }
        match (self.access.decide(call.party(), target.action(), &target.origin), &call.stage) {
            (Verdict::Ask(conditional), Stage::Approved { consent, .. }) => {
                Verdict::Permit(conditional.meet(consent))
            }
            (verdict, _) => verdict,
        }
    }

    fn resolve(&self, call: &Call) -> Option<Route> {
        let named_tab = match &call.named_tab {
            Some(handle) => Some(self.tab_of_handle(handle)?),
            None => None,
        };
        let eligible = |(id, provider): &(ProviderId, &Provider)| match call.stage {
            // An approval holds for the document that the user saw, and no other.
            Stage::Approved { provider: seen, .. } => Some(*id) == seen && provider.is_connected(),
            _ if matches!(provider.kind, Kind::Recipes) => true,
            _ => named_tab.is_none_or(|tab| provider.tab() == Some(tab)),
        };
        let (provider, found, own_name, kind) = match &call.operation {
            Operation::CallTool { name, .. } => {
                let (id, found) = self.best(self.registry.having(name).filter(eligible))?;
                let tool = &found.tools[name];
                let kind = if matches!(found.kind, Kind::Recipes) {
                    TargetKind::Recipe
                } else {
                    TargetKind::Tool
                };
                (id, found, tool.definition.name.as_str(), kind(tool.clone()))
            }
            operation => {
                let (id, found, own_name) =
                    self.library_provider(self.registry.all().filter(eligible), operation)?;
                (id, found, own_name, TargetKind::Library)
            }
        };
        let target = Target { origin: found.origin.clone(), kind };
        let recipe = target.tool().and_then(|tool| self.recipe_of(found, tool)).cloned();
        Some(Route { provider, own_name: own_name.to_owned(), target, recipe })
    }

    /// The operation in the provider's own terms, with checked arguments and any notice about those.
    fn own_operation(
        &mut self,
        id: CallId,
        route: &Route,
    ) -> Result<(Operation, Option<String>), Failure> {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        let name = route.own_name.clone();
        Ok(match (call.operation.arguments(), route.target.tool()) {
            (Some(arguments), Some(tool)) => {
                let still_holds = |checked: &Checked| {
                    Rc::ptr_eq(&checked.by, tool) || checked.by.definition == tool.definition
                };
                let checked = match call.checked.take().filter(still_holds) {
                    Some(checked) => checked,
                    None => {
                        Checked { by: tool.clone(), arguments: tool.check_arguments(arguments)? }
                    }
                };
                let Arguments { json, notice } = &call.checked.insert(checked).arguments;
                (Operation::tool(name, json.clone()), notice.clone())
            }
            (Some(arguments), None) => {
                let prompts = self.registry.get(route.provider).map(|it| &it.library.prompts);
                let prompt = prompts.into_iter().flatten().find(|it| it.own_name == name);
                prompt.map_or(Ok(()), |it| library::check_prompt_arguments(it, arguments))?;
                (Operation::GetPrompt { name, arguments: arguments.clone() }, None)
            }
            (None, _) => (Operation::ReadResource { uri: name }, None),
        })
    }

    /// Fails a call whose tool is not there, unless a local server may be about to offer it.
    fn await_server(&mut self, id: CallId) -> Result<(), Failure> {
        let call = &self.calls.open[&id];
        let limit = call.entry.started + SERVER_START_LIMIT_MS;
        let may_wait = matches!(call.stage, Stage::Waiting) && limit > self.now;
        match self.server_prospect(call.party(), &call.entry.name, call.retried_after) {
            Prospect::Retry(permit, key, failures) if may_wait => {
                self.effects.push(Effect::Touch(permit, Touch::RetryServer(key)));
                self.calls.open.entry(id).and_modify(|call| call.retried_after = Some(failures));
            }
            Prospect::Wait if may_wait => {}
            _ => return Err(self.not_found(call)),
        }
        self.is_due(limit);
        Ok(())
    }

    fn not_found(&self, call: &Call) -> Failure {
        if let Some(failure) = self.server_trouble(call.party(), &call.entry.name) {
            return failure;
        }
        let place = call.named_tab.as_ref().map_or(String::new(), |tab| format!(" in tab {tab}"));
        let mut message = format!(
            "{} is not available{place}: its page is closed or no longer offers it, or its site is \
             not allowed. It did not run. Use list_tabs or find_tools to see what is there.",
            call.entry.name
        );
        let waiting = self.waiting_origins(call.party());
        if !waiting.is_empty() {
            message += &format!(
                " Waiting for the user's approval in the Tabmux panel: {}.",
                waiting.iter().map(|origin| &**origin).collect::<Vec<_>>().join(", ")
            );
        }
        self.servers_mistake().iter().for_each(|mistake| message += &format!(" {mistake}"));
        Failure::new(FailureKind::NotFound, message)
    }

    /// To an agent, a tool that it may not see is like one that does not exist.
    fn refusal(&self, call: &Call, route: &Route, refusal: Refusal) -> Failure {
        let subject = match (call.asker.client, refusal) {
            (_, Refusal::ControlStopped) => {
                let message = format!("{STOPPED} That holds for recipes too. It did not run.");
                return Failure::new(FailureKind::NotAllowed, message);
            }
            (Client::Host(_) | Client::Chat(_), _) => return self.not_found(call),
            (Client::Panel(_), Refusal::ToolBlocked) => &*route.own_name,
            (Client::Panel(_), _) => &*route.target.origin,
        };
        let message = format!("{subject} is not allowed. Allow it under Sites, then run it again.");
        Failure::new(FailureKind::NotAllowed, message)
    }

    /// Whether the provider can take a call now. If not, starts whatever will make it so.
    fn make_ready(&mut self, id: CallId, page: ProviderId) -> Result<bool, Failure> {
        let Some(provider) = self.registry.get(page) else { return Ok(false) };
        let call = &self.calls.open[&id];
        let permit = || {
            let permit = self.access.permit(call.party(), Action::SeeSite, &provider.origin);
            permit.ok_or_else(|| self.not_found(call))
        };
        if let Kind::Pin { url, container } = &provider.kind {
            let purpose = Purpose::Pin(provider.origin.clone());
            self.start_visit(permit()?, url.clone(), container.clone(), purpose);
            return Ok(false);
        }
        let Some(tab) = provider.tab().and_then(|tab| self.tabs.get(&tab)) else { return Ok(true) };
        let (tab_id, woken_at) = (tab.info.id, tab.woken_at);
        let wake = match self.tab_state(tab) {
            TabState::Live | TabState::Unresponsive => {
                return Ok(provider.is_connected() && self.stalls.admits(page)?);
            }
            TabState::Frozen => Effect::Touch(permit()?, Touch::Thaw(tab_id)),
            TabState::Discarded => Effect::Touch(permit()?, Touch::Reload(tab_id)),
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

    fn dispatch(&mut self, id: CallId, permit: Permit, route: Route, operation: Operation) {
        let (Some(call), Some(provider)) =
            (self.calls.open.get_mut(&id), self.registry.get(route.provider))
        else {
            return;
        };
        (call.tab, call.checked) = (provider.tab(), None);
        call.note_source(&permit);
        call.stage = Stage::Running(Running {
            permit: permit.clone(),
            provider: route.provider,
            tool: route.target.tool().cloned(),
            revision: provider.revision,
            moved: None,
            interrupted: false,
        });
        let mirror_as =
            self.settings.mirror_to_console.then(|| call.entry.caller.label().to_owned());
        let deadline = self.watch_for_stall(id, route.provider);
        let run = Run { call: id, operation, deadline, mirror_as };
        self.effects.push(Effect::Touch(permit, Touch::Order(route.provider, Order::Run(run))));
    }

    /// The pinned page was opened, and these calls' tools did not appear.
    pub(crate) fn fail_calls_for_pin(&mut self, origin: &Origin, tab: &Result<TabId, NoTab>) {
        let waits_for_pin = |call: &Call| {
            // One that has yet to be judged may not know of the site.
            let waits = matches!(call.stage, Stage::Waiting) && call.target.is_some();
            let route = waits.then(|| self.resolve(call)).flatten();
            let provider = route.and_then(|route| self.registry.get(route.provider));
            provider.is_some_and(|provider| {
                provider.origin == *origin && matches!(provider.kind, Kind::Pin { .. })
            })
        };
        for id in self.calls.matching(waits_for_pin) {
            let party = self.calls.open[&id].party();
            let whereabouts =
                tab.as_ref().map_or_else(NoTab::message, |tab| self.whereabouts(party, *tab));
            let message = format!(
                "The pinned page was reopened, but the tool did not appear; the user may have to \
                 sign in. The call did not run. {whereabouts}"
            );
            self.fail(id, FailureKind::Unavailable, &message);
        }
    }

    /// Ends the calls that a changed rule no longer permits.
    pub(crate) fn revoke_calls(&mut self) {
        self.revoke_work();
        let is_revoked = |call: &Call| {
            // A tab that is on its way cannot be called back, and its answer hides what it must.
            let target = call.target.as_ref().filter(|_| !matches!(call.stage, Stage::Opening));
            let verdict =
                target.map(|it| self.access.decide(call.party(), it.action(), &it.origin));
            matches!(verdict, Some(Verdict::Refuse(_)))
        };
        for id in self.calls.matching(is_revoked) {
            self.calls.open.entry(id).and_modify(|call| {
                call.notices.clear();
                call.trace.withhold();
            });
            self.cut_short(
                id,
                FailureKind::NotAllowed,
                "The user withdrew access during the call.",
            );
        }
    }
}

/// The log is the user's, and says what an agent may not be told.
fn cause_for_user(route: &Route, refusal: Refusal) -> Option<Failure> {
    let (tool, site) = (&route.own_name, &route.target.origin);
    let cause = match refusal {
        Refusal::ToolBlocked => format!("The tool {tool} is blocked under Sites."),
        Refusal::SiteBlocked => format!("{site} is blocked under Sites."),
        Refusal::SiteAwaitsApproval => format!("{site} waits for your approval under Sites."),
        Refusal::NotForCaller => format!(
            "This caller may not use {tool}: its server is not shared, or the caller's own filters leave it out."
        ),
        Refusal::NeverOfferedTools | Refusal::NoControl | Refusal::ControlStopped => return None,
    };
    Some(Failure::new(FailureKind::NotAllowed, format!("{cause} The call did not run.")))
}
