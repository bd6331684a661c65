//! What one call of a test came to.

use serde::Serialize;
use serde_json::Value;
use tabmux_protocol::{Origin, call::Trace, catalog::Listed};

use super::diff::{self, Difference};

/// How many of one call's differences people are shown.
const SHOWN_DIFFERENCES: usize = 20;

/// The differences from what was expected, or else why there is no result to compare.
pub type Judged = Result<Vec<Difference>, String>;

#[derive(Default, Serialize)]
pub struct Verdict {
    pub site: Origin,
    pub tool: String,
    /// As they were sent.
    pub arguments: Option<Value>,
    pub passed: bool,
    /// Set if the call did not run, or failed where it should succeed, or the other way round.
    pub problem: Option<String>,
    pub differences: Vec<Difference>,
    pub trace: Option<Box<Trace>>,
    /// No page has the tool.
    #[serde(skip)]
    pub is_missing: bool,
}

impl Verdict {
    pub(super) fn unmade(site: Origin, tool: &str, problem: String) -> Self {
        Self { site, tool: tool.into(), problem: Some(problem), ..Self::default() }
    }

    pub(super) fn of(
        tool: &Listed,
        arguments: Value,
        judged: Judged,
        trace: Option<Box<Trace>>,
    ) -> Self {
        let passed = judged.as_ref().is_ok_and(Vec::is_empty);
        Self {
            site: tool.origin.clone(),
            tool: tool.own_name.clone(),
            arguments: Some(arguments),
            passed,
            problem: judged.as_ref().err().cloned(),
            differences: judged.unwrap_or_default(),
            trace: trace.filter(|_| !passed),
            is_missing: false,
        }
    }

    /// Single lines. Empty if it has passed.
    pub fn details(&self) -> Vec<String> {
        let mut parts: Vec<_> = self.problem.iter().cloned().collect();
        parts.extend(self.differences.iter().take(SHOWN_DIFFERENCES).map(Difference::to_string));
        if let Some(more @ 1..) = self.differences.len().checked_sub(SHOWN_DIFFERENCES) {
            parts.push(format!("and {more} more, which --json shows"));
        }
        let arguments = self.arguments.as_ref().filter(|_| !self.passed);
        parts.extend(arguments.map(|it| format!("arguments: {}", diff::shown(Some(it)))));
        parts.extend(self.trace.iter().flat_map(|trace| trace.lines()));
        parts.iter().flat_map(|part| part.lines()).map(str::to_owned).collect()
    }
}
