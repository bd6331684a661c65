//! One list from a frame's two sources. A runtime such as `@mcp-b/global` offers each tool both on
//! `modelContext` and on the Tab Transport.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use serde_json::{Map, Value};
use tabmux_protocol::{Json, limits::TOOLS_PER_FRAME, provider::Report, tool::Definition};

#[derive(Default)]
pub struct Tools {
    registered: BTreeMap<String, Definition>,
    served: BTreeMap<String, Definition>,
    changed: BTreeSet<String>,
}

impl Tools {
    /// Applies a change to the tools on `modelContext`.
    pub fn register(&mut self, put: Vec<Definition>, remove: Vec<String>) {
        for name in remove {
            if self.registered.remove(&name).is_some() {
                // The server's copy goes too, though its next list has yet to say so.
                self.served.remove(&name);
                self.changed.insert(name);
            }
        }
        for tool in put {
            // The page script refuses more than this, so only a forged message has them.
            if self.registered.len() < TOOLS_PER_FRAME || self.registered.contains_key(&tool.name) {
                self.changed.insert(tool.name.clone());
                self.registered.insert(tool.name.clone(), tool);
            }
        }
    }

    /// Replaces the tools of the page's server.
    pub fn serve(&mut self, tools: Vec<Definition>) {
        let tools = tools.into_iter().map(|tool| (tool.name.clone(), tool)).collect();
        let before = mem::replace(&mut self.served, tools);
        let names = before.keys().chain(self.served.keys());
        let differs = |name: &&String| {
            let registered = self.registered.get(*name);
            merge(registered, before.get(*name)) != merge(registered, self.served.get(*name))
        };
        self.changed.extend(names.filter(differs).cloned());
    }

    /// All that has changed since it was last asked, as one report.
    pub fn take_changes(&mut self) -> Option<Report> {
        if self.changed.is_empty() {
            return None;
        }
        let (mut put, mut remove) = (Vec::new(), Vec::new());
        for name in mem::take(&mut self.changed) {
            match merge(self.registered.get(&name), self.served.get(&name)) {
                Some(tool) => put.push(tool),
                None => remove.push(name),
            }
        }
        Some(Report::Tools { put, remove })
    }
}

/// A runtime leaves out of its registration what the browser's own API would drop.
fn merge(registered: Option<&Definition>, served: Option<&Definition>) -> Option<Definition> {
    let (Some(registered), Some(served)) = (registered, served) else {
        return registered.or(served).cloned();
    };
    let mut tool = registered.clone();
    tool.output_schema = tool.output_schema.or_else(|| served.output_schema.clone());
    let mut all_hints = hints(registered);
    all_hints.extend(hints(served));
    if all_hints != hints(registered) {
        tool.annotations = Some(Json::of(&all_hints));
    }
    Some(tool)
}

fn hints(tool: &Definition) -> Map<String, Value> {
    tool.annotations.as_ref().and_then(|json| json.parse().ok()).unwrap_or_default()
}
