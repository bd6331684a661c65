//! All that can be run or read, grouped by site and in the order that the Tools view shows.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::{Map, Value, json};
use tabmux_protocol::{
    Json, Origin, TabId,
    call::Operation,
    catalog::Listed,
    panel::{SiteView, ToolView},
};

use crate::{search::Haystack, template, words::head};

const SEARCHED_BYTES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Tool,
    Prompt,
    Resource,
    Template,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Prompt => "prompt",
            Self::Resource => "resource",
            Self::Template => "template",
        }
    }

    /// Unique among all offers. A tool's is its stable name.
    pub fn key(self, name: &str) -> String {
        match self {
            Self::Tool => name.to_owned(),
            _ => format!("{}:{name}", self.noun()),
        }
    }
}

/// A tool, prompt, resource or resource template.
#[derive(Debug, PartialEq)]
pub struct Offer {
    pub kind: Kind,
    pub key: String,
    /// The stable name or listed URI.
    pub name: String,
    pub own_name: String,
    pub origin: Origin,
    pub description: String,
    pub mcp: Option<Json>,
    pub tool: Option<Rc<ToolView>>,
    pub haystack: Haystack,
}

impl Offer {
    fn of_tool(tool: &Rc<ToolView>) -> Self {
        let definition = &tool.definition;
        let title = definition.title.as_deref().unwrap_or_default();
        let about = [title, &definition.description].map(|text| head(text, SEARCHED_BYTES));
        Self {
            kind: Kind::Tool,
            key: Kind::Tool.key(&tool.name),
            name: tool.name.clone(),
            own_name: definition.name.clone(),
            origin: tool.origin.clone(),
            description: definition.description.clone(),
            mcp: tool.mcp.clone(),
            tool: Some(tool.clone()),
            haystack: Haystack::of(&[
                &tool.name,
                &definition.name,
                &tool.origin,
                about[0],
                about[1],
            ]),
        }
    }

    fn of_listed(kind: Kind, listed: &Listed) -> Self {
        let object: Value = listed.mcp.parse().unwrap_or_default();
        let about = ["description", "title"].into_iter().find_map(|key| object[key].as_str());
        let description = about.unwrap_or_default().to_owned();
        let about = head(&description, SEARCHED_BYTES);
        Self {
            kind,
            key: kind.key(&listed.name),
            name: listed.name.clone(),
            own_name: listed.own_name.clone(),
            origin: listed.origin.clone(),
            haystack: Haystack::of(&[kind.noun(), &listed.own_name, &listed.origin, about]),
            description,
            mcp: Some(listed.mcp.clone()),
            tool: None,
        }
    }

    /// The JSON Schema of what it takes.
    pub fn input_schema(&self) -> Value {
        let object: Value = self.mcp.as_ref().and_then(|mcp| mcp.parse().ok()).unwrap_or_default();
        match self.kind {
            Kind::Tool => object["inputSchema"].clone(),
            Kind::Prompt => prompt_schema(&object["arguments"]),
            Kind::Resource => json!({}),
            Kind::Template => template::schema(&self.name),
        }
    }

    pub fn operation(&self, arguments: &Value) -> Operation {
        let name = self.name.clone();
        match self.kind {
            Kind::Tool => Operation::CallTool { name, arguments: Json::of(arguments) },
            Kind::Prompt => Operation::GetPrompt { name, arguments: Json::of(arguments) },
            Kind::Resource => Operation::ReadResource { uri: name },
            Kind::Template => Operation::ReadResource { uri: template::expand(&name, arguments) },
        }
    }
}

fn prompt_schema(arguments: &Value) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for argument in arguments.as_array().into_iter().flatten() {
        let name = argument["name"].as_str().unwrap_or_default();
        let schema = json!({ "type": "string", "description": argument["description"] });
        properties.insert(name.into(), schema);
        if argument["required"] == true {
            required.push(name);
        }
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

/// By origin: tools, then prompts, resources and templates.
pub type Offers = BTreeMap<Origin, Vec<Rc<Offer>>>;

pub fn offers<'a>(
    tools: impl Iterator<Item = &'a Rc<ToolView>>,
    sites: impl Iterator<Item = &'a Rc<SiteView>>,
) -> Offers {
    let listed = sites.flat_map(|site| {
        let lists = [
            (Kind::Prompt, &site.library.prompts),
            (Kind::Resource, &site.library.resources),
            (Kind::Template, &site.library.templates),
        ];
        lists
            .into_iter()
            .flat_map(|(kind, list)| list.iter().map(move |one| Offer::of_listed(kind, one)))
    });
    let mut offers = Offers::new();
    for offer in tools.map(Offer::of_tool).chain(listed) {
        offers.entry(offer.origin.clone()).or_default().push(Rc::new(offer));
    }
    offers
}

/// Those of `tabs` that have one of the offers, in the same order.
pub fn tabs_with(offers: &[Rc<Offer>], tabs: &[TabId]) -> Vec<TabId> {
    let has = |tab: &TabId| {
        offers.iter().flat_map(|offer| &offer.tool).any(|tool| tool.tabs.contains(tab))
    };
    tabs.iter().copied().filter(has).collect()
}

/// Sites in the order of their first tab among `tabs`, then those with none, then local servers.
pub fn site_order(offers: &Offers, tabs: &[TabId]) -> Vec<Origin> {
    let mut origins: Vec<Origin> = offers.keys().cloned().collect();
    origins.sort_by_cached_key(|origin| {
        let first = tabs_with(&offers[origin], tabs).into_iter().next();
        let place = tabs.iter().position(|tab| Some(*tab) == first);
        (place.unwrap_or(usize::MAX), origin.is_server())
    });
    origins
}
