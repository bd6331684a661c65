//! From a target to one element, and to the point at which a pointer would reach it.

use tabmux_protocol::{
    DocumentId,
    call::FailureKind,
    control::{Aim, Candidate, Command, Fit, Found, Node, Obstacle, Point, Query},
    text::shortened,
};

use crate::{
    Fault, Page, outline,
    tab::{Outcome, Tab, fail, not_yet, stale},
    target::Target,
    words::quoted,
};

const LISTED: usize = 8;

#[derive(Clone)]
pub struct Element {
    pub document: DocumentId,
    pub reference: u32,
    pub candidate: Candidate,
}

impl Element {
    pub fn label(&self) -> String {
        outline::label(&Node { reference: None, ..self.candidate.node.clone() })
    }
}

/// Where an element is.
#[derive(Clone, PartialEq)]
pub struct Spot {
    pub aim: Aim,
    /// The aim's point in the tab's viewport.
    pub in_tab: Point,
}

impl Tab {
    /// What fits in every frame, and how many more there are.
    pub async fn candidates(&self, page: &Page, query: &Query) -> Outcome<(Vec<Element>, u32)> {
        let (mut elements, mut more) = (Vec::new(), 0);
        for frame in &page.frames {
            let found: Found = match self.tell(&frame.document, Command::Find(query.clone())).await
            {
                Err(Fault::Gone | Fault::Cut) if frame.parent.is_some() => continue,
                found => found?,
            };
            self.progress().next_ref = found.next_ref;
            more += found.count.saturating_sub(found.candidates.len() as u32);
            elements.extend(found.candidates.into_iter().map(|candidate| Element {
                document: frame.document.clone(),
                reference: candidate.node.reference.unwrap_or_default(),
                candidate,
            }));
        }
        Ok((elements, more))
    }

    /// The one element that fits at least as well as `worst`.
    pub async fn locate(&self, page: &Page, target: &Target, worst: Fit) -> Outcome<Element> {
        let (mut elements, more) = self.candidates(page, &target.query()).await?;
        let best = elements.iter().map(|it| it.candidate.fit).min();
        elements.retain(|it| Some(it.candidate.fit) == best);
        let is_ref = matches!(target, Target::Ref(_));
        match (best, &elements[..]) {
            (_, [] | [_, _, ..]) if is_ref => Err(stale()),
            (Some(fit), [only]) if fit <= worst => Ok(only.clone()),
            (Some(fit), _) if fit <= worst => {
                let count = elements.len() as u32 + more;
                let choice = self.words("None was chosen.", || {
                    format!("Use the ref of one:\n{}", self.list(&elements))
                });
                let message = format!("{count} elements fit. {choice}");
                Err(fail(FailureKind::InvalidArguments, message))
            }
            (Some(Fit::Hidden), _) => {
                Err(not_yet(FailureKind::NotFound, "It is there, but not visible."))
            }
            _ if self.is_discreet => Err(not_yet(FailureKind::NotFound, "It is not on the page.")),
            (Some(_), _) => {
                let message =
                    format!("Nothing fits. These come nearest:\n{}", self.list(&elements));
                Err(not_yet(FailureKind::NotFound, message))
            }
            (None, _) => {
                let frames =
                    page.left_out.as_ref().map_or(String::new(), |words| format!(" {words}"));
                Err(not_yet(
                    FailureKind::NotFound,
                    format!("Nothing fits. page_read shows what is there.{frames}"),
                ))
            }
        }
    }

    pub fn list(&self, elements: &[Element]) -> String {
        let line = |Element { candidate: Candidate { node, row, .. }, reference, .. }: &Element| {
            let row = if row.is_empty() {
                String::new()
            } else {
                format!(" in {}", quoted(&shortened(row, 80)))
            };
            outline::Line {
                depth: 0,
                text: outline::label(node) + &row,
                reference: Some(*reference),
            }
        };
        self.show(&elements.iter().take(LISTED).map(line).collect::<Vec<_>>())
    }

    /// Where it is, even if something is in the way.
    pub async fn spot(&self, page: &Page, element: &Element) -> Outcome<Spot> {
        let mut aim: Aim = self.tell(&element.document, Command::Aim(element.reference)).await?;
        let (mut frame, mut point) = (&element.document, aim.point);
        while let Some(parent) = page.parent_of(frame) {
            let outer: Aim =
                self.tell(parent, Command::AimAtFrame { frame: frame.clone(), point }).await?;
            aim.obstacle = aim.obstacle.or(outer.obstacle);
            (frame, point) = (parent, outer.point);
        }
        Ok(Spot { aim, in_tab: point })
    }

    pub async fn reach(&self, page: &Page, element: &Element) -> Outcome<Spot> {
        let spot = self.spot(page, element).await?;
        let trouble = match &spot.aim.obstacle {
            None => return Ok(spot),
            Some(Obstacle::Hidden) => "It is not visible.".into(),
            Some(Obstacle::Disabled) => "It is disabled.".into(),
            Some(Obstacle::Moving) => "It does not stand still.".into(),
            Some(Obstacle::Covered { role, name }) => {
                let cover = Node { role: role.clone(), name: name.clone(), ..Node::default() };
                self.words("Something covers it.", || {
                    format!("It is covered by {}. Deal with that first.", outline::label(&cover))
                })
            }
        };
        Err(not_yet(FailureKind::TimedOut, trouble))
    }
}
