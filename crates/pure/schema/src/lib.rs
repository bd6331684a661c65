//! Repairs and lints tool definitions, and checks arguments and results against them.
//!
//! This runs in the service worker on whatever a page sends, so nothing here may panic, recurse
//! without a bound, or cost much more than reading its input.

pub mod breaking;
mod check;
pub mod fit;
mod input;
mod json;
pub mod library;
mod lint;
mod listing;
mod output;
mod repair;
mod required;
mod result;
mod tree;
mod unknown_keys;
mod wording;

use std::sync::OnceLock;

use tabmux_protocol::{
    Json, Origin,
    call::Failure,
    tool::{Definition, Problem},
};

pub use input::Arguments;
pub use result::ToolResult;

use crate::{input::ArgumentCheck, lint::Lints, output::ResultCheck};

/// A definition, with all that follows from it. Costly parts are worked out when first needed.
pub struct Tool {
    pub definition: Definition,
    pub name: String,
    pub origin: Origin,
    mcp: OnceLock<Option<Json>>,
    problems: OnceLock<Vec<Problem>>,
    argument_check: OnceLock<Box<ArgumentCheck>>,
    result_check: OnceLock<Option<Box<ResultCheck>>>,
}

impl Tool {
    /// `name` is the stable name.
    pub fn new(name: String, origin: Origin, definition: Definition) -> Self {
        Self {
            definition,
            name,
            origin,
            mcp: OnceLock::new(),
            problems: OnceLock::new(),
            argument_check: OnceLock::new(),
            result_check: OnceLock::new(),
        }
    }

    /// The MCP tool object that every client takes; `None` if no repair is possible.
    pub fn mcp(&self) -> Option<&Json> {
        self.mcp.get_or_init(|| listing::mcp_object(self, &mut Lints::ignored())).as_ref()
    }

    /// What is wrong with the definition, errors first.
    pub fn problems(&self) -> &[Problem] {
        self.problems.get_or_init(|| {
            let mut lints = Lints::collected();
            listing::mcp_object(self, &mut lints);
            lints.into_problems()
        })
    }

    pub fn check_arguments(&self, arguments: &Json) -> Result<Arguments, Failure> {
        let compile = || Box::new(ArgumentCheck::new(&self.definition));
        self.argument_check.get_or_init(compile).run(arguments)
    }

    /// Makes an MCP result of whatever the tool returned.
    pub fn result(&self, returned: &Json) -> Result<ToolResult, Failure> {
        let compile = || ResultCheck::new(&self.definition).map(Box::new);
        result::of(returned, self.result_check.get_or_init(compile).as_deref())
    }
}
