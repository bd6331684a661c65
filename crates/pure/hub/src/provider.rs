//! One source of tools.

use std::{collections::BTreeMap, rc::Rc};

use tabmux_protocol::{
    Origin, TabId, Timestamp,
    catalog::SiteLibrary,
    tool::{Definition, Problem},
};
use tabmux_schema::Tool;

use crate::lints::{self, Descriptions};

pub struct Provider {
    pub origin: Origin,
    pub kind: Kind,
    /// By stable name.
    pub tools: BTreeMap<String, Rc<Tool>>,
    pub descriptions: Descriptions,
    pub library: SiteLibrary,
    /// By the page's name for the tool.
    pub rejections: BTreeMap<String, Problem>,
    /// What a tool's results have shown to be wrong with it, by stable name.
    pub result_problems: BTreeMap<String, Problem>,
    /// Rises with each change of its tools.
    pub revision: u32,
}

pub enum Kind {
    Frame(Frame),
    Extension,
    Server,
    /// All of one site.
    Recipes,
    /// Stands in for a pinned site's page.
    Pin {
        url: String,
        container: Option<String>,
    },
}

#[derive(Default)]
pub struct Frame {
    pub tab: TabId,
    pub top: bool,
    pub document: Option<String>,
    /// Where the tab last was while the frame was in it.
    pub tab_url: String,
    pub frozen: bool,
    pub registering: bool,
    /// Once its port has closed, a frame stays listed while its tab reloads or sleeps.
    pub departed_at: Option<Timestamp>,
}

impl Provider {
    pub fn new(origin: Origin, kind: Kind) -> Self {
        Self {
            origin,
            kind,
            tools: BTreeMap::new(),
            descriptions: Descriptions::default(),
            library: SiteLibrary::default(),
            rejections: BTreeMap::new(),
            result_problems: BTreeMap::new(),
            revision: 0,
        }
    }

    pub fn frame(&self) -> Option<&Frame> {
        match &self.kind {
            Kind::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    pub fn frame_mut(&mut self) -> Option<&mut Frame> {
        match &mut self.kind {
            Kind::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    pub fn tab(&self) -> Option<TabId> {
        self.frame().map(|frame| frame.tab)
    }

    pub fn is_connected(&self) -> bool {
        match &self.kind {
            Kind::Frame(frame) => frame.departed_at.is_none(),
            Kind::Pin { .. } => false,
            Kind::Extension | Kind::Server | Kind::Recipes => true,
        }
    }

    pub fn has_library(&self) -> bool {
        let SiteLibrary { resources, templates, prompts, .. } = &self.library;
        !(resources.is_empty() && templates.is_empty() && prompts.is_empty())
    }

    pub fn offers_anything(&self) -> bool {
        !self.tools.is_empty() || self.has_library()
    }

    pub fn problems_of<'a>(&'a self, tool: &'a Tool) -> impl Iterator<Item = Problem> {
        let own = tool.problems().iter().chain(self.result_problems.get(&tool.name)).cloned();
        let twin = self.descriptions.twin_of(tool).map(|name| &*self.tools[name]);
        // Nobody can rename Tabmux's own tools.
        let long_name = lints::long_name(tool).filter(|_| !matches!(self.kind, Kind::Extension));
        own.chain(twin.map(lints::duplicate_description)).chain(long_name)
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition> {
        self.tools.values().map(|tool| tool.definition.clone())
    }
}
