//! The calls of a turn. They run in order, since one may change the page for the next.

use tabmux_protocol::{Json, Origin, call::Reply};
use tabmux_toolset::{
    builtin::{FIND_TOOLS, LIST_TABS},
    request::Arguments,
};

use super::{Action, Agent, Surroundings};
use crate::{
    conversation::{CallState, Fate, Outcome, Target, ToolCall},
    head, reading,
    settings::Limits,
    toolbox::{self, Toolbox},
};

const QUOTE_LENGTH: usize = 200;

impl Agent {
    /// The gate holds the running call until the user has answered.
    pub fn await_answer(&mut self) {
        self.running_call().into_iter().for_each(|call| call.state = CallState::Asking);
    }

    /// With the site that the user has let the call write to, unless they declined.
    pub fn take_answer(&mut self, confirmed_for: Option<Origin>) {
        if let Some(call) = self.running_call().filter(|_| confirmed_for.is_some()) {
            call.state = CallState::Running;
            call.confirmed_for.extend(confirmed_for);
        }
    }

    pub fn end_call(&mut self, reply: &Reply, limits: Limits) {
        let Some(call) = self.running_call() else { return };
        let outcome =
            Outcome::of(&reply.without_notice(), reply.notice.as_deref(), limits.result_length);
        call.state = CallState::Ended(Outcome {
            fate: reply.outcome.as_ref().err().and_then(Fate::of),
            ..outcome
        });
        call.touched.clone_from(&reply.sources);
    }

    fn running_call(&mut self) -> Option<&mut ToolCall> {
        self.conversation.open_call().filter(|call| call.state != CallState::Queued)
    }

    pub(super) fn next_call(&mut self, now: &Surroundings) -> Option<Action> {
        // So that those that wait their turn show as a tool and its site too.
        for call in
            self.conversation.last_turn()?.calls.iter_mut().filter(|it| it.outcome().is_none())
        {
            call.target = now.toolbox.get(&call.name).map(toolbox::target).or(call.target.take());
        }
        loop {
            let call = self.conversation.open_call()?;
            match dispatch(call, &now.toolbox, &mut self.wanted) {
                Ok((name, origin, arguments)) => {
                    let scope = reading::add_to(now.toolbox.scope_for(&name), &self.conversation);
                    let tab = now.toolbox.tab.clone();
                    return Some(Action::Call { name, origin, arguments, tab, scope });
                }
                Err(outcome) => call.state = CallState::Ended(outcome),
            }
        }
    }
}

/// The name, site and arguments with which a call goes on, or its outcome if it ends here.
fn dispatch(
    call: &mut ToolCall,
    toolbox: &Toolbox,
    wanted: &mut Vec<String>,
) -> Result<(String, Origin, Json), Outcome> {
    let tool = toolbox.get(&call.name);
    let arguments = call.parse_arguments().map_err(|error| {
        let written = head(&call.arguments, QUOTE_LENGTH);
        Outcome::error(Fate::NotRun, format!(
            "Not run: the arguments are not a valid JSON object ({error}). They began: {written}"
        ))
    })?;
    let site = toolbox.site_of(&arguments.get("tab").cloned().unwrap_or_default());
    let arguments = Json::of(&arguments);
    if call.name == FIND_TOOLS {
        let request = Arguments::of(&arguments).and_then(|mut given| given.find_tools());
        let (found, text) = toolbox
            .find(&request.map_err(|failure| Outcome::error(Fate::NotRun, failure.message))?);
        wanted.extend(found.into_iter().rev());
        return Err(Outcome { text, ..Outcome::default() });
    }
    let (name, origin) = match (tool, toolbox.builtin_names().find(|name| *name == call.name)) {
        (Some(tool), _) => (tool.name.clone(), tool.origin.clone()),
        (_, Some(LIST_TABS)) => {
            return Err(Outcome { text: toolbox.list_tabs(), ..Outcome::default() });
        }
        (_, Some(name)) => {
            call.target =
                Some(Target { origin: site.clone(), tool: name.into(), consequential: false });
            (name.into(), site)
        }
        // The same words for a tool that never was and one that is not allowed, so guessing tells nothing.
        (None, None) => {
            return Err(Outcome::error(
                Fate::NotRun,
                "Not run: there is no tool of this name now. Choose one from your list.",
            ));
        }
    };
    call.state = CallState::Running;
    wanted.push(name.clone());
    Ok((name, origin, arguments))
}
