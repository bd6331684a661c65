use tabmux_protocol::{
    Json, batch,
    page::{FromFrame, ToFrame},
    provider::{Library, Report},
    surrogates,
    tool::{Definition, Source},
};

use crate::{
    server::{Fields, List, Server},
    tools::Tools,
};

/// What the worker knows of one connection from a frame, or from a userscript's world in it.
#[derive(Default)]
pub struct Frame {
    userscript: Option<String>,
    tools: Tools,
    server: Server,
    registered_library: Library,
    served_library: Library,
}

/// What to do about a batch.
#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub to_hub: Vec<Report>,
    pub to_frame: Vec<ToFrame>,
}

impl Frame {
    /// Every tool of this connection belongs to the named userscript, whatever it claims.
    pub fn of_userscript(name: String) -> Self {
        Self { userscript: Some(name), ..Self::default() }
    }

    pub fn receive(&mut self, batch: String) -> Step {
        let mut to_hub = Vec::new();
        let mut library_changed = false;
        for message in batch::decode(&surrogates::mend(batch)) {
            match message {
                FromFrame::Report(Report::Tools { mut put, remove }) => {
                    for tool in &mut put {
                        self.settle_source(&mut tool.source);
                    }
                    self.tools.register(put, remove);
                }
                FromFrame::Report(Report::Library(library)) => {
                    self.registered_library = library;
                    library_changed = true;
                }
                FromFrame::Report(report) => to_hub.push(report),
                FromFrame::Server(event) => {
                    for (list, items) in self.server.handle(event) {
                        library_changed |= self.replace(list, items);
                    }
                }
            }
        }
        // Lists go first, so that a call's effect on them is known by the time that it ends.
        let library = library_changed.then(|| Report::Library(self.library()));
        to_hub.splice(0..0, self.tools.take_changes().into_iter().chain(library));
        Step { to_hub, to_frame: self.server.take_outbox() }
    }

    fn library(&self) -> Library {
        let mut all = self.registered_library.clone();
        all.resources.extend_from_slice(&self.served_library.resources);
        all.templates.extend_from_slice(&self.served_library.templates);
        all.prompts.extend_from_slice(&self.served_library.prompts);
        all
    }

    /// A page may not pass its tool off as a local server's, or as Tabmux's own.
    fn settle_source(&self, source: &mut Source) {
        if let Some(name) = &self.userscript {
            *source = Source::Userscript(name.clone());
        } else if matches!(source, Source::Server | Source::Recorder) {
            *source = Source::Script;
        }
    }

    /// Says whether the library has changed.
    fn replace(&mut self, list: List, items: Vec<Json>) -> bool {
        let shelf = match list {
            List::Tools => {
                self.tools.serve(items.iter().filter_map(served_tool).collect());
                return false;
            }
            List::Resources => &mut self.served_library.resources,
            List::Templates => &mut self.served_library.templates,
            List::Prompts => &mut self.served_library.prompts,
        };
        let changed = *shelf != items;
        *shelf = items;
        changed
    }
}

fn served_tool(listed: &Json) -> Option<Definition> {
    let listed: Fields = listed.parse().ok()?;
    let text = |field| listed.get(field)?.parse::<String>().ok();
    let json = |field| listed.get(field).filter(|value| value.text() != "null").cloned();
    Some(Definition {
        name: text("name")?,
        title: text("title"),
        description: text("description").unwrap_or_default(),
        input_schema: json("inputSchema"),
        output_schema: json("outputSchema"),
        annotations: json("annotations"),
        source: Source::Transport,
    })
}
