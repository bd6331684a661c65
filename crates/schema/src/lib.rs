//! Repairs and lints tool definitions, and checks arguments and results against them.

use tabmux_protocol::{
    Json,
    call::Failure,
    tool::{Definition, Problem},
};

/// A definition, with all that follows from it. Costly parts are worked out when first needed.
pub struct Tool {
    pub definition: Definition,
    pub name: String,
    pub origin: String,
}

/// A valid MCP `CallToolResult`.
pub struct ToolResult {
    pub json: Json,
    pub is_error: bool,
    /// Set if the result broke the tool's own `outputSchema`.
    pub problem: Option<Problem>,
}

impl Tool {
    /// `name` is the stable name.
    pub fn new(name: String, origin: String, definition: Definition) -> Self {
        Self { definition, name, origin }
    }

    /// The MCP tool object that every client takes; `None` if no repair is possible.
    pub fn mcp(&self) -> Option<&Json> {
        todo!()
    }

    pub fn problems(&self) -> &[Problem] {
        todo!()
    }

    /// Checks a caller's arguments, and gives them as the page expects them.
    pub fn check_arguments(&self, _arguments: &Json) -> Result<Json, Failure> {
        todo!()
    }

    /// Makes an MCP result of whatever the tool returned.
    pub fn result(&self, _returned: &Json) -> Result<ToolResult, Failure> {
        todo!()
    }
}

/// Resources and prompts, made valid for MCP clients.
pub mod library {
    use tabmux_protocol::{Json, call::Failure, catalog::SiteLibrary, provider::Library};

    /// Drops what is unusable. `label` is for resource URIs; `stable_name` names a prompt.
    pub fn list(
        _origin: &str,
        _label: &str,
        _library: &Library,
        _stable_name: impl Fn(&str) -> String,
    ) -> SiteLibrary {
        todo!()
    }

    /// A valid `ReadResourceResult`. Its URIs stay the provider's own.
    pub fn resource_result(_returned: &Json) -> Result<Json, Failure> {
        todo!()
    }

    /// A valid `GetPromptResult`.
    pub fn prompt_result(_returned: &Json) -> Result<Json, Failure> {
        todo!()
    }
}
