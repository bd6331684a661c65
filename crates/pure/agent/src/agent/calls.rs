//! The calls of a turn. They run in order, since one may change the page for the next.

use serde_json::Value;
use tabmux_protocol::Json;

use super::{Action, Agent, Surroundings};
use crate::{
    conversation::{CallState, Outcome, ToolCall},
    head,
    settings::Limits,
    toolbox::{self, FIND_TOOLS, Toolbox},
};

const QUOTE_LENGTH: usize = 200;

impl Agent {
    pub fn decide(&mut self, yes: bool) {
        let refusal = "The user declined this call. Do not try it again unless they ask.";
        let state =
            if yes { CallState::Approved } else { CallState::Ended(Outcome::error(refusal)) };
        self.move_call(CallState::Asking, state);
    }

    /// `result` is an MCP `CallToolResult`.
    pub fn end_call(&mut self, result: &Value, notice: Option<&str>, limits: Limits) {
        let outcome = Outcome::of(result, notice, limits.result_length);
        self.move_call(CallState::Running, CallState::Ended(outcome));
    }

    fn move_call(&mut self, from: CallState, to: CallState) {
        if let Some(call) = self.conversation.open_call().filter(|call| call.state == from) {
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
    if call.name == FIND_TOOLS {
        let found =
            toolbox.find(arguments.get("query").and_then(Value::as_str).unwrap_or_default());
        wanted.extend(found.iter().rev().map(|tool| tool.name.clone()));
        return Err(Outcome { text: toolbox::describe_matches(&found), ..Outcome::default() });
    }
    // The same words for a tool that never was and one that is not allowed, so guessing tells nothing.
    let tool = tool.ok_or_else(|| {
        Outcome::error("Not run: there is no tool of this name now. Choose one from your list.")
    })?;
    if call.state != CallState::Approved && toolbox.must_confirm(tool) {
        call.state = CallState::Asking;
        return Ok(Action::Confirm);
    }
    call.state = CallState::Running;
    wanted.push(tool.name.clone());
    Ok(Action::Call {
        name: tool.name.clone(),
        arguments: Json::of(&arguments),
        tab: toolbox.tab(),
    })
}
