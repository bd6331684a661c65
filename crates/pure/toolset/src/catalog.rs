//! A copy of one browser's catalog, so that a list never waits for the browser.

use std::{collections::BTreeMap, sync::Arc};

use tabmux_protocol::{
    Delta, Origin,
    catalog::{CatalogChange, Listed, Overview, SiteLibrary},
};

#[derive(Clone, Default)]
pub struct Catalog {
    /// By stable name.
    pub tools: BTreeMap<String, Arc<Listed>>,
    pub libraries: BTreeMap<Origin, SiteLibrary>,
    pub overview: Overview,
    is_whole: bool,
}

impl Catalog {
    pub fn apply(&mut self, change: CatalogChange) {
        for name in change.tools.remove {
            self.tools.remove(&name);
        }
        for tool in change.tools.put {
            self.tools.insert(tool.name.clone(), Arc::new(tool));
        }
        for origin in change.libraries.remove {
            self.libraries.remove(&origin);
        }
        for library in change.libraries.put {
            self.libraries.insert(library.origin.clone(), library);
        }
        if let Some(overview) = change.overview {
            (self.overview, self.is_whole) = (overview, true);
        }
    }

    /// Whether all parts of the first change have come.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// The changes that make an empty catalog equal to this one.
    pub fn snapshot(&self) -> Vec<CatalogChange> {
        let tools = self.tools.values().map(|tool| Listed::clone(tool)).collect();
        CatalogChange {
            tools: Delta { put: tools, remove: Vec::new() },
            libraries: Delta {
                put: self.libraries.values().cloned().collect(),
                remove: Vec::new(),
            },
            overview: self.is_whole.then(|| self.overview.clone()),
        }
        .into_parts()
    }
}
