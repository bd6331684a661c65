//! One worker's tools, repaired as the extension repairs a page's.

use serde::Deserialize;
use serde_json::Value;
use tabmux_protocol::{Json, tool::Definition};
use tabmux_schema::Tool;

use crate::names;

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
        let tool =
            |given: Definition| Tool::new(names::plain(&given.name), Default::default(), given);
        Self(definitions.filter(|given| !given.name.is_empty()).map(tool).collect())
    }

    pub fn own_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|tool| &*tool.definition.name)
    }

    pub fn tool(&self, own_name: &str) -> Option<&Tool> {
        self.0.iter().find(|tool| tool.definition.name == own_name)
    }

    /// Each with the page's name for it.
    pub fn listings(&self) -> impl Iterator<Item = (&str, Value)> {
        self.0.iter().filter_map(|tool| {
            let mut listing: Value = tool.mcp()?.parse().ok()?;
            // Workers of several origins may offer it.
            listing["_meta"].as_object_mut().map(|meta| meta.shift_remove("tabmux/origin"));
            Some((&*tool.definition.name, listing))
        })
    }
}
