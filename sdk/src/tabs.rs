//! The open tabs and their tools. The proxy learns only of those that its user owns.

use serde_json::{Map, Value, json};
use tabmux_events::Tool as EventTool;
use tabmux_protocol::{
    Json, Timestamp,
    limits::TOOLS_PER_FRAME,
    mask,
    sdk::{TAB_ARGUMENT, TABS_TOOL},
};

use crate::{
    messages::Description,
    tool::Tool,
    turn::{Owner, PortId, earliest},
};

/// A tab with no lock to watch is gone after this silence. Hidden tabs' timers run once a minute.
const SILENCE_MS: f64 = 150_000.0;

/// Each with its owner, if that is not just whoever owns the tab.
type OwnedTools = Vec<(Option<Owner>, Tool)>;

pub struct Tab {
    pub port: PortId,
    pub call_timeout_ms: f64,
    /// None until someone signs in. From then on, only the tab itself changes it.
    pub owner: Option<Owner>,
    description: Description,
    is_watched: bool,
    last_seen: Timestamp,
    tools: OwnedTools,
}

impl Tab {
    pub fn new(
        port: PortId,
        description: Description,
        is_watched: bool,
        call_timeout_ms: f64,
    ) -> Self {
        let (owner, tools) = (None, Vec::new());
        Self { port, call_timeout_ms, owner, description, is_watched, last_seen: 0.0, tools }
    }

    fn tools(&self) -> impl Iterator<Item = &Tool> {
        let own = self.tools.iter().filter(|(owner, _)| owner.is_none() || *owner == self.owner);
        own.map(|(_, tool)| tool)
    }

    fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools().find(|tool| tool.name == name)
    }

    fn given_up_at(&self) -> Option<Timestamp> {
        (!self.is_watched).then_some(self.last_seen + SILENCE_MS)
    }
}

/// Most recently focused first.
#[derive(Default)]
pub struct Tabs(Vec<Tab>);

impl Tabs {
    pub fn ports(&self) -> impl Iterator<Item = PortId> {
        self.0.iter().map(|tab| tab.port)
    }

    pub fn of<'a>(&'a self, user: Option<&Owner>) -> impl Iterator<Item = &'a Tab> {
        self.0.iter().filter(move |tab| tab.owner.as_ref() == user)
    }

    pub fn owner(&self, port: PortId) -> Option<&Owner> {
        self.0[self.index(port).ok()?].owner.as_ref()
    }

    pub fn set_owner(&mut self, port: PortId, owner: Owner) {
        if let Ok(index) = self.index(port) {
            self.0[index].owner = Some(owner);
        }
    }

    pub fn last_focus(&self, user: Option<&Owner>) -> Option<Timestamp> {
        self.of(user).next().map(|tab| tab.description.focused_at)
    }

    pub fn add(&mut self, now: Timestamp, tab: Tab) {
        self.remove(tab.port);
        let focused_at = tab.description.focused_at;
        let place = self.0.partition_point(|other| other.description.focused_at > focused_at);
        self.0.insert(place, Tab { last_seen: now, ..tab });
    }

    pub fn describe(
        &mut self,
        now: Timestamp,
        port: PortId,
        description: Description,
    ) -> Result<(), String> {
        let index = self.index(port)?;
        let tab = self.0.remove(index);
        self.add(now, Tab { description, ..tab });
        Ok(())
    }

    /// Tells whether it had tools.
    pub fn remove(&mut self, port: PortId) -> bool {
        self.index(port).is_ok_and(|index| !self.0.remove(index).tools.is_empty())
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        earliest(self.0.iter().map(Tab::given_up_at))
    }

    pub fn silent(&self, now: Timestamp) -> Vec<PortId> {
        let is_silent = |tab: &&Tab| tab.given_up_at().is_some_and(|time| time <= now);
        self.0.iter().filter(is_silent).map(|tab| tab.port).collect()
    }

    /// Replaces the tab's tool of that name, if it has one.
    pub fn register(
        &mut self,
        port: PortId,
        owner: Option<Owner>,
        tool: Tool,
    ) -> Result<(), String> {
        let tools = self.unregister(port, &tool.name)?;
        if tools.len() >= TOOLS_PER_FRAME {
            return Err(format!("A tab has at most {TOOLS_PER_FRAME} tools."));
        }
        tools.push((owner, tool));
        Ok(())
    }

    /// Gives the tools that remain.
    pub fn unregister(&mut self, port: PortId, name: &str) -> Result<&mut OwnedTools, String> {
        let index = self.index(port)?;
        let tools = &mut self.0[index].tools;
        tools.retain(|(_, tool)| tool.name != name);
        Ok(tools)
    }

    /// The result of `tools/list`. Where tabs share a name, the default tab's definition stands.
    /// A definition for which there is no `room` left is left out.
    pub fn listing(&self, user: Option<&Owner>, mut room: usize) -> Value {
        let built_in = EventTool::ALL.map(EventTool::definition).map(|tool| {
            json!({
                "name": tool.name, "description": tool.description,
                "inputSchema": tool.input_schema, "annotations": tool.annotations,
            })
        });
        let tabs = json!({
            "name": TABS_TOOL,
            "description": "The user's open tabs of this site, most recently focused first.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true },
        });
        let mut by_name = Map::new();
        for tool in self.of(user).flat_map(Tab::tools) {
            by_name.entry(&tool.name).or_insert_with(|| tool.listing());
        }
        let fits = |tool: &Value| {
            room.checked_sub(Json::of(tool).text().len() + 1).map(|rest| room = rest).is_some()
        };
        let tools = built_in.into_iter().chain([tabs]).chain(by_name.into_values());
        let tools: Vec<_> = tools.filter(fits).collect();
        json!({ "tools": tools })
    }

    /// The answer of [`TABS_TOOL`].
    pub fn summary(&self, user: Option<&Owner>) -> Value {
        let summarise = |(index, tab): (usize, &Tab)| {
            let Description { id, url, title, .. } = &tab.description;
            let (url, title) = (mask::url(url), mask::title(title));
            let tools: Vec<_> = tab.tools().map(|tool| &tool.name).collect();
            json!({ TAB_ARGUMENT: id, "url": url, "title": title, "isActive": index == 0, "tools": tools })
        };
        self.of(user).enumerate().map(summarise).collect()
    }

    /// Picks the tab for a call, takes `tabId` out of the arguments and checks the rest.
    pub fn route(
        &self,
        user: Option<&Owner>,
        name: &str,
        arguments: &mut Map<String, Value>,
    ) -> Result<&Tab, String> {
        let mut holders = self.of(user).filter_map(|tab| Some((tab, tab.tool(name)?))).peekable();
        let default =
            *holders.peek().ok_or_else(|| format!("No open tab has the tool `{name}`."))?;
        let aim = default.1.can_be_aimed().then(|| arguments.shift_remove(TAB_ARGUMENT)).flatten();
        let (tab, tool) = match aim.filter(|id| !id.is_null() && id != "") {
            None => default,
            Some(id) => holders.find(|(tab, _)| id == tab.description.id).ok_or_else(|| {
                format!("No open tab with that `tabId` has the tool `{name}`. See {TABS_TOOL}.")
            })?,
        };
        tool.check(arguments).map(|()| tab)
    }

    fn index(&self, port: PortId) -> Result<usize, String> {
        self.ports().position(|own| own == port).ok_or_else(|| "This tab has not joined.".into())
    }
}
