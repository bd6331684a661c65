//! The calls of a turn. They run in order, since one may change the page for the next.

use serde_json::Value;
use tabmux_protocol::Json;
use tabmux_toolset::{
    builtin::{FIND_TOOLS, LIST_TABS},
    request::Arguments,
};

use super::{Action, Agent, Surroundings};
use crate::{
    conversation::{CallState, Outcome, Target, ToolCall},
    head,
    settings::Limits,
    toolbox::{self, Toolbox},
};

const QUOTE_LENGTH: usize = 200;

impl Agent {
    /// The gate holds the running call until the user has answered, or has just let it go on.
    pub fn set_asking(&mut self, is_asking: bool) {
        self.move_call(if is_asking { CallState::Asking } else { CallState::Running });
    }

    /// `result` is an MCP `CallToolResult`.
    pub fn end_call(&mut self, result: &Value, notice: Option<&str>, limits: Limits) {
        self.move_call(CallState::Ended(Outcome::of(result, notice, limits.result_length)));
    }

    fn move_call(&mut self, to: CallState) {
        if let Some(call) = self.conversation.open_call().filter(|it| it.state != CallState::Queued)
        {
            call.state = to;
        }
    }

    pub(super) fn next_call(&mut self, now: &Surroundings) -> Option<Action> {
        loop {
            let call = self.conversation.open_call()?;
            match dispatch(call, &now.toolbox, &mut self.wanted) {
                Ok(action) => return Some(action),
                Err(outcome) => call.state = CallState::Ended(outcome),
            }
        }
    }
}

/// The action that takes a call further, or its outcome if it ends here.
fn dispatch(
    call: &mut ToolCall,
    toolbox: &Toolbox,
    wanted: &mut Vec<String>,
) -> Result<Action, Outcome> {
    let tool = toolbox.get(&call.name);
    if let Some(tool) = tool {
        call.target = Some(toolbox::target(tool));
    }
    let arguments = call.parse_arguments().map_err(|error| {
        let written = head(&call.arguments, QUOTE_LENGTH);
        Outcome::error(format!(
            "Not run: the arguments are not a valid JSON object ({error}). They began: {written}"
        ))
    })?;
    let site = toolbox.site_of(&arguments.get("tab").cloned().unwrap_or_default());
    let arguments = Json::of(&arguments);
    if call.name == FIND_TOOLS {
        let request = Arguments::of(&arguments).and_then(|mut given| given.find_tools());
        let found = toolbox.find(&request.map_err(|failure| Outcome::error(failure.message))?);
        wanted.extend(found.iter().rev().map(|tool| tool.name.clone()));
        return Err(Outcome { text: toolbox::describe_matches(&found), ..Outcome::default() });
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
                "Not run: there is no tool of this name now. Choose one from your list.",
            ));
        }
    };
    call.state = CallState::Running;
    wanted.push(name.clone());
    let scope = toolbox.scope_for(&name);
    Ok(Action::Call { name, origin, arguments, tab: toolbox.tab.clone(), scope })
}
