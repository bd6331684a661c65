//! A copy of one browser's catalog, so that a list never waits for the browser.

use std::{collections::BTreeMap, sync::Arc};

use tabmux_protocol::catalog::{CatalogChange, Delta, Listed, Overview, SiteLibrary};

#[derive(Default)]
pub struct Mirror {
    /// By stable name.
    pub tools: BTreeMap<String, Arc<Listed>>,
    /// By origin.
    pub libraries: BTreeMap<String, SiteLibrary>,
    pub overview: Overview,
}

impl Mirror {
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
            self.overview = overview;
        }
    }

    /// The change that makes an empty mirror equal to this one.
    pub fn snapshot(&self) -> CatalogChange {
        let tools = self.tools.values().map(|tool| Listed::clone(tool)).collect();
        CatalogChange {
            tools: Delta { put: tools, remove: Vec::new() },
            libraries: Delta {
                put: self.libraries.values().cloned().collect(),
                remove: Vec::new(),
            },
            overview: Some(self.overview.clone()),
        }
    }
}
