//! One worker's tools, repaired as the extension repairs a page's.

use serde::Deserialize;
use serde_json::Value;
use tabmux_protocol::{Json, tool::Definition};
use tabmux_schema::Tool;

#[derive(Default)]
pub struct Catalog(Vec<Tool>);

impl Catalog {
    /// From a worker's answer to `tools/list`. An entry that is no definition is left out.
    pub fn read(listed: &Json) -> Self {
        #[derive(Default, Deserialize)]
        struct List {
            tools: Vec<Json>,
        }
        let List { tools } = listed.parse().unwrap_or_default();
        let definitions = tools.iter().filter_map(|tool| tool.parse::<Definition>().ok());
        // MCP allows a dot in a name, but model APIs do not.
        let tool =
            |given: Definition| Tool::new(given.name.replace('.', "_"), Default::default(), given);
        Self(definitions.filter(|given| !given.name.is_empty()).map(tool).collect())
    }

    /// By its listed name, or the page's.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.0.iter().find(|tool| tool.name == name || tool.definition.name == name)
    }

    pub fn listings(&self) -> impl Iterator<Item = Value> {
        let listings = self.0.iter().filter_map(|tool| tool.mcp()?.parse::<Value>().ok());
        listings.map(|mut listing| {
            // Workers of several origins may offer it.
            listing["_meta"].as_object_mut().map(|meta| meta.shift_remove("tabmux/origin"));
            listing
        })
    }
}
