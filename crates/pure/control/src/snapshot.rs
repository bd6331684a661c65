//! The nodes of a page and of its frames, as one list.

use tabmux_protocol::{
    DocumentId,
    control::{Command, Node, Tree},
};

use crate::{
    Fault, Page,
    outline::Line,
    tab::{GLANCE_MS, Outcome, Tab},
};

pub const MOST_NODES: u32 = 200_000;

pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub is_whole: bool,
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub nodes: u32,
    pub has_selectors: bool,
}

impl Extent {
    pub const WHOLE: Self = Self { nodes: MOST_NODES, has_selectors: false };
}

impl Tab {
    pub async fn snapshot(
        &self,
        page: &Page,
        root: Option<(&DocumentId, u32)>,
        extent: Extent,
    ) -> Outcome<Snapshot> {
        let document = root.map_or(page.top(), |(document, _)| document);
        let tree = self.collect(page, document, root.map(|(_, element)| element), extent).await?;
        let mut whole = Snapshot { nodes: Vec::new(), is_whole: true };
        // Each frame's nodes that are yet to be added, with its depth and whether they are all.
        let mut open = vec![(tree.nodes.into_iter(), 0, tree.is_whole)];
        while let Some((nodes, depth, is_whole)) = open.last_mut() {
            let Some(mut node) = nodes.next() else {
                whole.is_whole = *is_whole;
                open.truncate(if whole.is_whole { open.len() - 1 } else { 0 });
                continue;
            };
            node.depth += *depth;
            if node.role == "frame" {
                let inner = node.document.take().filter(|it| page.parent_of(it).is_some());
                let tree = match &inner {
                    Some(inner) => self.collect(page, inner, None, extent).await,
                    None => Err(Fault::Gone),
                };
                match tree {
                    Ok(tree) => open.push((tree.nodes.into_iter(), node.depth + 1, tree.is_whole)),
                    Err(Fault::Dialog) => return Err(Fault::Dialog.into()),
                    Err(_) => node.states.push("left-out".into()),
                }
            }
            whole.nodes.push(node);
        }
        Ok(whole)
    }

    async fn collect(
        &self,
        page: &Page,
        document: &DocumentId,
        within: Option<u32>,
        Extent { nodes: limit, has_selectors }: Extent,
    ) -> Result<Tree, Fault> {
        let children = page.frames.iter().filter(|it| it.parent.as_ref() == Some(document)).count();
        let mut may_be_early = children > 0;
        loop {
            let tree: Tree =
                self.tell(document, Command::Collect { within, limit, has_selectors }).await?;
            self.progress().next_ref = tree.next_ref;
            // A frame's introduction may arrive just after its answer to us.
            let frames = || tree.nodes.iter().filter(|node| node.role == "frame");
            let known = frames().filter(|node| node.document.is_some()).count();
            if !std::mem::take(&mut may_be_early) || known >= children.min(frames().count()) {
                return Ok(tree);
            }
            self.pause(2.0 * GLANCE_MS).await;
        }
    }

    /// Also keeps what their refs stand for, to put later steps into words.
    pub fn show(&self, lines: &[Line]) -> String {
        let name = |line: &Line| {
            let reference = line.reference?;
            let end = line.text.rfind(&format!(" [e{reference}]"))?;
            Some((reference, line.text[..end].trim_start_matches(['+', '~', ' ']).to_owned()))
        };
        self.progress().names.extend(lines.iter().filter_map(name));
        lines.iter().map(Line::to_string).collect::<Vec<_>>().join("\n")
    }
}
