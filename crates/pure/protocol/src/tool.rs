//! A tool as its page or server defined it, and what is wrong with it.

use serde::{Deserialize, Serialize};

use crate::{Json, Origin, stack};

/// A definition as given, however sloppy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default)]
pub struct Definition {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub input_schema: Option<Json>,
    pub output_schema: Option<Json>,
    pub annotations: Option<Json>,
    pub source: Source,
}

impl Definition {
    pub fn byte_size(&self) -> usize {
        let documents = [&self.input_schema, &self.output_schema, &self.annotations];
        let documents: usize = documents.into_iter().flatten().map(|json| json.text().len()).sum();
        let title = self.title.as_ref().map_or(0, String::len);
        self.name.len() + title + self.description.len() + documents
    }

    /// Whether the annotation `name`, such as `readOnlyHint`, is true.
    pub fn hint(&self, name: &str) -> bool {
        let annotations = self.annotations.as_ref();
        let annotations = annotations.and_then(|json| json.parse::<serde_json::Value>().ok());
        annotations.is_some_and(|annotations| annotations[name] == true)
    }

    pub fn is_consequential(&self) -> bool {
        self.hint("destructiveHint") || self.hint("consequentialHint")
    }

    /// It is meant for the page's developers, and not for its users' agents.
    pub fn is_for_debugging(&self) -> bool {
        self.hint("debugging")
    }

    /// A hint that it has consequences outweighs one that it only reads.
    pub fn is_read_only(&self) -> bool {
        self.hint("readOnlyHint") && !self.is_consequential()
    }
}

/// What registered a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Source {
    #[default]
    Script,
    Form,
    /// The userscript of this name.
    Userscript(String),
    /// An MCP server in the page, on the Tab Transport.
    Transport,
    Server,
    /// Tabmux's own recorder of user events.
    Recorder,
    Recipe,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    /// Stable, in kebab case: `missing-description`.
    pub code: String,
    pub message: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// A tool is missing or cannot work as written.
    Error,
    Warning,
}

/// A problem, with the site and the page's name for the tool that has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub origin: Origin,
    pub tool: String,
    #[serde(flatten)]
    pub problem: Problem,
}

impl Source {
    /// A warning about another project's server, or about Tabmux's own tool, is not the user's to mend.
    pub fn is_users(&self) -> bool {
        !matches!(self, Self::Server | Self::Recorder)
    }
}

impl Finding {
    /// For a page that has no tool, and has had this uncaught error.
    pub fn of_page_error(origin: Origin, error: &str) -> Self {
        let problem = Problem {
            severity: Severity::Error,
            code: "page-error".into(),
            message: format!("The page failed and has no tools: {}", stack::of_page(error)),
            fix: "Mend the error, or register the tools before the code that fails.".into(),
        };
        Self { origin, tool: "page".into(), problem }
    }
}
